// Runs the same scenarios once with each model of `pareto --models`.
import { join } from "node:path";
import type { Runner } from "../../../check/running/runner.js";
import { runTrials } from "../../../check/trials/results.js";
import { showName } from "../../../core/display.js";
import type { UserError, Warn } from "../../../core/errors.js";
import type { Settings } from "../../../core/schemas/settings.js";
import type { Scenario } from "../../../project/config/project.js";
import { preparedRunsByScenario } from "../../../project/sources.js";
import { writeWithinSizeLimit } from "../../../project/store/baselines.js";
import { fileStemFor } from "../../../project/store/folders.js";
import { spentLine } from "../../../reporters/check-details.js";
import { renderJson } from "../../../reporters/json.js";
import type { ComparedAgent } from "./report.js";

interface ModelOptions {
  models: readonly string[];
  /** If this is set, only the calls of this model are swapped. */
  replaces: string | undefined;
  runs: number | undefined;
  /** If this is set, the folder gets a result file for each model. */
  folder: string | undefined;
  tell(line: string): void;
  warn: Warn;
  onProblem(scenario: string, error: UserError): void;
}

export async function runWithEachModel(
  scenarios: readonly Scenario[],
  runner: Runner,
  settings: Settings,
  { models, replaces, runs, folder, tell, warn, onProblem }: ModelOptions,
): Promise<ComparedAgent[]> {
  const agents: ComparedAgent[] = [];
  for (const model of models) {
    tell(`With ${model}:`);
    const edits = [{ kind: "model_swap" as const, model, replaces }];
    // The runs are stored under another name, so that they are not mistaken for runs of the agent with its own model.
    const swapped = scenarios.map((one) => ({ ...one, edits, agentName: `${one.name}@${model}` }));
    const results = await runTrials(swapped, runner, { runs }, onProblem);
    if (folder !== undefined)
      await writeWithinSizeLimit(join(folder, `${fileStemFor(model)}.json`), [...renderJson(results)]);
    for (const { name, judge } of results.scenarios)
      if (judge?.reliable === false) warn(`${showName(name)}: ${judge.explanation}`);
    const error = results.scenarios.find((scenario) => scenario.error)?.error;
    agents.push({ name: model, suite: preparedRunsByScenario(results, settings), error });
  }
  tell(spentLine(runner.ledger.spent));
  return agents;
}
