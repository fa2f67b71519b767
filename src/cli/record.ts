import { existsSync } from "node:fs";
import { oneScenario } from "../adapters/load.js";
import { stampOf } from "../adapters/stamp.js";
import { chooseScenarios, type Project, type Runnable } from "../config/project.js";
import { withRecordedScenarios } from "../config/recorded.js";
import { UserError } from "../model/errors.js";
import { allDone } from "../model/promises.js";
import { DEFAULT_SAMPLE_RUNS } from "../model/thresholds.js";
import { counted } from "../model/wording.js";
import { spentLine } from "../reporters/checked.js";
import { recordRuns } from "../trials/record.js";
import type { Runner } from "../trials/runner.js";
import { adHoc, agentIn, projectOf, runnerOf, tellOfDotenv, withFlags } from "./agent.js";
import { outOf, runsOf } from "./flags.js";
import { loadInput } from "./input.js";
import { EXIT, type Io, tell, tellProblem } from "./io.js";
import { keepBaseline, type RecordFlags, targetOf, tellWhatNext } from "./new-baseline.js";
import { recordFrom } from "./record-from.js";

export async function record(
  words: string[],
  command: string[] | undefined,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  if (flags.pack !== undefined && (command || flags.from))
    throw new UserError(
      "A pack is recorded with the agent in its [packs.NAME] table, which check runs too. Give no other.",
    );
  const project = await projectOf(flags, words, io);
  const [agent, names] = flags.from && !command ? [undefined, words] : agentIn(words, command, project);
  if ((flags.from && (agent || flags.topUp)) || ((agent || flags.from) && names.length > 1)) {
    throw new UserError("Give one source of runs.", [
      "  scenarios:   agentdiff record refund",
      "  a command:   agentdiff record -- python agent.py",
      "  a function:  agentdiff record ./agent.ts:run",
      "  saved runs:  agentdiff record --from runs/*.json",
    ]);
  }
  if (flags.from) return recordFrom(flags.from, names[0], project, flags, io);

  const target = agent && targetOf(names[0], project, flags, io);
  const chosen = target
    ? [{ ...adHoc(project, target.name, agent, target.settings), agentName: flags.name }]
    : chooseScenarios(await withRecordedScenarios(project), names, flags.tag);
  const out = outOf(flags);
  if (out !== undefined && chosen.length > 1)
    throw new UserError(`--out names one file, and there are ${chosen.length} scenarios. Name one, or leave it out.`);
  const scenarios = chosen.map((one) => withFlags({ ...one, baselinePath: out ?? one.baselinePath }, flags));
  const runner = await runnerOf(project, flags, io, { acceptsOutages: Boolean(agent) });
  tellOfDotenv(scenarios, io);

  const codes = await allDone(
    scenarios.map((scenario) =>
      recordLive(scenario, runner, project, flags, io).catch((error) => {
        if (scenarios.length === 1 || !(error instanceof UserError)) throw error;
        tellProblem(io, scenario.name, error);
        return EXIT.couldNotRun;
      }),
    ),
  );
  tell(io, spentLine(runner.ledger.spent));
  const recorded = scenarios.find((_, i) => codes[i] === EXIT.pass);
  if (recorded)
    tellWhatNext(recorded.baselinePath, out === undefined && (!agent || !project.scenarios.length), io, flags.pack);
  return Math.max(...codes);
}

function sizeOf({ settings }: Runnable, flags: RecordFlags): number {
  return runsOf(flags) ?? settings.sample_runs ?? DEFAULT_SAMPLE_RUNS;
}

async function recordLive(
  scenario: Runnable,
  runner: Runner,
  project: Project,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  const { name, settings, baselinePath: path } = scenario;
  const stamp = stampOf(path);
  const old =
    flags.topUp && existsSync(path) ? oneScenario(await loadInput(path, flags, project.settings, io)) : undefined;
  const wanted = sizeOf(scenario, flags) - (old?.runs.length ?? 0);
  if (wanted < 1) {
    tell(io, `${path} has ${counted(old!.runs.length, "run")} already.`);
    return EXIT.pass;
  }
  const made = await recordRuns(scenario, wanted, old, runner);
  if ("refusal" in made) {
    tell(io, made.refusal);
    return EXIT.regression;
  }
  keepBaseline({ name, settings, path }, made.material, stamp, project, io);
  return made.isBroken ? EXIT.regression : EXIT.pass;
}
