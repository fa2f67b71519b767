// Feeds runs to the detectors, and tracks the signals that the runs lack. Without that, a signal that is no longer
// recorded would look healthy.

import type { AgentTrace } from "../../core/schemas/trace.js";
import { type Drift, MAX_TOOLS } from "./drift.js";
import type { DriftEvent, MonitorState, MonitorSummary, SignalName } from "./schema.js";
import { type RunMeasurements, SIGNALS, type Signal } from "./signals.js";
import type { Warnings } from "./warnings.js";

/** Redacting has a cost to set up, so runs are prepared this many at a time. */
const BATCH = 100;
/** A signal that this many runs in a row lack has gone missing. */
const MISSING_AFTER = 100;
/** With fewer baseline values than this, not even a fall from 100% to 0% can be told from chance. */
const MIN_BASELINE_VALUES = 2;
const WATCHABLE = SIGNALS.filter(({ name, direction }) => name !== "tool_calls" || direction === "up");

export class RunCounter {
  newRuns = 0;
  alarms = 0;
  private readonly seen = new Set<SignalName>();
  private waiting: AgentTrace[] = [];
  private events: DriftEvent[] = [];

  constructor(
    readonly drift: Drift,
    private readonly baseline: readonly RunMeasurements[],
    private readonly gaps: MonitorState["gaps"],
    private readonly measure: (runs: readonly AgentTrace[]) => RunMeasurements[],
    private readonly warnings: Warnings,
  ) {}

  get hasSignals(): boolean {
    return this.seen.size > 0;
  }

  /** Returns the signals that production runs once had, and now lack. */
  get lost(): SignalName[] {
    return WATCHABLE.flatMap(({ name }) => (this.gaps[name]! >= MISSING_AFTER ? name : []));
  }

  coverage(): Pick<MonitorSummary, "watched" | "missing" | "learned"> {
    const { lost, gaps, baseline } = this;
    const inBaseline = (signal: Signal): number => baseline.filter((run) => signal.of(run) !== null).length;
    const namesOf = (holds: (signal: Signal) => unknown): SignalName[] =>
      WATCHABLE.filter(holds).map(({ name }) => name);
    const watched = namesOf(({ name }) => this.seen.has(name) && !lost.includes(name));
    const wasNeverSeen = (signal: Signal): boolean =>
      this.drift.runs > 0 && !(signal.name in gaps) && inBaseline(signal) > 0;
    return {
      watched,
      missing: namesOf((signal) => lost.includes(signal.name) || wasNeverSeen(signal)),
      learned: namesOf((signal) => watched.includes(signal.name) && inBaseline(signal) < MIN_BASELINE_VALUES),
    };
  }

  add(runs: readonly AgentTrace[]): void {
    for (const run of runs) if (this.waiting.push(run) >= BATCH) this.processWaiting();
  }

  /** Processes the runs that are waiting, and returns the events since the last call. */
  takeEvents(): DriftEvent[] {
    this.processWaiting();
    return this.events.splice(0);
  }

  private processWaiting(): void {
    for (const run of this.waiting.length ? this.measure(this.waiting.splice(0)) : []) {
      this.newRuns++;
      for (const event of this.drift.add(run)) {
        this.events.push(event);
        if (event.kind === "agentdiff_drift") this.alarms++;
      }
      for (const signal of WATCHABLE) this.trackGap(signal, run);
    }
    if (this.drift.hasTooManyTools)
      this.warnings.warn(
        "tools",
        `only the first ${MAX_TOOLS} tools are watched one by one. The rest count in the totals.`,
        1,
      );
  }

  private trackGap(signal: Signal, run: RunMeasurements): void {
    const { name, label } = signal;
    const gap = this.gaps[name];
    if (signal.of(run) !== null) {
      this.gaps[name] = 0;
      // The tool signals count as watched only if some run calls a tool.
      if (!name.startsWith("tool_") || this.drift.hasTools) this.seen.add(name);
    } else if (gap !== undefined) {
      this.gaps[name] = gap + 1;
      if (gap + 1 === MISSING_AFTER)
        this.warnings.warn(name, `${label} is not being watched: the last ${MISSING_AFTER} runs did not record it.`);
    }
  }
}
