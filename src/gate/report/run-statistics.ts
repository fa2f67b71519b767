// Summarises one side's runs for a report: the pass rate, and the mean cost, tokens and latency.

import type { RunStatistics } from "../../core/schemas/report.js";
import { bootstrapMean, type Estimate, passHatK, wilsonInterval } from "../../core/statistics/intervals.js";
import type { Run } from "../../engine/run.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";
import { amountsUsed, COST, LATENCY, type Resource, TOKENS } from "../runs/resources.js";
import { multiAgentFiguresOf } from "./multi-agent.js";

const HIGHEST_K = 10;

export function runStatistics(runs: readonly Run[], prepared: PreparedRuns): RunStatistics {
  const known = runs.filter(({ trace }) => trace.success !== undefined).length;
  const passes = runs.filter(({ trace }) => trace.success).length;
  const estimate = (resource: Resource): Estimate | null => {
    const values = amountsUsed(resource, runs);
    return values.length ? bootstrapMean(values) : null;
  };
  const multiAgent = multiAgentFiguresOf(runs, prepared);
  return {
    runs: runs.length,
    pass_rate: known ? wilsonInterval(passes, known) : null,
    pass_hat_k: Array.from({ length: Math.min(known, HIGHEST_K) }, (_, i) => passHatK(passes, known, i + 1)),
    cost_usd: estimate(COST),
    tokens: estimate(TOKENS),
    latency_ms: estimate(LATENCY),
    ...(multiAgent && { multi_agent: multiAgent }),
  };
}
