// One process of a service, with its recorder. It serves one run at a time, so that all traffic is that run's.

import { randomUUID } from "node:crypto";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Service } from "../../core/schemas/service.js";
import { fillText, type TemplateValues, templateNamesIn } from "../../core/templates.js";
import type { Launch } from "../../project/config/launch.js";
import { captureWith, openRecorder } from "../capture-run.js";
import type { Driver } from "../drivers/driver.js";
import { fixForStartFailure } from "../drivers/start-failures.js";
import { now } from "../process/timers.js";
import type { Recorder } from "../recorder.js";
import type { Capture } from "../result/capture.js";
import { finishedCassette } from "../result/finished-cassette.js";
import { stderrExcerptOf } from "../result/refusals.js";
import type { RunEnvironment } from "../run-environment.js";
import type { Placeholder, Replaying, RunRecording } from "../run-recording.js";
import { freePort } from "./client.js";
import { ServiceDriver } from "./driver.js";
import { Doubts, LateRequests, refuseLastingStream } from "./late-work.js";
import type { Pace } from "./pace.js";
import { ServiceProcess } from "./process.js";
import { startValues, urlOf } from "./request.js";
import { historiesIn, refuseSharedSession } from "./sessions.js";
import { StartUp, withNoRequests } from "./start-up.js";

export type ServiceLaunch = Launch & { agent: { service: Service } };

export interface InstanceOptions {
  environment: RunEnvironment;
  pace: Pace;
  /** An instance that replays starts on the answers of the first, and can serve any of them. */
  replays?: readonly Replaying[];
}

/** Runs `work` between a scenario's setup and teardown, which get these variables. */
export type AroundRun = (work: () => Promise<Capture>, variables: Environment) => Promise<Capture>;

export interface ServiceRun {
  capture: Capture;
  /** Resolves to true if a request came so soon before or after this replay that it may have been credited wrongly. */
  isDoubted?: Promise<boolean>;
}

export function hasFreePort({ url }: Service): boolean {
  return templateNamesIn(url).includes("port");
}

export class ServiceInstance {
  /** This is the capture of its start. If that has a miss, the service has changed, and can serve no replay. */
  start!: Capture;
  private server?: ServiceProcess;
  private isSpoiled = false;
  private startUp?: StartUp;
  /** This recording takes whatever the service asks for between runs. */
  private idle?: RunRecording;
  private current?: RunRecording;
  private lastHistories: Json[][] = [];
  private readonly doubts: Doubts;
  private readonly late = new LateRequests();
  private readonly placeholders: Placeholder[];

  private constructor(
    private readonly recorder: Recorder,
    private readonly origin: URL,
    private readonly values: TemplateValues,
    private readonly options: InstanceOptions,
  ) {
    this.doubts = new Doubts(options.pace.settleMs, () => Boolean((this.idle ?? this.current)?.player?.miss));
    this.placeholders = [["service", origin.host]];
  }

  static async open(launch: ServiceLaunch, options: InstanceOptions): Promise<ServiceInstance> {
    const [{ service }, { environment, replays }] = [launch.agent, options];
    const given = { ...dotenvIn(launch.cwd), ...environment.env, ...launch.env };
    const port = JSON.stringify(service).search(/\{\{\s*port\s*\}\}/) === -1 ? undefined : await freePort();
    const own = Object.entries(service.env ?? {}).map(([name, value]) => [
      name,
      fillText(String(value), startValues(port, given)),
    ]);
    const env: Environment = { ...Object.fromEntries(own), ...launch.env };
    const values = startValues(port, { ...given, ...env });
    const origin = urlOf("url", service.url.split("/", 3).join("/"), values);
    const startUp = replays && {
      ...replays[0]!,
      cassette: replays[0]!.cassette.start_up ?? withNoRequests(replays[0]!.cassette),
    };
    const recorder = await openRecorder({ ...launch, env }, environment, replays && [startUp!, ...replays]);
    const instance = new ServiceInstance(recorder, origin, values, options);
    try {
      await instance.begin(launch, startUp);
    } catch (error) {
      await instance.stop();
      throw error;
    }
    return instance;
  }

  get canServe(): boolean {
    return !this.isSpoiled && !this.server?.ending;
  }

  canReplay(replaying: Replaying): boolean {
    return this.recorder.canReplay(replaying);
  }

