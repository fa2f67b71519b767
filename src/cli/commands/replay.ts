import { existsSync } from "node:fs";
import { finishedCassette } from "../../capture/result/finished-cassette.js";
import { lastWords, refuseOutage } from "../../capture/result/refusals.js";
import { adHoc, agentIn, projectOf, runnerOf, withFlags } from "../../check/running/set-up.js";
import { UserError, within } from "../../core/errors.js";
import { MASK } from "../../core/redaction/secret-shapes.js";
import type { Agent } from "../../core/schemas/cassette.js";
import { scenariosIn } from "../../gate/policy.js";
import { newScenario, type Project, type Scenario } from "../../project/config/project.js";
import { refuseRedacted } from "../../project/config/recorded.js";
import { defaultBaselinePath } from "../../project/store/baselines.js";
import { cassettePathOf, kindOf } from "../../project/store/folders.js";
import { type Recording, storeRun } from "../../project/store/recordings.js";
import { isRunReference } from "../../project/store/runs.js";
import { renderReplay } from "../../reporters/replay.js";
import { typedWord } from "../../reporters/safe-text.js";
import { type AgentFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io, tell, warner } from "../io.js";
import { launcherOf } from "../launcher.js";
import { loadRecording, printRecording } from "../show-run.js";
import { printView } from "../view.js";
import { storeOf } from "../workspace.js";

interface ReplayFlags extends AgentFlags, OutputFlags {
  rerun?: boolean;
  liveOnMiss?: boolean;
}

export async function replay(
  [word, ...words]: string[],
  command: string[] | undefined,
  flags: ReplayFlags,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("replay", flags);
  const project = await projectOf(flags, [], io);
  const [agent, others] = agentIn(words, command, project);
  if (word === undefined || others.length)
    throw new UserError('Name one run or baseline, as in "agentdiff replay latest -- python agent.py".');
  const baseline = defaultBaselinePath(project.root, word);
  const source = kindOf(word) !== "file" && existsSync(baseline) ? baseline : word;
  const recording = await loadRecording(source, flags, project.settings, io);
  const { cassette, isStale } = recording;
  if (isStale) warner(io)(`${cassettePathOf(source)} is of a run that is no longer in the baseline. Record it again.`);
  if (!agent && !flags.rerun && !flags.liveOnMiss) {
    await printRecording(recording, isJson, io);
    return EXIT.pass;
  }
  if (!cassette) {
    throw new UserError(
      `${source} has no cassette: ${cassettePathOf(source)} is not there. Make one with "agentdiff record -- COMMAND".`,
    );
  }

  const scenario = withFlags(scenarioOf(recording, agent, project), flags);
  within(source, () => refuseRedacted(scenario.agent, scenario.input === MASK, "on the command line"));
  if (cassette.bypassed) warner(io)("Some recorded model calls did not come through the proxy, so they really run.");
  const runner = await runnerOf(project, flags, io);
  const { report, capture } = await runner.replay(scenario, { cassette, liveOnMiss: Boolean(flags.liveOnMiss) });
  if (report.live_requests) {
    const kept = finishedCassette(capture, [cassette], project.settings);
    report.new_run_id = (await storeRun(storeOf(flags, io), capture.trace, kept)).id;
    refuseOutage(capture);
  }
  if (!report.passed && capture.failure && (!report.miss || report.live_requests))
    for (const line of lastWords(capture.stderr)) tell(io, line);
  await printView(report, isJson, renderReplay, io);
  if (report.new_run_id) {
    tell(io, "To see what the agent now does:");
    tell(
      io,
      `  ${launcherOf(io).join(" ")} diff ${typedWord(isRunReference(source) ? cassette.run_id : source)} ${report.new_run_id}`,
    );
  }
  return report.passed ? EXIT.pass : EXIT.regression;
}

/** A recording of a scenario runs as that scenario does now, between its setup and teardown. */
function scenarioOf({ scenario, trace, cassette }: Recording, agent: Agent | undefined, project: Project): Scenario {
  const name = scenario ?? trace.agent_name;
  const settings = scenariosIn(project.settings).get(name) ?? {};
  const launch = agent
    ? adHoc(project, name, agent, settings)
    : (project.scenarios.find((one) => one.name === name) ?? {
        ...newScenario(project.root, name, cassette!.agent, settings),
        cwd: cassette!.cwd,
      });
  return { ...launch, agentName: trace.agent_name, input: launch.input ?? cassette!.input };
}
