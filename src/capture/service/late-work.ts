// Keeps the work that a service does after its reply from being credited to another run.

import { setTimeout } from "node:timers/promises";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { type RecordedRequest, upstreamOf } from "../../core/schemas/cassette.js";
import { routeOf } from "../../engine/endpoints.js";
import { redactRequest } from "../exchanges/redact.js";
import { isModelCall, isRead } from "../protocols/other-calls.js";
import type { Player } from "../replay/player.js";
import { describeRequest } from "../replay/wording.js";
import type { Capture } from "../result/capture.js";
import type { RunRecording } from "../run-recording.js";
import { factsIn } from "../transports/mcp/servers.js";

/** A late request is looked for under the sessions of this many earlier runs. */
const RECENT_SESSIONS = 20;

/**
 * Replays follow each other with no pause, so a request that one does not expect may be late work of one before it. A
 * replay therefore counts only once `settle` has passed with no such request. Otherwise it is made again, alone.
 */
export class Doubts {
  private readonly open = new Set<{ isDoubted: boolean; closed: Promise<unknown> }>();
  private inquiry?: Promise<unknown>;

  /** `hasStrayRequest` tells whether the service has just made a request that got no answer, and is not yet explained. */
  constructor(
    private readonly settleMs: number,
    private readonly hasStrayRequest: () => boolean,
  ) {}

  get areOpen(): boolean {
    return this.open.size > 0;
  }

  /** Call it as a replay ends with no miss. It resolves to whether that replay must be made again. */
  async aboutLatest(): Promise<boolean> {
    const entry = { isDoubted: false, closed: setTimeout(this.settleMs) };
    this.open.add(entry);
    await entry.closed;
    await this.inquiry;
    this.open.delete(entry);
    return entry.isDoubted || this.hasStrayRequest();
  }

  /** Finds whose a miss is, by making its replay `again`, alone. If that goes otherwise, the miss was another's. */
  inquire(first: Player, again: () => Promise<Capture>): Promise<Capture> {
    const second = again();
    const isOwn = second.then(({ player }) => outlineOf(player!) === outlineOf(first)).catch(() => false);
    this.inquiry = isOwn.then((own) => own || this.raise());
    return second;
  }

  raise(): void {
    for (const entry of this.open) entry.isDoubted = true;
  }

  async untilClosed(): Promise<void> {
    await Promise.all([...this.open].map(({ closed }) => closed));
  }
}

/** The requests themselves cannot be compared, since they may hold the time. */
function outlineOf({ miss, missCount }: Player): string {
  return miss ? [missCount, miss.index, miss.reason, describeRequest(miss.request)].join() : "";
}

/** Finds the requests of a live service that came too late for their run, which then lacks them. */
export class LateRequests {
  private sessions: string[] = [];
  private readonly kindsOfWrite = new Set<string>();

  /** Checks what was recorded while no run was under way. A read may be a poller's, and changes nothing. */
  errorBetweenRuns({ journal, redactor }: RunRecording): UserError | undefined {
    const late = journal.exchanges.find(({ request, optional }) => !optional && !isRead(request));
    return late && this.sessions.length ? tooLate(redactRequest(late.request, redactor)) : undefined;
  }

  /** A prompt may quote earlier sessions, so only other requests show whose they are. */
  refuseInRun({ journal, redactor }: RunRecording, session: string): void {
    const earlier = this.sessions;
    this.sessions = [...earlier.slice(1 - RECENT_SESSIONS), session];
    for (const { request } of journal.exchanges) {
      const text = mayWrite(request) ? stringifyJson(request) : "";
      if (!text.includes(session) && earlier.some((old) => text.includes(old)))
        throw tooLate(redactRequest(request, redactor));
    }
  }

  /** Tells whether a run has the first write of some kind that names no session. That may be an earlier run's. */
  noteNewWrites({ journal }: RunRecording, session: string): boolean {
    const known = this.kindsOfWrite.size;
    for (const { request, optional } of journal.exchanges)
      if (!optional && mayWrite(request) && !stringifyJson(request).includes(session))
        this.kindsOfWrite.add(kindOf(request));
    return this.kindsOfWrite.size > known;
  }
}

/** A write that comes too late for its replay is in none of them, so they would all pass although it was seen. */
export class MissedWrites {
  private first?: RecordedRequest;
  private isExplained = false;

  note(player: Player | undefined): void {
    if (player?.miss && mayWrite(player.miss.request)) this.first ??= player.miss.request;
  }

  /** Call it when a replay's miss stands, since the service may go on to do anything after that. */
  explain(): void {
    this.isExplained = true;
  }

  refuseUnexplained(): void {
    if (this.first && !this.isExplained) throw tooLate(this.first);
  }
}

function mayWrite(request: RecordedRequest): boolean {
  return !isModelCall(request) && !isRead(request);
}

function kindOf(request: RecordedRequest): string {
  return describeRequest(request.kind === "http" ? { ...request, path: routeOf(request.path).route } : request);
}

/** Earlier runs may lack the late request, so they are not to be resumed. */
export class LateWorkError extends UserError {}

function tooLate(request: RecordedRequest): UserError {
  return new LateWorkError(
    `The service made ${describeRequest(request)} after the run that caused it had ended. Raise [service] settle to the seconds that such work takes to begin.`,
    ["If the request belongs to no run, as a poller's does, add its host to [capture] pass_through."],
  );
}

/** The end of a run cuts off every open request, and a session of MCP's older transport lives in one. */
export function refuseLastingStream({ activity, journal }: RunRecording): void {
  const older = journal.exchanges.find((one) => one.kind === "mcp" && factsIn(one).listening === "older");
  if (!older || !activity.listening) return;
  throw new UserError(
    `The service keeps an HTTP+SSE session open with the MCP server ${showName(upstreamOf(older.request))}, which cannot be recorded across runs.`,
    ["Use Streamable HTTP, connect for each turn, or add that host to [capture] pass_through."],
  );
}
