// Makes one run of an agent: a recorder is opened, a driver gives the agent its turn, and the recording becomes a
// capture.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { counted, showDuration } from "../core/display.js";
import { Interruption, UserError } from "../core/errors.js";
import { Placeholders } from "../core/folders/placeholders.js";
import type { Launch } from "../project/config/launch.js";
import { kindOf } from "../project/store/folders.js";
import type { Driver, Turn, TurnResult } from "./drivers/driver.js";
import { driverFor } from "./drivers/registry.js";
import { ownFolders } from "./folders/own-folders.js";
import { mapAgent, withPlaceholders } from "./folders/stored-forms.js";
import { makeTemporaryFolder } from "./process/temporary-folder.js";
import { now, startTimer } from "./process/timers.js";
import { Recorder } from "./recorder.js";
import { type Capture, captureOf, type FinishedRun } from "./result/capture.js";
import { type RunEnvironment, timeLimitOf } from "./run-environment.js";
import type { Replaying, RunRecording } from "./run-recording.js";

const PROGRESS_EVERY_MS = 15_000;

export async function captureRun(launch: Launch, environment: RunEnvironment, replaying?: Replaying): Promise<Capture> {
  const { cwd, edits } = launch;
  const { settings, interrupted } = environment;
  if (kindOf(cwd) !== "folder")
    throw new UserError(`${cwd}: the agent's folder is not there. Give the command after --.`);
  const scratchFolder = makeTemporaryFolder("agentdiff-");
  let recorder: Recorder | undefined;
  try {
    const env = { ...environment.env, ...launch.env };
    recorder = await Recorder.open({ cwd, env, settings, replays: replaying && [replaying] });
    const folders = ownFolders(launch, env, environment.env.PWD);
    const { fill } = new Placeholders(folders);
    const [agent, input] = [mapAgent(launch.agent, fill), launch.input && fill(launch.input)];
    const driver = driverFor(agent, { cwd, env: recorder.agentEnv }, settings);

    const recording = recorder.beginRun({ replaying, edits, folders, placeholders: [["scratch", scratchFolder]] });
    const traceFile = join(scratchFolder, "trace.json");
    const turn = { runId: recording.id, input, traceFile, scratchFolder };
    const { readReturned, ...ended } = await takeTimedTurn(driver, turn, launch, environment, recording);
    await recorder.endRun();

    if (interrupted.aborted) throw new Interruption(interrupted.reason);
    if (recording.problem) throw recording.problem;
    recording.rewriter.verify(Boolean(ended.ending.failure));
    const { value: returned, duration = ended.ending.exitedAt - ended.period.start } = readReturned();
    const capture = await captureOf({ ...ended, launch, recording, traceFile, returned, duration }, environment);
    return { ...capture, ...withPlaceholders(capture, launch, folders, settings) };
  } finally {
    await recorder?.close();
    rmSync(scratchFolder, { recursive: true, force: true });
  }
}

/** Gives the agent its turn, reports progress while it lasts, and stops the agent at the time limit. */
async function takeTimedTurn(
  driver: Driver,
  turn: Omit<Turn, "stop">,
  launch: Launch,
  environment: RunEnvironment,
  recording: RunRecording,
): Promise<TurnResult & Pick<FinishedRun, "period" | "timedOutAt">> {
  const [start, limit] = [now(), timeLimitOf(launch, environment)];
  const timeout = new AbortController();
  let timedOutAt: number | undefined;
  const timer = startTimer(limit, () => {
    timedOutAt = now();
    timeout.abort();
  });
  const reportProgress = (): void =>
    environment.onProgress?.(
      `${launch.name} is still running after ${showDuration(now() - start)}, with ${counted(recording.journal.exchanges.length, "request")} so far`,
    );
  const progress = setInterval(reportProgress, PROGRESS_EVERY_MS);
  try {
    const stop = AbortSignal.any([recording.stop, environment.interrupted, timeout.signal]);
    const result = await driver.takeTurn({ ...turn, stop });
    const period = { start, end: now() };
    // The time may also run out while we read the last output of an agent that has exited by itself.
    if (!timedOutAt || !result.ending.wasStopped) return { ...result, period, timedOutAt: undefined };
    const ending = { ...result.ending, failure: `timed out after ${showDuration(limit)}` };
    return { ...result, ending, period, timedOutAt };
  } finally {
    timer.stop();
    clearInterval(progress);
  }
}
