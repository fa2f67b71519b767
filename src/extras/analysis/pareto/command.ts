import { projectOf, scenariosToRun, withRunOptions } from "../../../check/running/selection.js";
import { runnerOf, tellOfDotenv } from "../../../check/running/set-up.js";
import {
  type AgentFlags,
  type OutputFlags,
  outOf,
  runsOf,
  type SourceFlags,
  type SuiteFlags,
  wantsJson,
} from "../../../cli/flags.js";
import { EXIT, type Io } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { workspaceOf } from "../../../cli/workspace.js";
import { UserError } from "../../../core/errors.js";
import { loadEach, settingsWithSuites } from "../../../project/sources.js";
import { kindOf } from "../../../project/store/folders.js";
import type { Workspace } from "../../../project/workspace.js";
import { runWithEachModel } from "./models.js";
import { type ComparedAgent, paretoReport } from "./report.js";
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
  const workspace = workspaceOf(flags, io);
  if (!flags.models && (words.length < 2 || command || flags.replace || outOf(flags) || runsOf(flags)))
    throw new UserError(
      "Give --models a,b,c to run the agent with each, or two or more files of runs to compare, such as results/*.json.",
    );
  const agents = flags.models
    ? await runModels(flags.models, words, command, flags, workspace)
    : await loadEach(words, flags, await settingsWithSuites(workspace), workspace);
  const report = paretoReport(agents);
  await printView(report, isJson, renderPareto, io);
  return report.points.some(({ error }) => error) ? EXIT.couldNotRun : EXIT.pass;
}

async function runModels(
  models: readonly string[],
  words: string[],
  command: string[] | undefined,
  flags: ParetoFlags,
  workspace: Workspace,
): Promise<ComparedAgent[]> {
  if (models.includes("") || new Set(models).size < models.length)
    throw new UserError("--models has an empty or a repeated name. Give it as a,b,c.");
  const folder = outOf(flags);
  if (folder !== undefined && !["folder", "missing"].includes(kindOf(folder)))
    throw new UserError(`${folder}: --out is a folder here, which gets a result file for each model.`);
  const named = [...words, ...(flags.scenario ? [flags.scenario] : [])];
  const project = await projectOf(named, flags, workspace, command);
  const scenarios = (await scenariosToRun(project, named, command, flags, {})).chosen.map((one) =>
    withRunOptions(one, flags),
  );
  const runner = await runnerOf(project, flags, workspace);
  tellOfDotenv(scenarios, workspace);
  return runWithEachModel(scenarios, runner, project.settings, {
    models,
    replaces: flags.replace,
    runs: runsOf(flags),
    folder,
    tell: workspace.tell,
    warn: workspace.warn,
    onProblem: workspace.tellError,
  });
}
