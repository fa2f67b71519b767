// One process of a service, with its recorder. It serves one run at a time, so that all traffic is that run's.

import { randomUUID } from "node:crypto";
import type { Environment } from "../../core/environment.js";
import { captureWith, openRecorder } from "../capture-run.js";
import { now } from "../process/timers.js";
import type { Recorder } from "../recorder.js";
import type { Capture } from "../result/capture.js";
import { finishedCassette } from "../result/finished-cassette.js";
import type { RunEnvironment } from "../run-environment.js";
import type { Placeholder, Replaying, RunRecording } from "../run-recording.js";
import { ServiceDriver } from "./driver.js";
import { Doubts, LateRequests, type MissedWrites } from "./late-work.js";
import type { Pace } from "./pace.js";
import { Sessions } from "./sessions.js";
import { launchOfStart, refuseFailedStart, type ServiceLaunch, type Site, StartDriver, siteFor } from "./start.js";
import { StartUp, withNoRequests } from "./start-up.js";

export interface InstanceOptions {
  environment: RunEnvironment;
  pace: Pace;
  missedWrites: MissedWrites;
  /** An instance that replays starts on the answers of the first, and can serve any of them. */
  replays?: readonly Replaying[];
}

/** Runs `work` between a scenario's setup and teardown, which get these variables. */
export type AroundRun = (work: () => Promise<Capture>, variables: Environment) => Promise<Capture>;

export interface RunOptions {
  replaying?: Replaying;
  around?: AroundRun;
  /** If this is set, a replay begins only once the service is quiet, and ends only once it is quiet again. */
  isAlone?: boolean;
}

export interface ServiceRun {
  capture: Capture;
  /** Resolves to true if a request came so soon before or after this replay that it may have been credited wrongly. */
  isDoubted?: Promise<boolean>;
}

export class ServiceInstance {
  /** This is the capture of its start. If that has a miss, the service has changed, and can serve no replay. */
  start!: Capture;
  private startUp?: StartUp;
  private isSpoiled = false;
  /** This recording takes whatever the service asks for between runs. */
  private idle?: RunRecording;
  /** This is the driver of the run under way. */
  private driver?: ServiceDriver;
  /** This is when its first live run began. */
  private liveSince?: number;
  private readonly doubts: Doubts;
  private readonly sessions: Sessions;
  private readonly late = new LateRequests();
  private readonly ownAddress: Placeholder;

  private constructor(
    private readonly recorder: Recorder,
    private readonly starter: StartDriver,
    private readonly site: Site,
    private readonly options: InstanceOptions,
  ) {
    const hasMiss = (): boolean => [this.idle, this.driver?.recording].some((recording) => recording?.player?.miss);
    this.doubts = new Doubts(options.pace.settleMs, hasMiss);
    this.sessions = new Sessions(options.environment.warn);
    this.ownAddress = ["service", site.origin.host];
  }

  static async open(launch: ServiceLaunch, options: InstanceOptions): Promise<ServiceInstance> {
    const { environment, pace, replays = [] } = options;
    const [first] = replays;
    const replaying = first && { ...first, cassette: first.cassette.start_up ?? withNoRequests(first.cassette) };
    const site = await siteFor(launch, environment.env);
    const recorder = await openRecorder(
      { ...launch, env: site.env },
      environment,
      replaying && [replaying, ...replays],
    );
    const starter = new StartDriver(launch, site, recorder.agentEnv, pace);
    const instance = new ServiceInstance(recorder, starter, site, options);
    try {
      await instance.captureStart(launch, replaying);
    } catch (error) {
      await instance.stop();
      throw error;
    }
    return instance;
  }

  get canServe(): boolean {
    return !this.isSpoiled && !this.starter.server?.ending;
  }

  canReplay(replaying: Replaying): boolean {
    return this.recorder.canReplay(replaying);
  }

  async run(launch: ServiceLaunch, options: RunOptions): Promise<ServiceRun> {
    const isAlone = options.isAlone || options.around !== undefined;
    // Hooks let the service's requests go out, so they must wait for the late work of earlier replays.
    if (options.around) await this.doubts.untilClosed();
    const followsOthers = this.doubts.areOpen;
    const capture = await this.runOnce(launch, options);
    const { player } = capture;
    if (!player) return { capture: { ...capture, cassette: this.startUp!.addTo(capture.cassette) } };
    if (isAlone || player.mayGoLive) return { capture };
    const { missedWrites } = this.options;
    if (!player.miss)
      return { capture, isDoubted: this.doubts.aboutLatest().finally(() => missedWrites.note(this.idle?.player)) };
    missedWrites.note(player);
    if (!followsOthers) return { capture };
    if (this.canServe)
      return { capture: await this.doubts.inquire(player, () => this.runOnce(launch, { ...options, isAlone: true })) };
    this.doubts.raise();
    return { capture, isDoubted: Promise.resolve(true) };
  }

