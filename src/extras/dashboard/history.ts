// Computes each scenario's figures over time.
import { groupBy } from "../../core/collections.js";
import { wilsonInterval } from "../../core/statistics/intervals.js";
import { mean } from "../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { keyOf, type RunEntry, type RunListing } from "./catalogue.js";
import type { Dashboard, History, Period, PeriodFigures } from "./schema.js";

const NEWEST_RUNS = 10;
const MAX_PERIODS = 90;
const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

const isoPrefix = (time: number, length: number): string =>
  new Date(time).toISOString().slice(0, length).replace("T", " ");
const mondayOf = (time: number): number => time - ((new Date(time).getUTCDay() + 6) % 7) * DAY;

/** The units go from the finest to the coarsest. Runs that get the same label form one period. */
const PERIOD_UNITS: { length: number; labelOf(time: number): string }[] = [
  { length: MINUTE, labelOf: (time) => isoPrefix(time, 16) },
  { length: 60 * MINUTE, labelOf: (time) => `${isoPrefix(time, 13)}:00` },
  { length: DAY, labelOf: (time) => isoPrefix(time, 10) },
  { length: 7 * DAY, labelOf: (time) => `week of ${isoPrefix(mondayOf(time), 10)}` },
  { length: Number.POSITIVE_INFINITY, labelOf: (time) => isoPrefix(time, 7) },
];

/** A group holds one scenario's runs from one file, or its stored runs from one period. */
export interface RunGroup {
  key: string;
  label: string;
  scenario: string;
  /** The newest run comes first. */
  entries: RunEntry[];
}

export function overviewOf({ sources, runs }: RunListing): Dashboard {
  const scenarios = [...groupBy(runs, ({ run }) => run.scenario)].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    kind: "agentdiff_dashboard",
    schema_version: REPORT_VERSION,
    sources: [...sources],
    runs: runs.length,
    scenarios: scenarios.map(([name, entries]) => historyOf(name, entries)),
    newest_runs: runs.slice(0, NEWEST_RUNS).map(({ run }) => run),
  };
}

export function historyOf(name: string, entries: readonly RunEntry[]): History {
  return { name, ...figuresOf(entries), periods: groupByPeriod(entries).map(periodOf) };
}

/** Takes runs with the newest first, and returns each scenario's groups with the oldest first. */
export function groupByPeriod(runs: readonly RunEntry[]): RunGroup[] {
  return [...groupBy(runs, ({ run }) => run.scenario)].flatMap(([scenario, all]) => {
    const times = all.flatMap(({ run, time }) => (run.file === null && time !== undefined ? time : []));
    const span = times.length ? times[0]! - times.at(-1)! : 0;
    const { labelOf } = PERIOD_UNITS.find(({ length }) => span <= length * MAX_PERIODS)!;
    const groups = groupBy(all, ({ run, time }) => run.file ?? (time === undefined ? "no time" : labelOf(time)));
    return [...groups].reverse().map(([label, entries]) => ({ key: keyOf(scenario, label), label, scenario, entries }));
  });
}

function periodOf({ key, label, entries }: RunGroup): Period {
  return { key, label, recorded_at: entries[0]!.run.recorded_at, ...figuresOf(entries) };
}

function figuresOf(entries: readonly RunEntry[]): PeriodFigures {
  const count = (success: boolean): number => entries.filter(({ run }) => run.success === success).length;
  const [passed, failed] = [count(true), count(false)];
  const spreadOf = (key: "cost_usd" | "tokens" | "latency_ms"): PeriodFigures["cost_usd"] => {
    const known = entries.flatMap(({ run }) => run[key] ?? []).sort((a, b) => a - b);
    const percentile = (share: number): number => known[Math.ceil(share * known.length) - 1]!;
    return known.length
      ? { value: mean(known), lower: percentile(0.1), upper: percentile(0.9), runs: known.length }
      : null;
  };
  return {
    runs: entries.length,
    passed,
    failed,
    pass_rate: passed + failed ? wilsonInterval(passed, passed + failed) : null,
    cost_usd: spreadOf("cost_usd"),
    tokens: spreadOf("tokens"),
    latency_ms: spreadOf("latency_ms"),
  };
}
