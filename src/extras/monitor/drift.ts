// Runs in, alarms out: a series for each signal and for each tool. No I/O.

import { counted } from "../../core/display.js";
import { mean } from "../../core/statistics/summary.js";
import { type DriftEvent, type DriftState, MONITOR_VERSION, type SeriesState } from "./schema.js";
import { type Change, newSeries, Series } from "./series.js";
import { type Measures, SIGNALS, type Signal, toolSignals } from "./signals.js";

/** Keeps the state bounded when an agent makes tool names up. */
export const MOST_TOOLS = 200;

type Subject = Pick<DriftEvent, "signal" | "direction" | "tool">;

interface Watch {
  signal: Signal;
  series: Series;
}

export class Drift {
  runs: number;
  /** The alarms that no recovery has followed. */
  open: DriftEvent[];
  /** Whether some tool is not watched by itself. */
  hasTooManyTools = false;
  private readonly tools = new Set<string>();
  private readonly watches: Watch[];
  /** Of a tool that is never called. One that is called for the first time starts from a copy. */
  private readonly blanks: Watch[];

  constructor(
    private readonly name: string,
    private readonly baseline: readonly Measures[],
    state?: DriftState,
  ) {
    const saved = new Map(state?.series);
    const resume = (signal: Signal): Watch => this.watch(signal, saved.get(keyOf(subjectOf(signal))) ?? newSeries());
    this.runs = state?.runs ?? 0;
    this.open = state?.open ?? [];
    this.blanks = toolSignals().map(resume);
    this.watches = [...SIGNALS.map(resume), ...this.blanks];
    for (const tool of state?.tools ?? []) {
      this.tools.add(tool);
      this.watches.push(...toolSignals(tool).map(resume));
    }
    for (const run of baseline) this.meetTools(run);
  }

  get hasTools(): boolean {
    return this.tools.size > 0;
  }

  add(run: Measures): DriftEvent[] {
    this.runs++;
    this.meetTools(run);
    const events: DriftEvent[] = [];
    // Beyond ten tools most are rare, and the reference is least sure of those. An even split then alarms too often.
    const shares = Math.max(this.tools.size, this.tools.size ** 3 / 100);
    for (const { signal, series } of this.watches) {
      const value = signal.of(run);
      if (value === null) continue;
      const chance = signal.tool === undefined ? signal.chance : signal.chance / shares;
      const change = series.add(oriented(signal, value), chance);
      if (change) events.push(this.eventOf(signal, change, run));
    }
    return events;
  }

  state(): DriftState {
    const series = this.watches.map(({ signal, series }): [string, SeriesState] => [
      keyOf(subjectOf(signal)),
      series.state,
    ]);
    return { runs: this.runs, series, tools: [...this.tools], open: this.open };
  }

  private watch(signal: Signal, state: SeriesState): Watch {
    const values = this.baseline.flatMap((run) => signal.of(run) ?? []).map((value) => oriented(signal, value));
    return { signal, series: new Series(values, signal.margin ?? 1, state) };
  }

  private meetTools({ tools }: Measures): void {
    for (const tool of tools?.keys() ?? []) {
      if (this.tools.has(tool)) continue;
      this.hasTooManyTools = this.tools.size >= MOST_TOOLS;
      if (this.hasTooManyTools) return;
      this.tools.add(tool);
      this.watches.push(
        ...toolSignals(tool).map((signal, i) => this.watch(signal, structuredClone(this.blanks[i]!.series.state))),
      );
    }
  }

  private eventOf(signal: Signal, { detector, usual, recent }: Change, run: Measures): DriftEvent {
    const subject = subjectOf(signal);
    const [before, after] = [usual, recent].map((values) => oriented(signal, mean(values))) as [number, number];
    const earlier = this.open.find((event) => keyOf(event) === keyOf(subject));
    const event: DriftEvent = {
      kind: detector ? "agentdiff_drift" : "agentdiff_recovery",
      schema_version: MONITOR_VERSION,
      id: `${this.name}:${this.runs}:${run.id}:${keyOf(subject)}`,
      time: new Date().toISOString(),
      baseline: this.name,
      run: this.runs,
      trace_id: run.id,
      ...subject,
      detector: detector ?? earlier?.detector ?? "kolmogorov_smirnov",
      old_value: before,
      new_value: after,
      message:
        `${signal.label} is ${detector ? signal.direction : "back"}: ${signal.show(after)} in the last ` +
        `${counted(recent.length, "run")}, against ${signal.show(before)} in ${counted(usual.length, "reference run")}.`,
    };
    this.open = detector ? [...this.open, event] : this.open.filter((other) => other !== earlier);
    return event;
  }
}

/** A series watches for a rise, so a fall is given to it upside down. */
function oriented({ direction }: Signal, value: number): number {
  return direction === "up" ? value : 0 - value;
}

function subjectOf({ name, tool, direction }: Signal): Subject {
  return { signal: name, tool, direction };
}

function keyOf({ signal, direction, tool }: Subject): string {
  return `${signal}:${direction}${tool === undefined ? "" : `:${tool}`}`;
}
