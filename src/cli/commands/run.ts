import { judged, withJudgeModel } from "../../check/grading/judge/rubric.js";
import { projectOf, runnerOf, scenariosToRun, tellOfDotenv, withFlags } from "../../check/running/set-up.js";
import { runTrials } from "../../check/trials/results.js";
import { flameReportOf } from "../../gate/flame-report.js";
import { evidenceByScenario } from "../../project/sources.js";
import { writeReadable } from "../../project/store/baselines.js";
import { renderFlameReport } from "../../reporters/flame-graph.js";
import { renderJson } from "../../reporters/json.js";
import { renderResults } from "../../reporters/results.js";
import { type AgentFlags, type OutputFlags, runsOf, type SuiteFlags, wantsJson } from "../flags.js";
import { flamePageFile, writeFlamePage } from "../flame-page.js";
import { EXIT, type Io, print, tell, tellProblem } from "../io.js";
import { outputFile } from "../output.js";
import { printView } from "../view.js";

interface RunFlags extends AgentFlags, OutputFlags, SuiteFlags {
  threshold?: number;
  flamegraph?: boolean;
  html?: string;
  judge?: boolean;
  judgeModel?: string;
}

export async function run(words: string[], command: string[] | undefined, flags: RunFlags, io: Io): Promise<number> {
  const isJson = wantsJson("run", flags);
  const project = withJudgeModel(await projectOf(flags, words, io, command), flags.judgeModel);
  const { chosen, isAdHoc } = await scenariosToRun(project, words, command, flags, { trials: 1, threshold: 1 });
  const out = outputFile(flags, [
    flags.config,
    ...chosen.flatMap(({ baselinePath, suite }) => [baselinePath, suite?.file]),
  ]);
  const html = flamePageFile(flags.html, [out]);
  const runs = runsOf(flags);
  // `run -- COMMAND` prints only the ids of its runs, unless a flag asks for figures.
  const printsIds = isAdHoc && !isJson && !flags.flamegraph && !flags.judge && flags.threshold === undefined;
  const runner = await runnerOf(project, flags, io, {
    acceptsOutages: isAdHoc,
    onRun: printsIds ? ({ trace_id }) => print(io, [`${trace_id}\n`]) : undefined,
  });
  tellOfDotenv(chosen, io);

  const scenarios = chosen.map((scenario) =>
    withFlags(flags.judge ? judged(scenario, project.settings) : scenario, flags),
  );
  const results = await runTrials(scenarios, runner, { runs, threshold: flags.threshold }, (name, error) => {
    if (isAdHoc) throw error;
    tellProblem(io, name, error);
  });
  const graphs = flags.flamegraph || html ? flameReportOf(evidenceByScenario(results, project.settings)) : undefined;
  for (const { name, ...routes } of graphs?.scenarios ?? [])
    results.scenarios.find((one) => one.name === name)!.routes = routes;
  if (out) await writeReadable(out, [...renderJson(results)]);
  if (!printsIds) await printView(results, isJson, renderResults, io);
  else if (results.spent.live_runs > 1) io.stderr.write(renderResults(results, {}));
  if (html) await writeFlamePage(graphs!, html, io);
  else if (graphs?.scenarios.length && !isJson)
    await printView(graphs, false, (view, look) => `\n${renderFlameReport(view, look)}`, io);
  if (out) tell(io, `The results are in ${out}.`);
  return { pass: EXIT.pass, inconclusive: EXIT.pass, fail: EXIT.regression, error: EXIT.couldNotRun }[results.status];
}
