// Makes many runs of each scenario, and works out their pass rate and other figures.

import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { awaitAll } from "../../core/promises.js";
import type { JudgeSummary } from "../../core/schemas/judge.js";
import type { Spent } from "../../core/schemas/report.js";
import type { Results, ScenarioResult } from "../../core/schemas/results.js";
import type { Settings } from "../../core/schemas/settings.js";
import { RESULTS_KIND } from "../../core/schemas/stored-run.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { sum } from "../../core/statistics/summary.js";
import { RESULTS_VERSION } from "../../core/versions.js";
import { resolvePolicy } from "../../gate/policy.js";
import { attributeFailures } from "../../gate/report/attribution.js";
import { runStatistics } from "../../gate/report/run-statistics.js";
import { commonFailures } from "../../gate/runs/failure-reasons.js";
import { PreparedRuns } from "../../gate/runs/prepared-runs.js";
import type { Scenario } from "../../project/config/project.js";
import type { Runner } from "../running/runner.js";

const DEFAULT_TRIALS = 10;
const DEFAULT_THRESHOLD = 0.85;

/** `overrides` replace each scenario's own settings. `onProblem` is called for a scenario that cannot run. */
export async function runTrials(
  scenarios: readonly Scenario[],
  runner: Runner,
  overrides: { runs?: number; threshold?: number },
  onProblem: (name: string, error: UserError) => void,
): Promise<Results> {
  const before = { ...runner.ledger.spent };
  const { progress } = runner;
  const countOf = ({ settings }: Scenario): number => overrides.runs ?? settings.trials ?? DEFAULT_TRIALS;
  progress.expect(scenarios.length);
  progress.begin("runs done", sum(scenarios.map(countOf)));
  const resultOf = async (scenario: Scenario): Promise<ScenarioResult> => {
    const count = countOf(scenario);
    const { incident, threshold: own = incident ? 1 : DEFAULT_THRESHOLD } = scenario.settings;
    const threshold = overrides.threshold ?? own;
    const result = (runs: AgentTrace[], error?: string): ScenarioResult =>
      scenarioResult(scenario, threshold, runs, runner.environment.settings, error);
    try {
      const runs = await runner.live(scenario, count, { onRun: async () => progress.advance() });
      return result(
        runs,
        runs.length < count ? `The budget ran out after ${runs.length} of ${count} runs.` : undefined,
      );
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (progress.isNew(scenario.name, error.message)) onProblem(scenario.name, error);
      return result([], error.message);
    }
  };
  const results = await awaitAll(scenarios.map(resultOf));
  progress.end();
  return resultsOf(results, runner.ledger.spentSince(before));
}

/** The threshold holds for each scenario, so that one which always fails cannot hide in the mean. */
function scenarioResult(
  scenario: Scenario,
  threshold: number,
  made: readonly AgentTrace[],
  settings: Settings,
  error?: string,
): ScenarioResult {
  const { tags = [] } = scenario.settings;
  const prepared = new PreparedRuns(made, [], resolvePolicy(settings, {}, scenario.settings));
  const { scored: runs, judge } = prepared;
  return {
    name: scenario.name,
    status: error ? "error" : statusOf(runs, threshold, judge),
    error,
    tags,
    threshold,
    statistics: runStatistics(prepared.baseline, prepared),
    cost_per_correct_usd: costPerCorrect(runs),
    failures: commonFailures(runs),
    attribution: attributeFailures(prepared),
    judge,
    runs: [...runs],
  };
}

export function statusOf(
  runs: readonly AgentTrace[],
  threshold: number,
  judge: JudgeSummary | undefined,
): "pass" | "inconclusive" | "fail" {
  return passesIn(runs) / runs.length < threshold ? "fail" : judge?.reliable === false ? "inconclusive" : "pass";
}

export function costPerCorrect(runs: readonly AgentTrace[]): number | null {
  const cost = sum(runs.map(({ total_tokens }) => total_tokens?.estimated_cost_usd ?? Number.NaN));
  return passesIn(runs) && cost ? cost / passesIn(runs) : null;
}

function passesIn(runs: readonly AgentTrace[]): number {
  return runs.filter(({ success }) => success).length;
}

function resultsOf(scenarios: ScenarioResult[], spent: Spent): Results {
  const count = (status: string): number => scenarios.filter((scenario) => scenario.status === status).length;
  const status = (["error", "fail", "inconclusive"] as const).find(count) ?? "pass";
  const parts = [
    count("error") && `${count("error")} could not run`,
    count("fail") && `${count("fail")} fell below the threshold`,
    count("inconclusive") && `${count("inconclusive")} had an unreliable judge`,
    count("pass") && `${count("pass")} passed`,
  ];
  return {
    kind: RESULTS_KIND,
    schema_version: RESULTS_VERSION,
    status,
    passed: status === "pass" || status === "inconclusive",
    summary: `Of ${counted(scenarios.length, "scenario")}, ${parts.filter(Boolean).join(", ")}.`,
    recorded_at: new Date().toISOString(),
    spent,
    scenarios,
  };
}
