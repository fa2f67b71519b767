// A service may go on working after its reply, as when it queues a write. That work belongs to the run that caused it,
// so the run stays open until the service has fallen quiet.

import { setTimeout } from "node:timers/promises";
import { DEFAULT_SETTLE_SECONDS } from "../../core/schemas/service.js";
import { now, Stopwatch } from "../process/timers.js";
import type { RunRecording } from "../run-recording.js";

/** The first live run waits this many times as long, to learn how late the service's work can come. */
const FIRST_RUN_FACTOR = 4;
/** A replay waits this many times as long for a recorded request, since a live run may have learned to. */
const REPLAY_FACTOR = 8;
/** A service that polls never falls quiet, so no wait lasts more than this many times as long. */
const LONGEST_FACTOR = 60;
/** A watch for a write that may have come late lasts at most this many times as long. */
const WATCH_FACTOR = 20;
const POLL_MS = 2;

/** Knows how long to wait for one service. It outlives the service's restarts. */
export class Pace {
  readonly settleMs: number;
  /** This is the longest silence that was seen between a reply and a later request. */
  private lagMs = 0;
  private hasSeenRun = false;

  constructor(settleSeconds = DEFAULT_SETTLE_SECONDS) {
    this.settleMs = 1000 * settleSeconds;
  }

  /** Waits after a live reply. Between turns it waits only as long as this service has been seen to need. */
  async afterLiveReply(recording: RunRecording, isLast: boolean, stop: AbortSignal): Promise<boolean> {
    const least = !this.hasSeenRun ? this.settleMs * (isLast ? FIRST_RUN_FACTOR : 1) : isLast ? this.settleMs : 0;
    // After the first run, a request may be late work of an earlier one, so it must not stretch the wait that it is in.
    const knownLagMs = this.hasSeenRun ? this.lagMs : undefined;
    this.hasSeenRun ||= isLast;
    return this.untilQuiet(recording, () => Math.max(least, 2 * (knownLagMs ?? this.lagMs)), stop);
  }

  /** Leaves the service idle, so that work which lags by up to `lagMs` comes between runs, where it is noticed. */
  async watch(lagMs: number, stop: AbortSignal): Promise<void> {
    await setTimeout(Math.min(lagMs, WATCH_FACTOR * this.settleMs), undefined, { signal: stop }).catch(() => {});
  }

  /** Waits until a replay has made `count` requests, or plainly will not. */
  async untilReplayed(recording: RunRecording, count: number, stop: AbortSignal): Promise<void> {
    const player = recording.player!;
    const isDone = (): boolean => player.used.length >= count || player.miss !== undefined;
    if (!isDone()) await this.untilQuiet(recording, () => (isDone() ? 0 : REPLAY_FACTOR * this.settleMs), stop);
  }

  /** Resolves to true once no request has been under way for `settle`, and to false if that never happens. */
  untilSettled(recording: RunRecording, stop: AbortSignal): Promise<boolean> {
    return this.untilQuiet(recording, () => this.settleMs, stop);
  }

  private async untilQuiet(recording: RunRecording, quietMs: () => number, stop: AbortSignal): Promise<boolean> {
    const waited = new Stopwatch();
    let [quietSince, quietFrom] = [now(), 0];
    try {
      while (
        !stop.aborted &&
        waited.elapsedMs < LONGEST_FACTOR * Math.max(this.settleMs, 1000 * DEFAULT_SETTLE_SECONDS)
      ) {
        const { start, end } = recording.activity.latest;
        if (start > quietSince && !recording.player) this.lagMs = Math.max(this.lagMs, start - quietSince);
        if (end > quietSince) [quietSince, quietFrom] = [end, waited.elapsedMs];
        else if (waited.elapsedMs - quietFrom >= quietMs()) return true;
        await setTimeout(POLL_MS);
      }
      return stop.aborted;
    } finally {
      waited.stop();
    }
  }
}
