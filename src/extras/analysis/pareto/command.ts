import { join } from "node:path";
import { projectOf, runnerOf, scenariosToRun, tellOfDotenv, withFlags } from "../../../check/running/set-up.js";
import { runTrials } from "../../../check/trials/results.js";
import { type AgentFlags, type OutputFlags, outOf, runsOf, type SuiteFlags, wantsJson } from "../../../cli/flags.js";
import { EXIT, type Io, tell, tellProblem, warner } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { showName } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { evidenceByScenario, loadEach, type SourceFlags, settingsWithSuites } from "../../../project/sources.js";
import { writeReadable } from "../../../project/store/baselines.js";
import { fileStemFor, kindOf } from "../../../project/store/folders.js";
import { spentLine } from "../../../reporters/checked.js";
import { renderJson } from "../../../reporters/json.js";
import { type Contender, paretoReport } from "./report.js";
import { renderPareto } from "./reporter.js";

interface ParetoFlags extends AgentFlags, SourceFlags, SuiteFlags, OutputFlags {
  models?: string[];
  replace?: string;
}

export async function pareto(
  words: string[],
  command: string[] | undefined,
  flags: ParetoFlags,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("pareto", flags);
  if (!flags.models && (words.length < 2 || command || flags.replace || outOf(flags) || runsOf(flags)))
    throw new UserError(
      "Give --models a,b,c to run the agent with each, or two or more files of runs to compare, such as results/*.json.",
    );
  const contenders = flags.models
    ? await runEach(flags.models, words, command, flags, io)
    : await loadEach(words, flags, await settingsWithSuites(flags, io), io);
  const report = paretoReport(contenders);
  await printView(report, isJson, renderPareto, io);
  return report.points.some(({ error }) => error) ? EXIT.couldNotRun : EXIT.pass;
}

async function runEach(
  models: readonly string[],
  words: string[],
  command: string[] | undefined,
  flags: ParetoFlags,
  io: Io,
): Promise<Contender[]> {
  if (models.includes("") || new Set(models).size < models.length)
    throw new UserError("--models has an empty or a repeated name. Give it as a,b,c.");
  const folder = outOf(flags);
  if (folder !== undefined && !["folder", "missing"].includes(kindOf(folder)))
    throw new UserError(`${folder}: --out is a folder here, which gets a result file for each model.`);
  const named = [...words, ...(flags.scenario ? [flags.scenario] : [])];
  const project = await projectOf(flags, named, io, command);
  const scenarios = (await scenariosToRun(project, named, command, flags, {})).chosen.map((one) =>
    withFlags(one, flags),
  );
  const runner = await runnerOf(project, flags, io);
  tellOfDotenv(scenarios, io);

  const contenders: Contender[] = [];
  for (const model of models) {
    tell(io, `With ${model}:`);
    const edits = [{ kind: "model_swap" as const, model, replaces: flags.replace }];
    // In the store, these runs must not pass for those of the agent as it is.
    const swapped = scenarios.map((one) => ({ ...one, edits, agentName: `${one.name}@${model}` }));
    const results = await runTrials(swapped, runner, { runs: runsOf(flags) }, (name, error) =>
      tellProblem(io, name, error),
    );
    if (folder !== undefined) await writeReadable(join(folder, `${fileStemFor(model)}.json`), [...renderJson(results)]);
    for (const { name, judge } of results.scenarios)
      if (judge?.reliable === false) warner(io)(`${showName(name)}: ${judge.explanation}`);
    const error = results.scenarios.find((scenario) => scenario.error)?.error;
    contenders.push({ name: model, suite: evidenceByScenario(results, project.settings), error });
  }
  tell(io, spentLine(runner.ledger.spent));
  return contenders;
}
