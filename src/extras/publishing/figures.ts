// Computes the figures of a publication. They depend only on its runs and thresholds, not on a config or a price table,
// so that anybody can check them.

import { costPerCorrect, statusOf } from "../../check/trials/results.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { clusteredRate } from "../../core/statistics/intervals.js";
import { resolvePolicy } from "../../gate/policy.js";
import { reliabilityScoreOf } from "../../gate/report/reliability-score.js";
import { runStatistics } from "../../gate/report/run-statistics.js";
import { PreparedRuns } from "../../gate/runs/prepared-runs.js";
import type { ScenarioFigures, SuiteFigures } from "./schema.js";

export interface PublishedScenario {
  name: string;
  threshold: number;
  runs: readonly AgentTrace[];
}

export function figuresOf(all: readonly PublishedScenario[]): { suite: SuiteFigures; each: ScenarioFigures[] } {
  const prepared = all.map(({ runs }) => new PreparedRuns(runs.map(withoutModels), [], resolvePolicy({})));
  const scores = reliabilityScoreOf(new Map(prepared.map((one, i) => [String(i), one])), () => ({}));
  const outcomes = prepared.map(({ runs }) => runs.map(({ trace }) => Number(trace.success === true)));
  const each = prepared.map((one, i): ScenarioFigures => {
    const { multi_agent, ...statistics } = runStatistics(one.runs, one);
    const { judge } = one;
    const traces = one.runs.map(({ trace }) => trace);
    return {
      status: statusOf(traces, all[i]!.threshold, judge),
      score: scores.scenarios[i]!.score!,
      statistics,
      cost_per_correct_usd: costPerCorrect(traces),
      judge: judge ? { score: judge.score, alpha: judge.alpha, reliable: judge.reliable } : null,
    };
  });
  const status =
    (["fail", "inconclusive"] as const).find((worst) => each.some((one) => one.status === worst)) ?? "pass";
  return {
    suite: { status, score: scores.score, runs: outcomes.flat().length, pass_rate: clusteredRate(outcomes) },
    each,
  };
}

/** Removes the models' names. A call that names its model would be priced again, by whatever table the reader has. */
function withoutModels(run: AgentTrace): AgentTrace {
  return { ...run, steps: run.steps.map((step) => ({ ...step, metadata: { ...step.metadata, model: null } })) };
}
