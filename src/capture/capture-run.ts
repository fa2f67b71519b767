// One run of an agent, with its servers around it.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ReadOptions } from "../adapters/registry.js";
import { counted, showDuration } from "../core/display.js";
import { fileError, Interruption, UserError, type Warn } from "../core/errors.js";
import { type Environment, Redactor } from "../core/redaction/redactor.js";
import { type Cassette } from "../core/schemas/cassette.js";
import type { Settings } from "../core/schemas/settings.js";
import { Masking } from "../engine/masking.js";
import type { Launch } from "../project/config/launch.js";
import { kindOf } from "../project/store/folders.js";
import { newRunId } from "../project/store/runs.js";
import { commandOf, returnedBy } from "./drivers/function.js";
import { pythonVariables } from "./drivers/python.js";
import { RequestRewriter } from "./edits/rewrite.js";
import { dotenvIn, envFilesFor, proxyExemption, standInKeys, telemetryVariables } from "./environment.js";
import { Journal } from "./exchanges/journal.js";
import { runChild } from "./process/child.js";
import { now, type Stopwatch, startTimer } from "./process/timers.js";
import { Player } from "./replay/player.js";
import { type Capture, captureOf } from "./result/capture.js";
import type { Recorder } from "./run-recording.js";
import { startProxy } from "./transports/http/proxy.js";
import { httpUpstreamsOf, redirected, routesOf } from "./transports/http/upstreams.js";
import type { Listener } from "./transports/loopback.js";
import { SDK_PATH, startReceiver } from "./transports/spans.js";

const DEFAULT_TIMEOUT_SECONDS = 600;
/** After a miss the agent may clean up, but not go on for long. */
const AFTER_MISS_MS = 1000;
const HEARTBEAT_MS = 15_000;

/** What a run needs of the program around it. */
export interface RunEnvironment {
  settings: Settings;
  env: Environment;
  /** Ctrl-C. */
  interrupted: AbortSignal;
  readOptions: ReadOptions;
  warn: Warn;
  /** Hears now and then how a long run is doing. */
  onProgress?(status: string): void;
}

export interface Replaying {
  cassette: Cassette;
  liveOnMiss: boolean;
}

/** In milliseconds. */
export function timeLimitOf({ timeout }: Launch, { settings }: RunEnvironment): number {
  return 1000 * (timeout ?? settings.capture?.timeout ?? DEFAULT_TIMEOUT_SECONDS);
}

export async function captureRun(launch: Launch, environment: RunEnvironment, replaying?: Replaying): Promise<Capture> {
  if (kindOf(launch.cwd) !== "folder")
    throw new UserError(`${launch.cwd}: the agent's folder is not there. Give the command after --.`);
  let scratch: string;
  try {
    scratch = mkdtempSync(join(tmpdir(), "agentdiff-"));
  } catch (error) {
    throw fileError(tmpdir(), error);
  }
  const session = new Session(launch, environment, replaying, scratch);
  try {
    return await session.run();
  } finally {
    await session.closeServers();
    rmSync(scratch, { recursive: true, force: true });
  }
}

class Session {
  private readonly id = newRunId();
  private readonly stop = new AbortController();
  private readonly listeners: Listener[] = [];
  private readonly marks = new Map<string, string>();
  private readonly timers: Stopwatch[] = [];
  private heartbeat?: NodeJS.Timeout;
  private readonly env: Environment;
  private readonly dotenv: Environment;
  private readonly recorder: Recorder;
  private problem?: unknown;
  /** In milliseconds since 1970. */
  private timedOutAt?: number;

  constructor(
    private readonly launch: Launch,
    private readonly environment: RunEnvironment,
    private readonly replaying: Replaying | undefined,
    private readonly scratch: string,
  ) {
    const { settings } = environment;
    this.dotenv = dotenvIn(launch.cwd);
    const isOffline = replaying && !replaying.liveOnMiss;
    const env = { ...environment.env, ...launch.env };
    this.env = { ...env, ...(isOffline && standInKeys(replaying.cassette, { ...this.dotenv, ...env })) };
    const redactor = new Redactor(settings.redaction, this.env, ...envFilesFor(launch.cwd));
    const player =
      replaying &&
      new Player(replaying.cassette, {
        redactor,
        masking: new Masking(settings.compare?.ignore, settings.compare?.ignore_patterns),
        marks: this.marks,
        liveOnMiss: replaying.liveOnMiss,
        onMiss: () => isOffline && this.timers.push(startTimer(AFTER_MISS_MS, () => this.stop.abort())),
      });
    const abandon = (problem: unknown): void => {
      this.problem ??= problem;
      this.stop.abort();
    };
    this.recorder = {
      journal: new Journal(),
      spanExports: [],
      redactor,
      player,
      rewriter: new RequestRewriter(launch.edits ?? []),
      abandon,
    };
  }

