// A server that `setup` leaves running is outside the recording: a replay answers the requests to it, or lets them
// through. That is right for a database or a mock. If it calls a model, it is a part of the agent, and a replay would
// hide a change to it, or pay for its calls unseen.

import { openRecorder } from "../../capture/capture-run.js";
import { isModelCall } from "../../capture/protocols/other-calls.js";
import type { Recorder } from "../../capture/recorder.js";
import type { Capture } from "../../capture/result/capture.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import { isListening } from "../../capture/service/client.js";
import { startOf } from "../../capture/steps/merge.js";
import { addressOf, isLoopback } from "../../capture/transports/http/hosts.js";
import { httpTransport } from "../../capture/transports/http/proxy.js";
import { ensure } from "../../core/collections.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Scenario } from "../../project/config/project.js";

/** Passes on the HTTP requests of whatever `setup` starts, and watches them for model calls. */
export class SetupServers {
  /** The setup command gets the variables in `env`. */
  private constructor(
    private readonly recorder: Recorder,
    readonly env: Environment,
  ) {
    recorder.beginRun();
  }

  static async open({ root, env }: Scenario, environment: RunEnvironment): Promise<SetupServers> {
    const recorder = await openRecorder({ cwd: root, env }, environment, undefined, [httpTransport]);
    const { agentEnv } = recorder;
    // Setup may read such a variable to learn where its mock is to listen.
    for (const [name, value = ""] of Object.entries({ ...dotenvIn(root), ...environment.env, ...env }))
      if (name in agentEnv && agentEnv[name] !== value && (await isVacant(value))) agentEnv[name] = value;
    return new SetupServers(recorder, agentEnv);
  }

  /** Makes the run, and throws if a server called a model meanwhile. In an offline replay, the call does not go out. */
  async watchDuring(work: () => Promise<Capture>, isOffline: boolean): Promise<Capture> {
    const refusal = new UserError("A server that setup started calls a model, and no recording sees what it does.", [
      "If it is the agent, let [service] start it. If it is one of the agent's tools, start it in the scenario's command.",
    ]);
    await this.recorder.endRun();
    const recording = this.recorder.beginRun();
    if (isOffline) recording.modelRefusal = refusal;
    const capture = await work().finally(async () => {
      await this.recorder.endRun();
      this.recorder.beginRun();
    });
    // A gateway calls a model only to answer a model call of the agent's, which is recorded.
    const isRelayed = (start: number): boolean =>
      capture.trace.steps.some(
        (step) =>
          step.step_type === "llm_call" && startOf(step)! <= start && start <= startOf(step)! + 1 + step.latency_ms!,
      );
    const calls = recording.journal.exchanges.filter(({ request }) => isModelCall(request));
    if (recording.problem === refusal || !calls.every(({ start }) => isRelayed(start))) throw refusal;
    return capture;
  }

  close(): Promise<void> {
    return this.recorder.close();
  }
}

/** Tells whether a text is the URL of a port on this machine at which nothing listens. */
async function isVacant(text: string): Promise<boolean> {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && isLoopback(addressOf(url).host) && !(await isListening(url));
}

/** A setup may start its server only once, for all runs. So a proxy stays open, and later runs take it again. */
export class SetupProxies {
  private readonly idle = new Map<string, SetupServers[]>();

  constructor(private readonly environment: RunEnvironment) {}

  async lend<T>(scenario: Scenario, work: (servers: SetupServers) => Promise<T>): Promise<T> {
    const idle = ensure(this.idle, JSON.stringify([scenario.root, scenario.env]), (): SetupServers[] => []);
    const servers = idle.shift() ?? (await SetupServers.open(scenario, this.environment));
    return work(servers).finally(() => idle.push(servers));
  }

  async close(): Promise<void> {
    await Promise.all([...this.idle.values()].flatMap((idle) => idle.splice(0).map((servers) => servers.close())));
  }
}
