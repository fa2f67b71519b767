// Keeps the services of one command running from run to run, and decides when one must start afresh.

import pLimit, { type LimitFunction } from "p-limit";
import { ensure } from "../../core/collections.js";
import { digestOf } from "../../core/digest.js";
import { UserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { needsOf } from "../recorder.js";
import type { Capture } from "../result/capture.js";
import type { RunEnvironment } from "../run-environment.js";
import type { Replaying } from "../run-recording.js";
import { type RunOptions, ServiceInstance, type ServiceRun } from "./instance.js";
import { MissedWrites } from "./late-work.js";
import { Pace } from "./pace.js";
import { hasFreePort, type ServiceLaunch } from "./start.js";

interface Started {
  /** Runs with one key can share an instance. */
  key: string;
  cwd: string;
  /** This is unset if the instance got a free port. */
  fixedPort: string | undefined;
  instance: ServiceInstance;
}

export class Services {
  readonly missedWrites = new MissedWrites();
  private idle: Started[] = [];
  /** Runs on one fixed port take turns, since only one process can listen there. */
  private readonly ports = new Map<string, LimitFunction>();
  private readonly paces = new Map<string, Pace>();
  /** A start that has failed, or missed its recording, would do so again. */
  private readonly failedStarts = new Map<string, UserError | Capture>();
  /** This holds one replay for each set of needs. */
  private readonly expected = new Map<string, Replaying>();

  /** `onStart` is given the capture of each live start, which may have called a model. */
  constructor(
    private readonly environment: RunEnvironment,
    private readonly onStart: (start: Capture) => void,
  ) {}

  /** A process reads its variables once. If all replays are announced before the first, one process serves them all. */
  announce(replaying: Replaying): void {
    this.expected.set(needsOf(replaying.cassette).join(), replaying);
  }

  run(launch: ServiceLaunch, options: RunOptions): Promise<ServiceRun> {
    const [{ service }, { replaying }] = [launch.agent, options];
    const fixedPort = hasFreePort(service) ? undefined : service.url.split("/")[2]!.replace(/^.*:/, "");
    const work = async (): Promise<ServiceRun> => {
      const started = await this.take({ key: keyOf(launch, replaying), cwd: launch.cwd, fixedPort }, launch, replaying);
      if (!("instance" in started)) return { capture: started };
      try {
        return await started.instance.run(launch, options);
      } finally {
        if (started.instance.canServe) this.idle.push(started);
        else await started.instance.stop();
      }
    };
    return fixedPort === undefined ? work() : ensure(this.ports, fixedPort, () => pLimit(1))(work);
  }

  stop(): Promise<void> {
    return this.stopIdle(() => true);
  }

  /** Resolves to an instance, or to the capture of a start that missed its recording. */
  private async take(
    wanted: Omit<Started, "instance">,
    launch: ServiceLaunch,
    replaying?: Replaying,
  ): Promise<Started | Capture> {
    const { key, cwd, fixedPort } = wanted;
    const failed = this.failedStarts.get(key);
    if (failed instanceof UserError) throw new UserError(failed.message);
    if (failed) return failed;
    const fits = ({ key: other, instance }: Started): boolean =>
      other === key && instance.canServe && (!replaying || instance.canReplay(replaying));
    const found = this.idle.findIndex(fits);
    if (found !== -1) return this.idle.splice(found, 1)[0]!;

    // Two processes in one folder may fight over a database file.
    await this.stopIdle((other) => other.cwd === cwd || (fixedPort !== undefined && other.fixedPort === fixedPort));
    const { command, settle } = launch.agent.service;
    const pace = ensure(this.paces, digestOf([command, settle ?? null, cwd]), () => new Pace(settle));
    const others = [...this.expected.values()].filter(({ liveOnMiss }) => liveOnMiss === replaying?.liveOnMiss);
    const { environment, missedWrites } = this;
    const options = { environment, pace, missedWrites, replays: replaying && [replaying, ...others] };
    const instance = await ServiceInstance.open(launch, options).catch((error) => {
      if (error instanceof UserError) this.failedStarts.set(key, error);
      throw error;
    });
    const { start } = instance;
    if (!replaying) this.onStart(start);
    if (!start.player?.miss || start.player.isLive) return { ...wanted, instance };
    await instance.stop();
    this.failedStarts.set(key, { ...start, isStart: true });
    return { ...start, isStart: true };
  }

  private async stopIdle(isChosen: (started: Started) => boolean): Promise<void> {
    const chosen = this.idle.filter(isChosen);
    this.idle = this.idle.filter((started) => !chosen.includes(started));
    await Promise.all(chosen.map(({ instance }) => instance.stop()));
  }
}

/** A process that has replayed holds stand-ins and recorded answers in its caches, so it never serves a live run. */
function keyOf({ agent: { service }, cwd, env = {} }: ServiceLaunch, replaying: Replaying | undefined): string {
  const startUp = replaying?.cassette.start_up?.exchanges ?? [];
  const mode = replaying ? [replaying.liveOnMiss, startUp as unknown as Json] : null;
  const variables = JSON.stringify([service.env, env]);
  return digestOf([service.command, service.url.split("/")[2]!, variables, cwd, mode]);
}
