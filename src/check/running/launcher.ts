// Makes one run of a scenario, between its hooks: in a process of its own, or on a service that is kept running.

import type { LimitFunction } from "p-limit";
import { captureRun } from "../../capture/capture-run.js";
import type { Capture } from "../../capture/result/capture.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import type { Replaying } from "../../capture/run-recording.js";
import type { AroundRun, ServiceRun } from "../../capture/service/instance.js";
import { Services } from "../../capture/service/services.js";
import type { ServiceLaunch } from "../../capture/service/start.js";
import { Interruption } from "../../core/errors.js";
import type { Scenario } from "../../project/config/project.js";
import { withHooks } from "./hooks.js";
import { SetupProxies } from "./setup-servers.js";

export class Launcher {
  private readonly services: Services;
  private readonly proxies: SetupProxies;
  private openReplays = 0;

  /** `onServiceStart` is given the capture of each live start of a service, which may have called a model. */
  constructor(
    private readonly environment: RunEnvironment,
    onServiceStart: (start: Capture) => void,
  ) {
    this.services = new Services(environment, onServiceStart);
    this.proxies = new SetupProxies(environment);
  }

  async live(scenario: Scenario): Promise<Capture> {
    return (await this.run(scenario)).capture;
  }

  /** A replay of a service gives up its place in `limit` while it waits to be sure that no late request was its own. */
  async replay<T>(
    scenario: Scenario,
    replaying: Replaying,
    limit: LimitFunction,
    conclude: (capture: Capture) => Promise<T>,
  ): Promise<T> {
    if (isOfService(scenario)) this.services.announce(replaying);
    const { missedWrites } = this.services;
    const attempt = (isAlone: boolean): Promise<Pick<ServiceRun, "isDoubted"> & { result: T; hasMiss: boolean }> =>
      limit(async () => {
        const { capture, isDoubted } = await this.run(scenario, replaying, isAlone);
        return { result: await conclude(capture), isDoubted, hasMiss: capture.player?.miss !== undefined };
      });
    this.openReplays++;
    try {
      const first = await attempt(false);
      const { result, hasMiss } = (await first.isDoubted) ? await attempt(true) : first;
      if (hasMiss && isOfService(scenario)) missedWrites.explain();
      // Until the last replay has ended, one that is made again may still turn out to own a missed write.
      if (this.openReplays === 1) missedWrites.refuseUnexplained();
      return result;
    } finally {
      this.openReplays--;
    }
  }

  async stop(): Promise<void> {
    await this.services.stop();
    await this.proxies.close();
  }

  private async run(scenario: Scenario, replaying?: Replaying, isAlone = false): Promise<ServiceRun> {
    const { environment, services } = this;
    if (environment.interrupted.aborted) throw new Interruption(environment.interrupted.reason);
    const around: AroundRun = (work, variables) => {
      const options = { variables, isOffline: replaying?.liveOnMiss === false };
      if (!scenario.settings.setup) return withHooks(scenario, environment, work, options);
      return this.proxies.lend(scenario, (servers) => withHooks(scenario, environment, work, { ...options, servers }));
    };
    if (!isOfService(scenario))
      return { capture: await around(() => captureRun(scenario, environment, replaying), {}) };
    const hasHooks = scenario.settings.setup ?? scenario.settings.teardown;
    return services.run(scenario, { replaying, around: hasHooks ? around : undefined, isAlone });
  }
}

function isOfService(scenario: Scenario): scenario is Scenario & ServiceLaunch {
  return "service" in scenario.agent;
}
