// The work of `run`, which measures scenarios with no baseline to compare.

import type { FlameReport } from "../../core/schemas/figures.js";
import type { Results } from "../../core/schemas/results.js";
import { flameReportOf } from "../../gate/report/flame-report.js";
import type { Project, Scenario } from "../../project/config/project.js";
import { preparedRunsByScenario } from "../../project/sources.js";
import type { Workspace } from "../../project/workspace.js";
import { withGeneralRubric } from "../grading/judge/rubric.js";
import type { RunnerOptions } from "../running/runner.js";
import { withRunOptions } from "../running/selection.js";
import { type RunOptions, runnerOf, tellOfDotenv } from "../running/set-up.js";
import { runTrials } from "./results.js";

export interface TrialOptions extends RunOptions, Pick<RunnerOptions, "onRun"> {
  runs: number | undefined;
  threshold?: number;
  /** If this is true, the judge scores every run, by a general rubric where the scenario has none. */
  judge?: boolean;
  /**
   * This is true if the command line gave the agent. An error then ends the command, but a failed model call that the
   * agent survives does not.
   */
  isAdHoc: boolean;
  /** If this is true, the results also hold the flame graph of each scenario. */
  withRoutes: boolean;
}

export async function runScenarios(
  chosen: readonly Scenario[],
  project: Project,
  options: TrialOptions,
  workspace: Workspace,
): Promise<{ results: Results; graphs: FlameReport | undefined }> {
  const { isAdHoc, onRun } = options;
  const runner = await runnerOf(project, options, workspace, { acceptsOutages: isAdHoc, onRun });
  tellOfDotenv(chosen, workspace);
  const scenarios = chosen.map((scenario) =>
    withRunOptions(options.judge ? withGeneralRubric(scenario, project.settings) : scenario, options),
  );
  const results = await runTrials(scenarios, runner, options, (name, error) => {
    if (isAdHoc) throw error;
    workspace.tellError(name, error);
  });
  const graphs = options.withRoutes ? flameReportOf(preparedRunsByScenario(results, project.settings)) : undefined;
  for (const { name, ...routes } of graphs?.scenarios ?? [])
    results.scenarios.find((one) => one.name === name)!.routes = routes;
  return { results, graphs };
}
