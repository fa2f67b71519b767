// Keeps the work that a service does after its reply from being credited to another run.

import { setTimeout } from "node:timers/promises";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { type RecordedRequest, upstreamOf } from "../../core/schemas/cassette.js";
import { redactRequest } from "../exchanges/redact.js";
import { isModelCall, isRead } from "../protocols/other-calls.js";
import type { Player } from "../replay/player.js";
import { describeRequest } from "../replay/wording.js";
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

  /** `hasStrayRequest` tells whether the service has made a request, since its latest run ended, that got no answer. */
  constructor(
    private readonly settleMs: number,
    private readonly hasStrayRequest: () => boolean,
  ) {}

  get areOpen(): boolean {
    return this.open.size > 0;
  }

  /** Call it as a replay ends. It resolves to whether that replay must be made again. */
  async about(player: Player, followedOthers: boolean): Promise<boolean> {
    // An agent that has changed asks for one thing in place of another. Any further miss may be another run's.
    const hasSurplus = player.missCount > Math.min(1, player.neverMade().length);
    if (hasSurplus) this.raise();
    if (player.miss) return hasSurplus && followedOthers;
    const entry = { isDoubted: false, closed: setTimeout(this.settleMs) };
    this.open.add(entry);
    await entry.closed;
    this.open.delete(entry);
    return entry.isDoubted || this.hasStrayRequest();
  }

  raise(): void {
    for (const entry of this.open) entry.isDoubted = true;
  }

  async untilClosed(): Promise<void> {
    await Promise.all([...this.open].map(({ closed }) => closed));
  }
}

/** Finds the requests of a live service that came too late for their run, which then lacks them. */
export class LateRequests {
  private sessions: string[] = [];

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
      const text = isModelCall(request) || isRead(request) ? "" : stringifyJson(request);
      if (!text.includes(session) && earlier.some((old) => text.includes(old)))
        throw tooLate(redactRequest(request, redactor));
    }
  }
}

function tooLate(request: RecordedRequest): UserError {
  return new UserError(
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
