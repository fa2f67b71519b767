// Answers one session's requests from the cassette, in the server's place, over either transport.
import { objectOf } from "../../../adapters/fields.js";
import type { JsonObject } from "../../../core/json.js";
import { now } from "../../process/timers.js";
import {
  answerOf,
  type Call,
  callOf,
  errorText,
  isHandshake,
  isRequest,
  isSetUp,
  keyOf,
  LISTEN,
  type Message,
  messageText,
  type Request,
} from "./messages.js";
import { type Outcome, outcomeIn, replyIn, replyText, type ServerEvent } from "./outcomes.js";
import type { McpServer, RecordedExchange } from "./servers.js";

const METHOD_NOT_FOUND = -32601;
const EMPTY_RESULT = '{"result":{}}';
/** What these set holds for the rest of the session. */
const LASTING = /^(?:initialize|notifications\/initialized|logging\/setLevel|resources\/(?:un)?subscribe)$/;

/** Says how a replayed request ends. With no reply, exit or HTTP status, the recorded server never answered it. */
export interface Ending extends Pick<Outcome, "exit" | "http"> {
  reply?: string;
  after: string[];
}

/** A recorded answer that has been found. It resolves to nothing if the replay goes live on the way. */
export type Playback = (send: (message: string) => void) => Promise<Ending | undefined>;

export class CallPlayer {
  /** A real server must get these messages first, if the replay goes live. */
  readonly missed: Message[] = [];
  private readonly questions = new Map<string, (answer: Message) => void>();

  constructor(public server: McpServer) {}

  /** Returns nothing if the request is a miss with which the replay goes live. */
  answer(request: Request, context: JsonObject = {}): Playback | undefined {
    const { id, method, params } = request;
    if (method === LISTEN) {
      const acknowledged = {
        _meta: { "io.modelcontextprotocol/subscriptionId": id },
        notifications: params.notifications ?? {},
      };
      return async (send) => {
        send(messageText({ method: "notifications/subscriptions/acknowledged", params: acknowledged }));
        return { after: [] };
      };
    }
    const call = callOf(request, context);
    const found = (isSetUp(method) && this.setUpOutcome(call)) || this.requiredOutcome(call);
    if (!found) return this.server.all.isReplaying ? async () => refusal(request) : undefined;
    this.note(request);
    return (send) => this.play(request, found.text, send);
  }

  /** Notes a message that the real server did not get. */
  note(message: Message): void {
    if (LASTING.test(message.method ?? "")) this.missed.push(message);
  }

  /** Tells whether the message answers a question that came from the cassette, and so is not for the real server. */
  takesAnswer(message: Message): boolean {
    const resume = message.method || isRequest(message) ? undefined : this.questions.get(keyOf(message.id));
    resume?.(message);
    return resume !== undefined;
  }

  private requiredOutcome(call: Call): { text?: string } | undefined {
    const recorded = this.server.all.run.player!.answer(this.server.requestOf(call));
    if (recorded) Object.assign(this.server.begin(call), { outcome: recorded.outcome, end: now() });
    return recorded && { text: recorded.outcome };
  }

  private setUpOutcome(call: Call): { text?: string } | undefined {
    const recorded = this.recordedSetUp(call);
    if (recorded) {
      const { outcome } = this.server.all.run.player!.optionalAnswer(
        (request) => request === recorded.request,
      ) as RecordedExchange;
      this.server.dropIfRepeated(Object.assign(this.server.begin(call), { outcome }));
      return { text: outcome };
    }
    if (call.method === "ping" || call.method === "logging/setLevel") return { text: EMPTY_RESULT };
    // A client that is told this falls back on `initialize`, as the recorded one may have done after a wait.
    const error = { code: METHOD_NOT_FOUND, message: "Method not found" };
    return call.method === "server/discover" ? { text: JSON.stringify({ error }) } : undefined;
  }

  /** A call may change a list, so this picks the answer that held before the next recorded call. */
  private recordedSetUp({ method, input }: Call): RecordedExchange | undefined {
    const { all, name } = this.server;
    const own = all.recorded.filter(({ request }) => request.server === name);
    const alike = own.filter(({ request, optional, outcome }) => optional && outcome && request.method === method);
    const same = alike.filter(({ request }) => !all.changesFrom(request.input, input).length);
    // A handshake names the client's version, which may change.
    const fitting = !same.length && isHandshake(method) ? alike : same;
    const answered = fitting.filter(({ outcome }) => outcomeIn(outcome).result !== undefined);
    const choices = answered.length ? answered : fitting;
    const used = new Set(all.run.player!.used);
    const next = own.find(({ index, optional, nested }) => !optional && !nested && !used.has(index));
    return choices.findLast(({ index }) => !next || index < next.index) ?? choices[0];
  }

  private async play(
    request: Request,
    text: string | undefined,
    send: (message: string) => void,
  ): ReturnType<Playback> {
    const { before = [], after = [], exit, http } = outcomeIn(text);
    for (const event of before) {
      if (!event.request) {
        for (const notification of notificationsOf(event, request)) send(notification);
        continue;
      }
      const id = `agentdiff-${this.questions.size + 1}`;
      const answer = new Promise<Message>((resume) => this.questions.set(keyOf(id), resume));
      send(messageText({ id, method: event.method, params: event.params ?? {} }));
      if (event.request === "answered" && !this.requiredOutcome(answerOf(event, await answer)))
        return this.server.all.isReplaying ? refusal(request) : undefined;
    }
    const reply = text && replyIn(text);
    return {
      reply: reply && replyText(request.id, reply),
      after: after.flatMap((event) => notificationsOf(event, request)),
      exit,
      http,
    };
  }
}

function refusal({ id }: Request): Ending {
  return { reply: errorText(id, "this request is not in the recording."), after: [] };
}

/** Progress is told under the token that this run's request has, and only if it has one. */
function notificationsOf({ method, params = {} }: ServerEvent, request: Request): string[] {
  if (method !== "notifications/progress") return [messageText({ method, params })];
  const { progressToken } = objectOf(request.params._meta);
  return progressToken === undefined ? [] : [messageText({ method, params: { progressToken, ...params } })];
}
