import { withJudgeModel } from "../../check/grading/judge/rubric.js";
import { projectOf, scenariosToRun } from "../../check/running/selection.js";
import { abridged } from "../../check/trials/abridged.js";
import { runScenarios, type TrialOptions } from "../../check/trials/run.js";
import { writeWithinSizeLimit } from "../../project/store/baselines.js";
import { renderFlameReport } from "../../reporters/flame-graph.js";
import { renderJson } from "../../reporters/json.js";
import { renderResults } from "../../reporters/results.js";
import { type AgentFlags, type OutputFlags, runsOf, type SuiteFlags, wantsJson } from "../flags.js";
import { flamePageFile, writeFlamePage } from "../flame-page.js";
import { EXIT_BY_STATUS, type Io, print, tell } from "../io.js";
import { outputFile } from "../output.js";
import { printView } from "../view.js";
import { workspaceOf } from "../workspace.js";

interface RunFlags extends AgentFlags, OutputFlags, SuiteFlags {
  threshold?: number;
  flamegraph?: boolean;
  html?: string;
  judge?: boolean;
  judgeModel?: string;
}

export async function run(words: string[], command: string[] | undefined, flags: RunFlags, io: Io): Promise<number> {
  const isJson = wantsJson("run", flags);
  const workspace = workspaceOf(flags, io);
  const project = withJudgeModel(await projectOf(words, flags, workspace, command), flags.judgeModel);
  const { chosen, isAdHoc } = await scenariosToRun(project, words, command, flags, { trials: 1, threshold: 1 });
  const out = outputFile(flags, [
    flags.config,
    ...chosen.flatMap(({ baselinePath, suite }) => [baselinePath, suite?.file]),
  ]);
  const html = flamePageFile(flags.html, [out]);
  // `run -- COMMAND` prints only the ids of its runs, unless a flag asks for figures.
  const printsIds = isAdHoc && !isJson && !flags.flamegraph && !flags.judge && flags.threshold === undefined;
  const options: TrialOptions = {
    ...flags,
    runs: runsOf(flags),
    isAdHoc,
    withRoutes: Boolean(flags.flamegraph || html),
    onRun: printsIds ? ({ trace_id }) => print(io, [`${trace_id}\n`]) : undefined,
  };

  const { results, graphs } = await runScenarios(chosen, project, options, workspace);
  if (out) await writeWithinSizeLimit(out, [...renderJson(results)]);
  if (!printsIds) await printView(isJson ? results : abridged(results), isJson, renderResults, io);
  else if (results.spent.live_runs > 1) io.stderr.write(renderResults(results, {}));
  if (html) await writeFlamePage(graphs!, html, io);
  else if (graphs?.scenarios.length && !isJson)
    await printView(graphs, false, (view, style) => `\n${renderFlameReport(view, style)}`, io);
  if (out) tell(io, `The results are in ${out}.`);
  return EXIT_BY_STATUS[results.status];
}
