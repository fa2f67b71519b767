import { finishedCassette, lastWords, refuseOutage } from "../capture/recording.js";
import { rerun } from "../capture/replay/rerun.js";
import { UserError } from "../model/errors.js";
import { renderReplay } from "../reporters/replay.js";
import { shellWord } from "../reporters/safe-text.js";
import { cassettePathOf } from "../store/folders.js";
import { storeRun } from "../store/recordings.js";
import { isRunReference } from "../store/runs.js";
import { agentIn, inputText, surroundingsOf } from "./agent.js";
import { type AgentFlags, type OutputFlags, wantsJson } from "./flags.js";
import { loadSettings } from "./input.js";
import { EXIT, type Io, tell, warner } from "./io.js";
import { storeOf } from "./locations.js";
import { loadRecording, printRecording } from "./show-run.js";
import { printView } from "./view.js";

interface ReplayFlags extends AgentFlags, OutputFlags {
  rerun?: boolean;
  liveOnMiss?: boolean;
}

export async function replay(
  [source, ...words]: string[],
  command: string[] | undefined,
  flags: ReplayFlags,
  io: Io,
): Promise<number> {
  const isJson = wantsJson("replay", flags);
  const [agent, others] = agentIn(words, command);
  if (source === undefined || others.length)
    throw new UserError('Name one run or baseline, as in "agentdiff replay latest -- python agent.py".');
  const settings = await loadSettings(flags.config, io);
  const recording = await loadRecording(source, flags, settings, io);
  const { cassette, trace, isStale } = recording;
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

  const launch = {
    agent: agent ?? cassette.agent,
    name: trace.agent_name,
    cwd: agent ? process.cwd() : cassette.cwd,
    input: inputText(flags.input) ?? cassette.input,
    timeout: flags.timeout,
  };
  const around = await surroundingsOf(settings, flags, io);
  const { report, capture } = await rerun(launch, around, { cassette, liveOnMiss: Boolean(flags.liveOnMiss) });
  if (report.live_requests) {
    const { id } = await storeRun(storeOf(flags, io), capture.trace, finishedCassette(capture, [cassette], settings));
    refuseOutage(capture);
    report.new_run_id = id;
  }
  if (!report.passed && capture.failure && (!report.miss || report.live_requests))
    for (const line of lastWords(capture.stderr)) tell(io, line);
  await printView(report, isJson, renderReplay, io);
  if (report.new_run_id) {
    tell(io, "To see what the agent now does:");
    tell(io, `  agentdiff diff ${shellWord(isRunReference(source) ? cassette.run_id : source)} ${report.new_run_id}`);
  }
  return report.passed ? EXIT.pass : EXIT.regression;
}
