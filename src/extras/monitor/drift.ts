// Turns runs into alarms, with one series for each signal and each tool. It does no I/O.

import { counted } from "../../core/display.js";
import { mean } from "../../core/statistics/summary.js";
import { levelOf } from "./levels.js";
import { type DriftEvent, type DriftState, type Level, MONITOR_VERSION, type SeriesState } from "./schema.js";
import { type Change, newSeries, Series } from "./series.js";
import { type RunMeasurements, SIGNALS, type Signal, toolSignals } from "./signals.js";

/** This limit keeps the state bounded when an agent invents tool names. */
export const MAX_TOOLS = 200;

type Subject = Pick<DriftEvent, "signal" | "direction" | "tool">;

interface WatchedSignal {
  signal: Signal;
  series: Series;
}

export class Drift {
  runs: number;
  /** These alarms have not been followed by a recovery. */
  open: DriftEvent[];
  /** This is true once there are more tools than can be watched one by one. */
  hasTooManyTools = false;
  private readonly tools = new Set<string>();
  private readonly watched: WatchedSignal[];
  /**
   * These series follow a tool that is never called. When a tool is first called, its series start as copies of them.
   */
  private readonly uncalledTool: WatchedSignal[];

  constructor(
    private readonly name: string,
    private readonly baseline: readonly RunMeasurements[],
    state?: DriftState,
  ) {
    const saved = new Map(state?.series);
    const resume = (signal: Signal): WatchedSignal =>
      this.watch(signal, saved.get(keyOf(subjectOf(signal))) ?? newSeries());
    this.runs = state?.runs ?? 0;
    this.open = state?.open ?? [];
    this.uncalledTool = toolSignals().map(resume);
    this.watched = [...SIGNALS.map(resume), ...this.uncalledTool];
    for (const tool of state?.tools ?? []) {
      this.tools.add(tool);
      this.watched.push(...toolSignals(tool).map(resume));
    }
    for (const run of baseline) this.addTools(run);
  }

  get hasTools(): boolean {
    return this.tools.size > 0;
  }

  add(run: RunMeasurements): DriftEvent[] {
    this.runs++;
    this.addTools(run);
    const events: DriftEvent[] = [];
    // The tools share one false-alarm chance. Beyond ten tools most are rare, and the reference knows least about
    // those, so an even split would alarm too often. Each then gets a smaller share.
    const shares = Math.max(this.tools.size, this.tools.size ** 3 / 100);
    for (const { signal, series } of this.watched) {
      const value = signal.of(run);
      if (value === null) continue;
      const chance = signal.tool === undefined ? signal.chance : signal.chance / shares;
      const change = series.add(orient(signal, value), chance);
      if (change) events.push(this.eventOf(signal, change, run));
    }
    return events;
  }

  levels(): Level[] {
    return this.watched.flatMap(({ signal, series: { baseline, state } }) => {
      const plain = (values: readonly number[]): number[] => values.map((value) => orient(signal, value));
      return levelOf(signal, { baseline: plain(baseline), learned: plain(state.learned), recent: plain(state.recent) });
    });
  }

  state(): DriftState {
    const series = this.watched.map(({ signal, series }): [string, SeriesState] => [
      keyOf(subjectOf(signal)),
      series.state,
    ]);
    return { runs: this.runs, series, tools: [...this.tools], open: this.open };
  }

  private watch(signal: Signal, state: SeriesState): WatchedSignal {
    const values = this.baseline.flatMap((run) => signal.of(run) ?? []).map((value) => orient(signal, value));
    return { signal, series: new Series(values, signal.margin ?? 1, state) };
  }

  private addTools({ tools }: RunMeasurements): void {
    for (const tool of tools?.keys() ?? []) {
      if (this.tools.has(tool)) continue;
      this.hasTooManyTools = this.tools.size >= MAX_TOOLS;
      if (this.hasTooManyTools) return;
      this.tools.add(tool);
      this.watched.push(
        ...toolSignals(tool).map((signal, i) =>
          this.watch(signal, structuredClone(this.uncalledTool[i]!.series.state)),
        ),
      );
    }
  }

  private eventOf(signal: Signal, { detector, reference, recent }: Change, run: RunMeasurements): DriftEvent {
    const subject = subjectOf(signal);
    const [before, after] = [reference, recent].map((values) => orient(signal, mean(values))) as [number, number];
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
        `${counted(recent.length, "run")}, against ${signal.show(before)} in ${counted(reference.length, "reference run")}.`,
    };
    this.open = detector ? [...this.open, event] : this.open.filter((other) => other !== earlier);
    return event;
  }
}

/** A series detects only a rise, so the values of a signal that is watched for a fall are negated. */
function orient({ direction }: Signal, value: number): number {
  return direction === "up" ? value : 0 - value;
}

function subjectOf({ name, tool, direction }: Signal): Subject {
  return { signal: name, tool, direction };
}

function keyOf({ signal, direction, tool }: Subject): string {
  return `${signal}:${direction}${tool === undefined ? "" : `:${tool}`}`;
}
