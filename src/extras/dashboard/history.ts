// Computes each scenario's figures over time.
import { groupBy } from "../../core/collections.js";
import { wilsonInterval } from "../../core/statistics/intervals.js";
import { mean } from "../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../core/versions.js";
import type { RunEntry, RunListing } from "./catalogue.js";
import { groupByPeriod, type RunGroup } from "./periods.js";
import type { Dashboard, History, Period, PeriodFigures } from "./schema.js";

const NEWEST_RUNS = 10;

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
