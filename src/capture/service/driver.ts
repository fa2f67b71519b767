// Holds one run with a service that is running: it sends each turn, and waits for the work that follows.

import { type Exchange, isRequest } from "../../core/schemas/cassette.js";
import type { Service } from "../../core/schemas/service.js";
import type { TemplateValues } from "../../core/templates.js";
import { Conversation } from "../conversation/conversation.js";
import type { Driver, Outcome, Returned, Task } from "../drivers/driver.js";
import { now, waitFor } from "../process/timers.js";
import { isModelCall } from "../protocols/other-calls.js";
import type { RunRecording } from "../run-recording.js";
import { Chat, type FailedTurn } from "./chat.js";
import { refuseLastingStream } from "./late-work.js";
import type { Pace } from "./pace.js";
import type { ServiceProcess } from "./process.js";
import type { Sessions } from "./sessions.js";

/** A server that broke off its reply gets this long to exit, which would be the better thing to report. */
const EXIT_MS = 1000;
const NEVER_QUIET =
  "The service never fell quiet after its reply, so it starts afresh for each run. If it polls a server, add that host to [capture] pass_through.";

export interface ServiceRunOptions {
  service: Service;
  server: ServiceProcess;
  values: TemplateValues;
  session: string;
  sessions: Sessions;
  pace: Pace;
  /** If this is true, a replay waits after its last reply as a live run does. */
  settles: boolean;
  warn(message: string): void;
}

/** A driver serves one run. */
export class ServiceDriver implements Driver {
  /** This is true if the service may not have finished the run's work. It must then serve no other run. */
  mayStillWork = false;
  /** This is set once the run has begun. */
  recording?: RunRecording;

  constructor(private readonly options: ServiceRunOptions) {}

  async run(task: Task): Promise<Outcome> {
    const { service, server, values, session, sessions } = this.options;
    const { recording, stop, clock, conversation = new Conversation([task.input ?? ""]) } = task;
    const { turns } = conversation;
    const chat = new Chat(service, values, session, task);
    this.recording = recording;
    this.mayStillWork = true;
    server.child.takeStderr();

    let failed: FailedTurn | undefined;
    let duration = 0;
    for await (const _ of conversation.messages(stop, clock, () => this.settle(task, turns.length))) {
      const start = now();
      const result = await chat.send(turns);
      duration += now() - start;
      if (typeof result === "string") conversation.reply(result);
      else failed = result;
    }
    if (failed?.isCutOff && !stop.aborted) await waitFor(server.ended, EXIT_MS);
    const hasSettled = !failed?.isCutOff && (await clock.pausedFor(() => this.settle(task, "last"))) && !stop.aborted;
    if (hasSettled) refuseLastingStream(recording);
    this.mayStillWork = !hasSettled;

    const cause = server.ending?.failure ?? failed?.failure;
    const failure = cause && failed && task.conversation ? `${cause} in turn ${turns.length}` : cause;
    const log = server.ending?.stderr ?? server.child.takeStderr();
    const ending = {
      failure,
      wasStopped: stop.aborted,
      exitedAt: now(),
      stdout: turns.at(-1)?.reply ?? "",
      isPrinting: false,
      stderr: [log, failed?.complaint].join("\n"),
    };
    const readReturned = (): Returned => {
      const { player, journal } = recording;
      // After a model call that failed or missed, the service may well answer with an error of its own shape.
      if (failed?.problem && !player?.miss && !journal.exchanges.some(isFailedModelCall)) throw failed.problem;
      if (!player) sessions.refuseShared(turns, journal);
      if (!player && !failure) sessions.checkTurnsBuildOnEachOther(turns, journal, chat.changingSessionKey);
      return { duration };
    };
    return { ending, readReturned };
  }

  /** Waits for the work that follows a turn's reply, and tells whether it has ended. */
  private async settle({ recording, stop }: Task, turn: number | "last"): Promise<boolean> {
    const { pace, settles, warn } = this.options;
    const { player } = recording;
    if (!player || player.isLive) {
      const isQuiet = await pace.afterLiveReply(recording, turn === "last", stop);
      if (!isQuiet) warn(NEVER_QUIET);
      return isQuiet;
    }
    const { exchanges, turns = [] } = player.cassette;
    const count =
      turn === "last"
        ? exchanges.filter((exchange) => isRequest(exchange) && !exchange.nested).length
        : turns.slice(0, turn).reduce((total, { requests }) => total + requests, 0);
    await pace.untilReplayed(recording, count, stop);
    if (turn !== "last" || player.miss) return true;
    // Spans come a moment after the work that they describe.
    const awaitsMore = settles || exchanges.some(({ kind }) => kind === "observed");
    return !awaitsMore || pace.untilSettled(recording, stop);
  }
}

function isFailedModelCall(exchange: Exchange): boolean {
  return (
    exchange.kind === "http" &&
    isModelCall(exchange.request) &&
    !(exchange.response.status >= 200 && exchange.response.status < 400)
  );
}
