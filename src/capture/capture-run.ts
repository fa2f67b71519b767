// Makes one run of an agent: a recorder is opened, a driver gives the agent its task, and the recording becomes a
// capture.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { counted, showDuration } from "../core/display.js";
import { Interruption, UserError } from "../core/errors.js";
import type { Folders } from "../core/folders/folders.js";
import { Placeholders } from "../core/folders/placeholders.js";
import type { Launch } from "../project/config/launch.js";
import { kindOf } from "../project/store/folders.js";
import { Conversation } from "./conversation/conversation.js";
import { Simulator } from "./conversation/simulator.js";
import type { Driver, Outcome, Task } from "./drivers/driver.js";
import { driverFor } from "./drivers/registry.js";
import { ownFolders } from "./folders/own-folders.js";
import { mapAgent, withPlaceholders } from "./folders/stored-forms.js";
import { makeTemporaryFolder } from "./process/temporary-folder.js";
import { now, startTimer } from "./process/timers.js";
import { Recorder } from "./recorder.js";
import { type Capture, captureOf, type FinishedRun } from "./result/capture.js";
import { type RunEnvironment, timeLimitOf } from "./run-environment.js";
import type { Placeholder, Replaying } from "./run-recording.js";
import type { Transport } from "./transports/transport.js";

const PROGRESS_EVERY_MS = 15_000;

export interface CaptureOptions {
  replaying?: Replaying;
  placeholders?: readonly Placeholder[];
  /** This is called as soon as the recorder is free for another run. */
  onEnd?(): void;
}

/** Makes a run of a command or a function, which has a recorder of its own. */
export async function captureRun(launch: Launch, environment: RunEnvironment, replaying?: Replaying): Promise<Capture> {
  const recorder = await openRecorder(launch, environment, replaying && [replaying]);
  try {
    const agent = mapAgent(launch.agent, new Placeholders(foldersOf(launch, environment)).fill);
    const driver = driverFor(agent, { cwd: launch.cwd, env: recorder.agentEnv }, environment.settings);
    return await captureWith(recorder, driver, launch, environment, { replaying });
  } finally {
    await recorder.close();
  }
}

export function openRecorder(
  { cwd, env }: Pick<Launch, "cwd" | "env">,
  environment: RunEnvironment,
  replays?: readonly Replaying[],
  transports?: readonly Transport[],
): Promise<Recorder> {
  if (kindOf(cwd) !== "folder")
    throw new UserError(`${cwd}: the agent's folder is not there. Give the command after --.`);
  return Recorder.open({
    cwd,
    env: { ...environment.env, ...env },
    settings: environment.settings,
    replays,
    transports,
  });
}

/** Makes one run on a recorder that is open, and that may serve other runs before and after. */
export async function captureWith(
  recorder: Recorder,
  driver: Driver,
  launch: Launch,
  environment: RunEnvironment,
  { replaying, placeholders = [], onEnd }: CaptureOptions = {},
): Promise<Capture> {
  const { settings, interrupted } = environment;
  const folders = foldersOf(launch, environment);
  const { fill } = new Placeholders(folders);
  const simulator = launch.user && new Simulator(launch.user, launch, environment);
  if (!replaying) await simulator?.connect();
  const scratchFolder = makeTemporaryFolder("agentdiff-");
  try {
    const traceFile = join(scratchFolder, "trace.json");
    const own: Placeholder[] = [...placeholders, ["scratch", scratchFolder]];
    const recording = recorder.beginRun({ replaying, edits: launch.edits, folders, placeholders: own });
    const script = (launch.turns ?? (launch.input ? [launch.input] : [])).map(fill);
    const conversation = launch.turns || simulator ? new Conversation(script, simulator, recording.player) : undefined;
    const task = { recording, input: conversation ? undefined : script[0], conversation, traceFile, scratchFolder };
    const { readReturned, ...ended } = await runTimed(driver, task, launch, environment).finally(async () => {
      await recorder.endRun();
      onEnd?.();
    });

    if (interrupted.aborted) throw new Interruption(interrupted.reason);
    if (recording.problem) throw recording.problem;
    recording.rewriter.verify(Boolean(ended.ending.failure));
    const { value: returned, duration = ended.ending.exitedAt - ended.period.start } = readReturned();
    const run = { ...ended, launch, recording, traceFile, returned, duration, turns: conversation?.turns };
    const capture = await captureOf(run, environment);
    return { ...capture, ...withPlaceholders(capture, launch, folders, settings) };
  } finally {
    rmSync(scratchFolder, { recursive: true, force: true });
  }
}

function foldersOf(launch: Launch, { env }: RunEnvironment): Folders {
  return ownFolders(launch, { ...env, ...launch.env }, env.PWD);
}

/** Gives the agent its task, reports progress while it works, and stops it at the time limit. */
async function runTimed(
  driver: Driver,
  task: Omit<Task, "stop" | "clock">,
  launch: Launch,
  environment: RunEnvironment,
): Promise<Outcome & Pick<FinishedRun, "period" | "timedOutAt">> {
  const { recording } = task;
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
    const result = await driver.run({ ...task, stop, clock: timer });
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