  async stop(): Promise<void> {
    this.isSpoiled = true;
    if (!this.options.environment.interrupted.aborted) await this.doubts.untilClosed();
    await this.starter.server?.stop();
    await this.recorder.close();
  }

  private async captureStart(launch: ServiceLaunch, replaying: Replaying | undefined): Promise<void> {
    const { environment } = this.options;
    const options = { replaying, placeholders: [this.ownAddress], onEnd: () => this.beginIdle() };
    this.start = await captureWith(this.recorder, this.starter, launchOfStart(launch), environment, options);
    if (this.start.player?.miss && !this.start.player.isLive) return;
    refuseFailedStart(this.start);
    this.startUp = new StartUp(finishedCassette(this.start, [], environment.settings), environment.warn);
  }

  private async runOnce(launch: ServiceLaunch, { replaying, around, isAlone = false }: RunOptions): Promise<Capture> {
    const { environment, pace } = this.options;
    const session = randomUUID();
    const driver = new ServiceDriver({
      service: launch.agent.service,
      server: this.starter.server!,
      values: this.site.values,
      session,
      sessions: this.sessions,
      pace,
      // Hooks may call the service, so a replay cannot run on into its teardown.
      settles: isAlone || around !== undefined,
      warn: environment.warn,
    });
    const captureUntil = (onEnd: () => void): Promise<Capture> =>
      captureWith(this.recorder, driver, { ...launch, printsAnswer: true }, environment, {
        replaying,
        placeholders: [this.ownAddress, ["session", session]],
        onEnd,
      });

    if (isAlone) await pace.untilSettled(this.idle!, environment.interrupted);
    await this.endIdle();
    this.driver = driver;
    const start = now();
    try {
      const capture = await (around
        ? this.betweenHooks(around, session, captureUntil)
        : captureUntil(() => this.beginIdle()));
      if (!replaying) await this.refuseLateWork(driver.recording!, session, start);
      return capture;
    } finally {
      this.driver = undefined;
      this.isSpoiled ||= driver.mayStillWork;
    }
  }

  /** If a new kind of write is late work of an earlier run, the same work of this run is still to come. */
  private async refuseLateWork(recording: RunRecording, session: string, start: number): Promise<void> {
    const { environment, pace } = this.options;
    const isFirst = this.liveSince === undefined;
    this.liveSince ??= start;
    this.late.refuseInRun(recording, session);
    if (!this.late.noteNewWrites(recording, session) || isFirst) return;
    await pace.watch(now() - this.liveSince, environment.interrupted);
    await this.endIdle();
    this.beginIdle();
  }

  /** Setup and teardown are never replayed, and neither is what they have the service do. */
  private async betweenHooks(
    around: AroundRun,
    session: string,
    captureUntil: (onEnd: () => void) => Promise<Capture>,
  ): Promise<Capture> {
    const { recorder } = this;
    const work = async (): Promise<Capture> => {
      await recorder.endRun();
      return captureUntil(() => recorder.beginRun());
    };
    recorder.beginRun();
    try {
      return await around(work, { AGENTDIFF_SESSION: session, AGENTDIFF_SERVICE_URL: this.site.origin.origin });
    } finally {
      await recorder.endRun();
      this.beginIdle();
    }
  }

  private beginIdle(): void {
    const [replay] = this.options.replays ?? [];
    const replaying = replay && { ...replay, cassette: withNoRequests(replay.cassette) };
    this.idle = this.recorder.beginRun({ replaying });
  }

  private async endIdle(): Promise<void> {
    const { idle } = this;
    await this.recorder.endRun();
    this.idle = undefined;
    if (idle?.player?.miss) this.doubts.raise();
    this.options.missedWrites.note(idle?.player);
    const error = idle && !idle.player ? this.late.errorBetweenRuns(idle) : undefined;
    if (!error) return;
    this.isSpoiled = true;
    throw error;
  }
}