  /** With `isAlone`, a replay begins only once the service is quiet, and ends only once it is quiet again. */
  async run(
    launch: ServiceLaunch,
    replaying: Replaying | undefined,
    around?: AroundRun,
    isAlone = false,
  ): Promise<ServiceRun> {
    const { environment, pace } = this.options;
    if (isAlone) await pace.untilQuiet(this.idle!, () => pace.settleMs, environment.interrupted);
    const session = randomUUID();
    const { service } = launch.agent;
    const options = { service, server: this.server!, values: this.values, session, pace, warn: environment.warn };
    // Hooks may call the service, so a replay cannot run on into its teardown.
    const driver = new ServiceDriver({ ...options, settles: isAlone || around !== undefined });
    const followsOthers = this.doubts.areOpen;
    const work = async (): Promise<Capture> => {
      await this.endIdle(around !== undefined);
      const placeholders: Placeholder[] = [...this.placeholders, ["session", session]];
      const watching: Driver = {
        run: (task) => {
          this.current = task.recording;
          return driver.run(task);
        },
      };
      try {
        return await captureWith(this.recorder, watching, { ...launch, printsAnswer: true }, environment, {
          replaying,
          placeholders,
          onEnd: () => this.beginIdle(around !== undefined),
        });
      } finally {
        this.isSpoiled ||= driver.mayStillWork;
      }
    };
    const capture = around
      ? await this.withHooksLive(() =>
          around(work, { AGENTDIFF_SESSION: session, AGENTDIFF_SERVICE_URL: this.origin.origin }),
        )
      : await work();
    const { player } = capture;
    if (player)
      return { capture, isDoubted: isAlone || player.mayGoLive ? undefined : this.doubts.about(player, followsOthers) };
    this.late.refuseInRun(this.current!, session);
    const earlier = this.lastHistories;
    this.lastHistories = historiesIn(this.current!.journal);
    refuseSharedSession(this.lastHistories, earlier);
    return { capture: { ...capture, cassette: this.startUp!.addTo(capture.cassette) } };
  }

  async stop(): Promise<void> {
    this.isSpoiled = true;
    if (!this.options.environment.interrupted.aborted) await this.doubts.untilClosed();
    await this.server?.stop();
    await this.recorder.close();
  }

  private async begin(launch: ServiceLaunch, replaying: Replaying | undefined): Promise<void> {
    const [{ service }, { environment, pace }] = [launch.agent, this.options];
    const starter: Driver = {
      run: async ({ recording, stop }) => {
        this.server = await ServiceProcess.start(service, this.origin, launch.cwd, this.recorder.agentEnv, this.values);
        const failure = await this.server.untilReady(service, this.values, stop);
        // A service may say that it is ready while it still loads.
        const expected = recording.player?.neverMade().length ?? 0;
        if (!failure && expected) await pace.untilReplayed(recording, recording.player!.used.length + expected, stop);
        if (!failure && !recording.player) await pace.untilQuiet(recording, () => pace.settleMs, stop);
        if (!failure) refuseLastingStream(recording);
        const stderr = failure ? (await this.server.stop()).stderr : "";
        const ending = { failure, wasStopped: false, exitedAt: now(), stdout: "", isPrinting: false, stderr };
        return { ending, readReturned: () => ({}) };
      },
    };
    const { agent, cwd, root, workingTree, env } = launch;
    const bare = {
      name: "The start of the service",
      agent,
      cwd,
      root,
      workingTree,
      env,
      timeout: Number.POSITIVE_INFINITY,
    };
    const options = { replaying, placeholders: this.placeholders, onEnd: () => this.beginIdle(false) };
    this.start = await captureWith(this.recorder, starter, bare, environment, options);
    const { failure, stderr, player } = this.start;
    if (player?.miss && !player.isLive) return;
    if (failure) {
      const excerpt = stderrExcerptOf(stderr, "Its last output:");
      throw new UserError(
        `The service ${failure}.`,
        [...excerpt, fixForStartFailure(stderr.trim().split(/\r?\n/).slice(-12)) ?? []].flat(),
      );
    }
    this.startUp = new StartUp(finishedCassette(this.start, [], environment.settings), environment.warn);
  }

  /** Setup and teardown are never replayed, and neither is what they have the service do. */
  private async withHooksLive(work: () => Promise<Capture>): Promise<Capture> {
    await this.endIdle(false);
    this.beginIdle(true);
    try {
      return await work();
    } finally {
      await this.endIdle(true);
      this.beginIdle(false);
    }
  }

  private beginIdle(isForHooks: boolean): void {
    const [replay] = isForHooks ? [] : (this.options.replays ?? []);
    this.idle = this.recorder.beginRun({
      replaying: replay && { ...replay, cassette: withNoRequests(replay.cassette) },
    });
  }

  private async endIdle(wasForHooks: boolean): Promise<void> {
    const { idle } = this;
    await this.recorder.endRun();
    this.idle = undefined;
    if (idle?.player?.miss) this.doubts.raise();
    if (!idle || idle.player || wasForHooks) return;
    try {
      this.late.refuseBetweenRuns(idle);
    } catch (error) {
      this.isSpoiled = true;
      throw error;
    }
  }
}
