// Sends the turns of one run to a service that is running.

import { objectOf } from "../../adapters/fields.js";
import type { DialogueTurn } from "../../core/dialogue.js";
import { clip } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { type Json, parseJsonText } from "../../core/json.js";
import { type Exchange, isRequest } from "../../core/schemas/cassette.js";
import type { Service } from "../../core/schemas/service.js";
import type { TemplateValues } from "../../core/templates.js";
import { Conversation } from "../conversation/conversation.js";
import type { Driver, Outcome, Task } from "../drivers/driver.js";
import { now, waitFor } from "../process/timers.js";
import { isModelCall } from "../protocols/other-calls.js";
import { type ServiceResponse, send } from "./client.js";
import { refuseLastingStream } from "./late-work.js";
import type { Pace } from "./pace.js";
import type { ServiceProcess } from "./process.js";
import { answerIn } from "./reply.js";
import { requestOf, turnValues } from "./request.js";
import { checkTurnsBuildOnEachOther, SESSION_KEY } from "./sessions.js";

/** A server that broke off its reply gets this long to exit, which would be the better thing to report. */
const EXIT_MS = 1000;
const NEVER_QUIET =
  "The service never fell quiet after its reply, so it starts afresh for each run. If it polls a server, add that host to [capture] pass_through.";

export interface ServiceRunOptions {
  service: Service;
  server: ServiceProcess;
  values: TemplateValues;
  session: string;
  pace: Pace;
  /** If this is true, a replay waits after its last reply as a live run does. */
  settles: boolean;
  warn(message: string): void;
}

/** A driver serves one run. */
export class ServiceDriver implements Driver {
  /** This is true if the service may not have finished the run's work. It must then serve no other run. */
  mayStillWork = false;
  private session: Json;
  private readonly cookies = new Map<string, string>();
  private duration = 0;
  /** This is what the service said when it failed. */
  private complaint = "";
  /** This is set if the reply is not as `[service]` describes it. */
  private problem?: UserError;
  private hasAnswered = true;
  /** This is the key under which a reply named a session other than the one that it was sent. */
  private ownSessionKey?: string;

  constructor(private readonly options: ServiceRunOptions) {
    this.session = options.service.session ? null : options.session;
  }

  async run(task: Task): Promise<Outcome> {
    const { server } = this.options;
    const { recording, stop, conversation = new Conversation([task.input ?? ""]) } = task;
    const { turns } = conversation;
    server.child.takeStderr();
    this.mayStillWork = true;
    let failure: string | undefined;
    const settleTurn = (): Promise<unknown> => this.settle(task, turns.length, false);
    for await (const _ of conversation.messages(stop, settleTurn)) {
      const start = now();
      const result = await this.takeTurn(turns, task);
      this.duration += now() - start;
      if ("reply" in result) conversation.reply(result.reply);
      else failure = result.failure + (task.conversation ? ` in turn ${turns.length}` : "");
    }
    const isQuiet = this.hasAnswered && (await this.settle(task, turns.length, true));
    if (isQuiet && !stop.aborted) refuseLastingStream(recording);
    this.mayStillWork = !isQuiet || stop.aborted;
    failure ??= server.ending?.failure;
    const log = server.ending?.stderr ?? server.child.takeStderr();
    const ending = {
      failure,
      wasStopped: stop.aborted,
      exitedAt: now(),
      stdout: turns.at(-1)?.reply ?? "",
      isPrinting: false,
      stderr: [log, this.complaint].join("\n"),
    };
    const readReturned = (): { duration: number } => {
      // After a model call that failed or missed, the service may well answer with an error of its own shape.
      const isExcused = recording.player?.miss || recording.journal.exchanges.some(hasFailed);
      if (this.problem && !isExcused) throw this.problem;
      if (task.conversation && !failure && !recording.player)
        checkTurnsBuildOnEachOther(turns, recording.journal, this.ownSessionKey, this.options.warn);
      return { duration: this.duration };
    };
    return { ending, readReturned };
  }

  private async takeTurn(turns: readonly DialogueTurn[], task: Task): Promise<{ reply: string } | { failure: string }> {
    const { service, server, values } = this.options;
    const request = requestOf(service, turnValues(turns, this.session, values));
    const cookies = [request.headers.cookie ?? [], ...this.cookies.values()].flat();
    if (cookies.length) request.headers.cookie = cookies.join("; ");
    let response: ServiceResponse;
    try {
      response = await send(request, task.stop);
    } catch (error) {
      if (error instanceof UserError) throw error;
      this.hasAnswered = false;
      this.complaint = `${request.method} ${request.url.pathname}: ${(error as Error).message}`;
      if (!task.stop.aborted) await waitFor(server.ended, EXIT_MS);
      return { failure: server.ending?.failure ?? "broke off its reply" };
    }
    const { status, headers, body } = response;
    for (const [pair = ""] of (headers["set-cookie"] ?? []).map((line) => line.split(";")))
      this.cookies.set(pair.split("=")[0]!, pair);
    const said = (text: string): string => clip(task.recording.redactor.text(text).replace(/\s+/g, " "), 300);
    if (status >= 300) {
      this.complaint = `${request.method} ${request.url.pathname}: ${status} ${said(headers.location ?? body)}`.trim();
      if (status < 500 && turns.length === 1 && !task.recording.activity.latest.start)
        this.problem = new UserError("The service refused the first turn. Check url, headers and body in [service].", [
          `  | ${this.complaint}`,
        ]);
      return { failure: `answered with status ${status}` };
    }
    try {
      const { text, session, errorEvent } = answerIn(body, headers["content-type"] ?? "", {
        ...service,
        ...(this.session !== null && { session: undefined }),
      });
      this.session ??= session ?? null;
      const fields = Object.entries(objectOf(parseJsonText(body)));
      this.ownSessionKey = fields.find(([key, value]) => SESSION_KEY.test(key) && value && value !== this.session)?.[0];
      if (errorEvent === undefined) return { reply: text };
      this.complaint = said(errorEvent);
      return { failure: "sent an error event" };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.complaint = said(body);
      this.problem = new UserError(error.message, ["The reply:", `  | ${this.complaint}`]);
      return { failure: "gave no answer" };
    }
  }

  /** Waits for the work that follows a reply, and tells whether it has ended. */
  private async settle({ recording, stop }: Task, turn: number, isLast: boolean): Promise<boolean> {
    const { pace, settles, warn } = this.options;
    const { player } = recording;
    if (player && !player.isLive) {
      const { exchanges, turns = [] } = player.cassette;
      const count = isLast
        ? exchanges.filter((exchange) => isRequest(exchange) && !exchange.nested).length
        : turns.slice(0, turn).reduce((total, { requests }) => total + requests, 0);
      await pace.untilReplayed(recording, count, stop);
      // Spans come a moment after the work that they describe.
      const waits = isLast && !player.miss && (settles || exchanges.some(({ kind }) => kind === "observed"));
      return !waits || pace.untilQuiet(recording, () => pace.settleMs, stop);
    }
    const isQuiet = await pace.afterLiveReply(recording, isLast, stop);
    if (!isQuiet) warn(NEVER_QUIET);
    return isQuiet;
  }
}

function hasFailed(exchange: Exchange): boolean {
  return (
    exchange.kind === "http" &&
    isModelCall(exchange.request) &&
    !(exchange.response.status >= 200 && exchange.response.status < 400)
  );
}