  async run(): Promise<Capture> {
    const { launch, environment, recorder, id } = this;
    const [traceFile, resultFile] = [join(this.scratch, "trace.json"), join(this.scratch, "result.json")];
    this.mark("run-id", id);
    this.mark("scratch", this.scratch);
    const env = {
      ...pythonVariables(),
      ...this.env,
      ...(await this.startServers()),
      ...proxyExemption({ ...this.dotenv, ...this.env }),
      AGENTDIFF_RUN_ID: id,
      AGENTDIFF_INPUT: launch.input ?? "",
      AGENTDIFF_TRACE_FILE: traceFile,
    };

    const start = now();
    this.watch(start);
    const command = commandOf(launch.agent, resultFile, environment.settings.capture?.python);
    const stop = AbortSignal.any([this.stop.signal, environment.interrupted]);
    const ending = await runChild(command, { cwd: launch.cwd, env, stop });
    const period = { start, end: now() };
    await this.closeServers();
    if (environment.interrupted.aborted) throw new Interruption(environment.interrupted.reason);
    if (this.problem) throw this.problem;

    // The time may run out while we read the last output of an agent that has exited.
    const timedOutAt = ending.wasStopped ? this.timedOutAt : undefined;
    const failure = timedOutAt ? `timed out after ${showDuration(timeLimitOf(launch, environment))}` : ending.failure;
    recorder.rewriter.verify(Boolean(failure));
    const { value: returned, duration = ending.exitedAt - start } = returnedBy(launch.agent, resultFile);
    return captureOf(
      { id, launch, recorder, period, traceFile, returned, duration, timedOutAt, ending: { ...ending, failure } },
      environment,
    );
  }

  async closeServers(): Promise<void> {
    for (const timer of this.timers.splice(0)) timer.stop();
    clearInterval(this.heartbeat);
    await Promise.all(this.listeners.splice(0).map((listener) => listener.close()));
  }

  /** Resolves to the variables that point the agent at them. */
  private async startServers(): Promise<Environment> {
    const replayed = this.replaying && httpUpstreamsOf(this.replaying.cassette);
    const routes = routesOf(
      { ...this.dotenv, ...this.env },
      this.environment.settings.capture?.upstreams ?? {},
      replayed,
    );
    const variables: Environment = {};
    for (const route of routes) {
      const proxy = await startProxy(route, this.recorder);
      this.listeners.push(proxy);
      this.mark(route.upstream, proxy.host);
      Object.assign(variables, redirected(route, proxy.host));
    }
    const receiver = await startReceiver(this.recorder);
    this.listeners.push(receiver);
    const origin = `http://${receiver.host}`;
    return { ...variables, ...telemetryVariables(origin), AGENTDIFF_SDK_URL: origin + SDK_PATH };
  }

  /** What we give the agent differs on every run, and gets into its requests by way of error messages and logs. */
  private mark(name: string, value: string): void {
    this.marks.set(`[agentdiff:${name}]`, value);
    this.recorder.redactor.replace(value, `[agentdiff:${name}]`);
  }

  private watch(start: number): void {
    const limit = timeLimitOf(this.launch, this.environment);
    const timeOut = (): void => {
      this.timedOutAt = now();
      this.stop.abort();
    };
    const report = (): void =>
      this.environment.onProgress?.(
        `${this.launch.name} is still running after ${showDuration(now() - start)}, with ${counted(this.recorder.journal.exchanges.length, "request")} so far`,
      );
    this.timers.push(startTimer(limit, timeOut));
    this.heartbeat = setInterval(report, HEARTBEAT_MS);
  }
}
