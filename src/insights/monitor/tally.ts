// Counts runs into the detectors, and keeps track of what they could not see: no alarm must not pass for all is well.
import type { DriftEvent, SignalName } from "../../model/monitor.js";
import type { AgentTrace } from "../../model/trace.js";
import { counted } from "../../model/wording.js";
import { type Drift, MOST_TOOLS } from "./drift.js";
import type { Notices } from "./notices.js";
import { type Measures, SIGNALS, type Signal } from "./signals.js";

/** Redacting has a cost to set up, so runs are prepared this many at a time. */
const BATCH = 100;
/** A signal that this many runs in a row lack has gone missing. */
const MISSING_AFTER = 100;
const WATCHABLE = SIGNALS.filter(({ name, direction }) => name !== "tool_calls" || direction === "up");

export class Tally {
  newRuns = 0;
  alarms = 0;
  readonly watched = new Set<SignalName>();
  private waiting: AgentTrace[] = [];
  private events: DriftEvent[] = [];
  /** For each signal of the baseline, how many runs in a row have lacked it. */
  private readonly gaps: Map<Signal, number>;

  constructor(
    readonly drift: Drift,
    baseline: readonly Measures[],
    private readonly measure: (runs: readonly AgentTrace[]) => Measures[],
    private readonly notices: Notices,
  ) {
    this.gaps = new Map(
      WATCHABLE.filter((signal) => baseline.some((run) => signal.of(run) !== null)).map((signal) => [signal, 0]),
    );
  }

  add(runs: readonly AgentTrace[]): void {
    for (const run of runs) if (this.waiting.push(run) >= BATCH) this.judge();
  }

  /** The events since the last call, with every run so far judged. */
  takeEvents(): DriftEvent[] {
    this.judge();
    return this.events.splice(0);
  }

  /** For input that ended before a missing signal was told. */
  warnOfGaps(): void {
    for (const [signal, gap] of this.gaps)
      if (gap && gap === this.newRuns && gap < MISSING_AFTER) this.warnOfGap(signal, gap);
  }

  private judge(): void {
    for (const run of this.waiting.length ? this.measure(this.waiting.splice(0)) : []) {
      this.newRuns++;
      for (const event of this.drift.add(run)) {
        this.events.push(event);
        if (event.kind === "agentdiff_drift") this.alarms++;
      }
      for (const signal of WATCHABLE) this.note(signal, run);
    }
    if (this.drift.hasTooManyTools)
      this.notices.warn(
        "tools",
        `only the first ${MOST_TOOLS} tools are watched one by one. The rest count in the totals.`,
        1,
      );
  }

  private note(signal: Signal, run: Measures): void {
    const isKnown = signal.of(run) !== null;
    // No tool call is worth watching only where some run makes one.
    if (isKnown && (!signal.name.startsWith("tool_") || this.drift.hasTools)) this.watched.add(signal.name);
    const gap = this.gaps.get(signal);
    if (gap === undefined) return;
    this.gaps.set(signal, isKnown ? 0 : gap + 1);
    if (!isKnown && gap + 1 === MISSING_AFTER) this.warnOfGap(signal, MISSING_AFTER);
  }

  private warnOfGap({ name, label }: Signal, gap: number): void {
    this.notices.warn(
      name,
      `${label} is not being watched: the baseline has it, and the last ${counted(gap, "run")} did not.`,
    );
  }
}
