import pLimit from "p-limit";
import { stampOf } from "../../adapters/stamp.js";
import {
  formerBaseline,
  keepBaseline,
  type RecordFlags,
  targetOf,
  tellWhatNext,
} from "./new-baseline.js";
import { recordRuns } from "./live-runs.js";
import { recordFrom } from "./from-files.js";
import type { PaidRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";
import {
  adHoc,
  agentIn,
  paidRunsOf,
  projectOf,
  runnerOf,
  tellOfDotenv,
  withFlags,
  workingFilesOf,
} from "../running/set-up.js";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { allDone } from "../../core/promises.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { chooseScenarios, type Project, type Scenario } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { spentLine } from "../../reporters/checked.js";
import { outOf, runsOf } from "../../cli/flags.js";
import { EXIT, type Io, tell, tellProblem } from "../../cli/io.js";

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

  const files = workingFilesOf(project, flags, io, out);
  const paid = paidRunsOf("record", runner, files, flags, io);
  // One baseline is finished before the next is begun, so that a budget or an outage leaves whole ones.
  const inTurn = pLimit(runner.concurrency);
  const recordOne = (scenario: Scenario): Promise<number> =>
    recordLive(scenario, runner, paid, project, flags, io).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      if (scenarios.length > 1) tellProblem(io, scenario.name, error);
      else problem = error;
      return EXIT.couldNotRun;
    });
  let problem: UserError | undefined;
  const codes = await allDone(scenarios.map((scenario) => inTurn(() => recordOne(scenario))));
  paid.end(() => codes.includes(EXIT.couldNotRun));
  if (problem) throw problem;
  tell(io, spentLine(runner.ledger.spent));
  const recorded = scenarios.find((_, i) => codes[i] === EXIT.pass);
  if (recorded)
    tellWhatNext(recorded.baselinePath, out === undefined && (!agent || !project.scenarios.length), io, flags.pack);
  return Math.max(...codes);
}

function sizeOf({ settings }: Scenario, flags: RecordFlags): number {
  return runsOf(flags) ?? settings.sample_runs ?? DEFAULT_SAMPLE_RUNS;
}

async function recordLive(
  scenario: Scenario,
  runner: Runner,
  paid: PaidRuns,
  project: Project,
  flags: RecordFlags,
  io: Io,
): Promise<number> {
  const { name, settings, baselinePath: path } = scenario;
  const stamp = stampOf(path);
  const isTopUp = Boolean(flags.topUp);
  const former = await formerBaseline({ name, settings, path }, project, flags, io);
  const wanted = sizeOf(scenario, flags) - (isTopUp ? (former?.runs.length ?? 0) : 0);
  if (wanted < 1) {
    tell(io, `${path} has ${counted(former!.runs.length, "run")} already.`);
    return EXIT.pass;
  }
  const made = await recordRuns(scenario, { wanted, former, isTopUp }, runner, paid);
  if ("refusal" in made) {
    tell(io, made.refusal);
    return EXIT.regression;
  }
  keepBaseline({ name, settings, path }, made.material, stamp, project, io);
  return made.isBroken ? EXIT.regression : EXIT.pass;
}
