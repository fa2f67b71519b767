// The work of `record`, which makes the baselines that later checks compare with.

import pLimit from "p-limit";
import { stampOf } from "../../adapters/stamp.js";
import { counted, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { awaitAll } from "../../core/promises.js";
import type { Status } from "../../core/schemas/report.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { chooseScenarios, type Project, type Scenario } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import type { Workspace } from "../../project/workspace.js";
import { spentLine } from "../../reporters/check-details.js";
import { adviceOnTestRunner } from "../in-tests/test-runners.js";
import type { PaidRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";
import { adHocScenario, agentIn, projectOf, withRunOptions } from "../running/selection.js";
import { paidRunsOf, runnerOf, tellOfDotenv, workingFilesOf } from "../running/set-up.js";
import { recordFromFiles } from "./from-files.js";
import { recordRuns } from "./live-runs.js";
import { loadOldBaseline, type RecordOptions, saveBaseline, targetOf, tellWhatNext } from "./new-baseline.js";
import { ReplayAdvice } from "./replay-advice.js";

/** The status is "fail" if a baseline was refused or most of its runs crashed, and "error" if one could not be made. */
export async function recordBaselines(
  words: string[],
  command: string[] | undefined,
  options: RecordOptions,
  workspace: Workspace,
): Promise<Status> {
  if (options.pack !== undefined && (command || options.from))
    throw new UserError(
      "A pack is recorded with the agent in its [packs.NAME] table, which check runs too. Give no other.",
    );
  const project = await projectOf(words, options, workspace);
  const [agent, names] = options.from && !command ? [undefined, words] : agentIn(words, command, project);
  if ((options.from && (agent || options.topUp)) || ((agent || options.from) && names.length > 1)) {
    throw new UserError("Give one source of runs.", [
      "  scenarios:   agentdiff record refund",
      "  a command:   agentdiff record -- python agent.py",
      "  a function:  agentdiff record ./agent.ts:run",
      "  saved runs:  agentdiff record --from runs/*.json",
    ]);
  }
  if (options.from) return recordFromFiles(options.from, names[0], project, options, workspace);

  const target = agent && targetOf(names[0], project, options, workspace.warn);
  const chosen = target
    ? [{ ...adHocScenario(project, target.name, agent, target.settings), agentName: options.name }]
    : chooseScenarios(await withRecordedScenarios(project), names, options.tag);
  const { out } = options;
  if (out !== undefined && chosen.length > 1)
    throw new UserError(`--out names one file, and there are ${chosen.length} scenarios. Name one, or leave it out.`);
  const scenarios = chosen.map((one) => withRunOptions({ ...one, baselinePath: out ?? one.baselinePath }, options));
  const runner = await runnerOf(project, options, workspace, { acceptsOutages: Boolean(agent) });
  tellOfDotenv(scenarios, workspace);
  for (const advice of new Set(scenarios.flatMap(({ agent }) => adviceOnTestRunner(agent) ?? [])))
    workspace.warn(advice);

  const files = workingFilesOf(project, workspace, out);
  const paid = paidRunsOf("record", runner, files, options, workspace);
  // One baseline is finished before the next is begun, so that a budget or an outage leaves whole ones.
  const inTurn = pLimit(runner.concurrency);
  const advice = new ReplayAdvice(project.settings);
  const { progress } = runner;
  progress.expect(scenarios.length);
  progress.begin("scenarios done", scenarios.length);
  const recordOne = (scenario: Scenario): Promise<Status> =>
    recordLive(scenario, runner, paid, advice, project, options, workspace).catch((error): Status => {
      if (!(error instanceof UserError)) throw error;
      if (scenarios.length === 1) problem = error;
      else if (progress.isNew(scenario.name, error.message)) workspace.tellError(scenario.name, error);
      return "error";
    });
  let problem: UserError | undefined;
  const statuses = await awaitAll(
    scenarios.map((scenario) => inTurn(() => recordOne(scenario).finally(() => progress.advance()))),
  );
  progress.end();
  paid.end(() => statuses.includes("error"));
  if (problem) throw problem;
  for (const line of advice.lines()) workspace.tell(line);
  workspace.tell(spentLine(runner.ledger.spent));
  const recorded = scenarios.find((_, i) => statuses[i] === "pass");
  if (recorded)
    tellWhatNext(
      recorded.baselinePath,
      out === undefined && (!agent || !project.scenarios.length),
      workspace,
      options.pack,
    );
  return (["error", "fail"] as const).find((status) => statuses.includes(status)) ?? "pass";
}

function sizeOf({ settings }: Scenario, options: RecordOptions): number {
  return options.runs ?? settings.sample_runs ?? DEFAULT_SAMPLE_RUNS;
}

async function recordLive(
  scenario: Scenario,
  runner: Runner,
  paid: PaidRuns,
  advice: ReplayAdvice,
  project: Project,
  options: RecordOptions,
  workspace: Workspace,
): Promise<Status> {
  const { name, settings, baselinePath: path } = scenario;
  const stamp = stampOf(path);
  const isTopUp = Boolean(options.topUp);
  const old = await loadOldBaseline({ name, settings, path }, project, options, workspace);
  const wanted = sizeOf(scenario, options) - (isTopUp ? (old?.runs.length ?? 0) : 0);
  if (wanted < 1) {
    runner.progress.routine(`${path} has ${counted(old!.runs.length, "run")} already.`);
    return "pass";
  }
  const made = await recordRuns(scenario, { wanted, old, isTopUp }, runner, paid);
  if ("refusal" in made) {
    workspace.tell(made.refusal);
    return "fail";
  }
  saveBaseline({ name, settings, path }, made.baseline, stamp, project, {
    tell: runner.progress.routine,
    warn: (message) => runner.progress.isNew(name, message.slice(showName(name).length + 2)) && workspace.warn(message),
  });
  advice.add(scenario, made.baseline);
  return made.mostlyCrashes ? "fail" : "pass";
}
