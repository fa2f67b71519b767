// The work of `replay`, which shows one recording, or runs the agent again on its cassette.

import { existsSync } from "node:fs";
import { finishedCassette } from "../capture/result/finished-cassette.js";
import { refuseOutage, stderrExcerptOf } from "../capture/result/refusals.js";
import { showName } from "../core/display.js";
import { UserError, withErrorPlace } from "../core/errors.js";
import { MASK } from "../core/redaction/stand-ins.js";
import type { Agent } from "../core/schemas/cassette.js";
import type { ReplayReport, RunReport } from "../core/schemas/replay-report.js";
import { scenariosIn } from "../gate/policy.js";
import { newScenario, type Project, type Scenario } from "../project/config/project.js";
import { refuseRedacted } from "../project/config/recorded.js";
import { loadRecording, runReportOf } from "../project/inspect.js";
import { loadProject } from "../project/load-project.js";
import { defaultBaselinePath } from "../project/store/baselines.js";
import { cassettePathOf, kindOf } from "../project/store/folders.js";
import { type Recording, storeRun } from "../project/store/recordings.js";
import { isRunReference } from "../project/store/runs.js";
import type { Workspace } from "../project/workspace.js";
import { localShellWord } from "../reporters/safe-text.js";
import { adHocScenario, agentIn, withRunOptions } from "./running/selection.js";
import { type RunOptions, runnerOf } from "./running/set-up.js";

export interface ReplayOptions extends RunOptions {
  rerun?: boolean;
  liveOnMiss?: boolean;
}

/** The result is `recorded` if no agent was run. `diffCommand` compares a new live run with the recording. */
export type ReplayResult = { recorded: RunReport } | { report: ReplayReport; diffCommand?: string };

export async function replayRecording(
  [word, ...words]: readonly string[],
  command: readonly string[] | undefined,
  options: ReplayOptions,
  workspace: Workspace,
): Promise<ReplayResult> {
  const { tell, warn } = workspace;
  const project = await loadProject(workspace);
  const [agent, others] = agentIn(words, command, project);
  if (word === undefined || others.length)
    throw new UserError('Name one run or baseline, as in "agentdiff replay latest -- python agent.py".');
  const baseline = defaultBaselinePath(project.root, word);
  const source = kindOf(word) !== "file" && existsSync(baseline) ? baseline : word;
  const recording = await loadRecording(source, project.settings, workspace);
  const { cassette, isStale } = recording;
  if (isStale) warn(`${cassettePathOf(source)} is of a run that is no longer in the baseline. Record it again.`);
  if (!agent && !options.rerun && !options.liveOnMiss) return { recorded: runReportOf(recording) };
  if (!cassette) {
    throw new UserError(
      `${source} has no cassette: ${cassettePathOf(source)} is not there. Make one with "agentdiff record -- COMMAND".`,
    );
  }

  const scenario = withRunOptions(scenarioOf(recording, agent, project), options);
  withErrorPlace(source, () => refuseRedacted(scenario.agent, scenario.input === MASK, "on the command line"));
  const unrecorded = cassette.all_traffic?.unrecorded ?? [];
  for (const what of unrecorded) warn(`${what} is a miss, unless its host is in [capture] pass_through.`);
  if (cassette.bypassed && !unrecorded.length)
    warn("Some recorded model calls did not come through the proxy, so they really run.");
  const runner = await runnerOf(project, options, workspace);
  const { report, capture, codeChanges } = await runner.replay(scenario, {
    cassette,
    liveOnMiss: Boolean(options.liveOnMiss),
  });
  for (const { subject } of codeChanges) warn(`Since the recording, ${subject}. A replay does not run that code.`);
  if (report.live_requests) {
    const kept = finishedCassette(capture, [cassette], project.settings);
    report.new_run_id = (await storeRun(workspace.store, capture.trace, kept)).id;
    refuseOutage(capture);
  }
  if (!report.passed && capture.failure && (!report.miss || report.live_requests))
    for (const line of stderrExcerptOf(capture.stderr)) tell(line);
  const recorded = localShellWord(isRunReference(source) ? cassette.run_id : source);
  const diffCommand = report.new_run_id
    ? `${workspace.host.launcher} diff ${recorded} ${report.new_run_id}`
    : undefined;
  return { report, diffCommand };
}

/** A recording of a scenario runs as that scenario does now, between its setup and teardown. */
function scenarioOf({ scenario, trace, cassette }: Recording, agent: Agent | undefined, project: Project): Scenario {
  const name = scenario ?? trace.agent_name;
  const settings = scenariosIn(project.settings).get(name) ?? {};
  const configured = project.scenarios.find((one) => one.name === name);
  if (!agent && !configured && ("service" in cassette!.agent || cassette!.turns))
    throw new UserError(
      `It was recorded from the scenario ${showName(name)}, which the config no longer has. Add it again.`,
    );
  const launch = agent
    ? adHocScenario(project, name, agent, settings)
    : (configured ?? {
        ...newScenario(project.root, name, cassette!.agent, settings),
        cwd: cassette!.cwd,
      });
  return { ...launch, agentName: trace.agent_name, input: launch.input ?? cassette!.input };
}
