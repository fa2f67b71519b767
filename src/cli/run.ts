import { chooseScenarios } from "../config/project.js";
import { withRecordedScenarios } from "../config/recorded.js";
import { UserError } from "../model/errors.js";
import { renderJson } from "../reporters/json.js";
import { renderResults } from "../reporters/results.js";
import { writeReadable } from "../store/baselines.js";
import { runTrials } from "../trials/results.js";
import { adHoc, agentIn, projectOf, runnerOf, tellOfDotenv, withFlags } from "./agent.js";
import { type AgentFlags, type OutputFlags, runsOf, type SuiteFlags, wantsJson } from "./flags.js";
import { EXIT, type Io, print, tell, tellProblem } from "./io.js";
import { outputFile } from "./output.js";
import { printView } from "./view.js";

interface RunFlags extends AgentFlags, OutputFlags, SuiteFlags {
  threshold?: number;
}

export async function run(words: string[], command: string[] | undefined, flags: RunFlags, io: Io): Promise<number> {
  const isJson = wantsJson("run", flags);
  const project = await projectOf(flags, words, io);
  const [agent, names] = agentIn(words, command, project);
  if (agent && names.length) throw new UserError("Name scenarios or give an agent, but not both.");
  const chosen = agent
    ? [adHoc(project, flags.name ?? "default", agent, { trials: 1, threshold: 1 })]
    : chooseScenarios(await withRecordedScenarios(project), names, flags.tag);
  const out = outputFile(flags, [
    flags.config,
    ...chosen.flatMap(({ baselinePath, suite }) => [baselinePath, suite?.file]),
  ]);
  const runs = runsOf(flags);
  // The ids of a command's runs are its report, unless figures are asked for.
  const printsIds = agent && !isJson && flags.threshold === undefined;
  const runner = await runnerOf(project, flags, io, {
    acceptsOutages: Boolean(agent),
    onRun: printsIds ? ({ trace_id }) => print(io, [`${trace_id}\n`]) : undefined,
  });
  tellOfDotenv(chosen, io);

  const scenarios = chosen.map((scenario) => withFlags(scenario, flags));
  const results = await runTrials(scenarios, runner, { runs, threshold: flags.threshold }, (name, error) => {
    if (agent) throw error;
    tellProblem(io, name, error);
  });
  if (out) await writeReadable(out, [...renderJson(results)]);
  if (!printsIds) await printView(results, isJson, renderResults, io);
  else if (results.spent.live_runs > 1) io.stderr.write(renderResults(results, {}));
  if (out) tell(io, `The results are in ${out}.`);
  return { pass: EXIT.pass, fail: EXIT.regression, error: EXIT.couldNotRun }[results.status];
}
