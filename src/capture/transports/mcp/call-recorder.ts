// Writes down what an agent and a real server say to each other in one session, over either transport.
import { objectOf } from "../../../adapters/fields.js";
import type { JsonObject } from "../../../core/json.js";
import type { ServerWork, TimedMcpExchange } from "../../exchanges/journal.js";
import { now } from "../../process/timers.js";
import { answerOf, callOf, isRequest, keyOf, LISTEN, type Message, type Request, withoutMeta } from "./messages.js";
import { type Outcome, outcomeText, replyIn, type ServerEvent } from "./outcomes.js";
import type { McpServer } from "./servers.js";

export interface RecordedCall {
  request: Request;
  exchange: TimedMcpExchange;
  outcome: Outcome;
  reply?: string;
  work?: ServerWork;
}

/** A request from the server, such as for the user's approval. */
interface Question {
  event: ServerEvent;
  /** A replay asks the question during this call. */
  call?: RecordedCall;
  answer?: TimedMcpExchange;
}

export class CallRecorder {
  private readonly open = new Set<RecordedCall>();
  private previous?: RecordedCall;
  private readonly unanswered = new Map<string, Question>();
  /** These came while no call was under way, as one for the roots does. They count as part of the next call. */
  private readonly early: Question[] = [];

  constructor(private readonly server: McpServer) {}

  /** Returns the call that the message begins, if it begins one. */
  fromAgent(message: Message, context: JsonObject = {}): RecordedCall | undefined {
    if (isRequest(message)) return message.method === LISTEN ? undefined : this.begin(message, context);
    if (!message.method) this.noteAnswer(message);
    const cancelled = message.method === "notifications/cancelled" && withId(message.params.requestId, this.open);
    if (cancelled) this.end(cancelled);
    return undefined;
  }

  /** `among` are the calls that the message may belong to. Over HTTP, its stream says which. */
  fromServer(message: Message, among: Iterable<RecordedCall> = this.open): void {
    const open = [...among].filter((call) => this.open.has(call));
    if (message.method) this.noteEvent(message, open);
    const call = !message.method && withId(message.id, open);
    if (!call) return;
    call.reply = replyIn(message.text);
    this.end(call);
  }

  /** Ends those of the calls that have no reply yet. */
  endAll(outcome: Outcome = {}, among: Iterable<RecordedCall> = this.open): void {
    for (const call of [...among].filter((one) => this.open.has(one))) {
      Object.assign(call.outcome, outcome);
      this.end(call);
    }
  }

  private begin(request: Request, context: JsonObject): RecordedCall {
    const exchange = this.server.begin(callOf(request, context));
    const call: RecordedCall = { request, exchange, outcome: {} };
    this.open.add(call);
    if (exchange.optional) return call;
    if (this.server.isCaptured) call.work = this.server.beginWork("all");
    for (const question of this.early.splice(0)) attach(question, call);
    return call;
  }

  private end(call: RecordedCall): void {
    this.open.delete(call);
    call.exchange.end = now();
    if (call.work) call.work.end = call.exchange.end;
    write(call);
    if (!call.exchange.optional) this.previous = call;
    this.server.dropIfRepeated(call.exchange);
  }

  private noteEvent(message: Message, open: readonly RecordedCall[]): void {
    const { progressToken, ...params } = message.params;
    const event: ServerEvent = { method: message.method!, params };
    const calls = open.filter(({ exchange }) => !exchange.optional);
    if (event.method === "ping" || event.method === "notifications/cancelled") return;
    if (isRequest(message)) {
      const question = { event: { ...event, params: withoutMeta(params), request: "unanswered" } } as const;
      this.unanswered.set(keyOf(message.id), question);
      if (calls.length) attach(question, calls.at(-1)!);
      else this.early.push(question);
      return;
    }
    const isOfProgress = ({ request }: RecordedCall): boolean =>
      keyOf(objectOf(request.params._meta).progressToken) === keyOf(progressToken);
    const call = progressToken === undefined ? calls.at(-1) : calls.find(isOfProgress);
    if (call) add(call, "before", event);
    else if (this.previous && progressToken === undefined) write(add(this.previous, "after", event));
  }

  private noteAnswer(message: Message): void {
    const question = this.unanswered.get(keyOf(message.id));
    this.unanswered.delete(keyOf(message.id));
    if (!question || (question.call && !this.open.has(question.call))) return;
    question.event.request = "answered";
    question.answer = Object.assign(this.server.begin(answerOf(question.event, message)), { outcome: "{}" });
    question.answer.optional = !question.call;
  }
}

function withId(id: Message["id"], calls: Iterable<RecordedCall>): RecordedCall | undefined {
  return [...calls].findLast(({ request }) => keyOf(request.id) === keyOf(id));
}

function attach(question: Question, call: RecordedCall): void {
  question.call = add(call, "before", question.event);
  if (question.answer) question.answer.optional = false;
}

function add(call: RecordedCall, when: "before" | "after", event: ServerEvent): RecordedCall {
  call.outcome[when] ??= [];
  call.outcome[when].push(event);
  return call;
}

function write({ exchange, outcome, reply }: RecordedCall): void {
  exchange.outcome = outcomeText(outcome, reply);
}
