// Starts a service under a recorder. What it asks for until it is ready is captured as if that were a run.

import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Service } from "../../core/schemas/service.js";
import { fillText, type TemplateValues, templateNamesIn } from "../../core/templates.js";
import type { Launch } from "../../project/config/launch.js";
import type { Driver, Outcome, Task } from "../drivers/driver.js";
import { fixForStartFailure } from "../drivers/start-failures.js";
import { now } from "../process/timers.js";
import type { Capture } from "../result/capture.js";
import { stderrExcerptOf } from "../result/refusals.js";
import { freePort } from "./client.js";
import { refuseLastingStream } from "./late-work.js";
import type { Pace } from "./pace.js";
import { ServiceProcess } from "./process.js";
import { startValues, urlOf } from "./request.js";

export type ServiceLaunch = Launch & { agent: { service: Service } };

/** Says where one process of a service listens, and what it is told. */
export interface Site {
  origin: URL;
  /** These are the variables that the config gives it. */
  env: Environment;
  values: TemplateValues;
}

/** `inherited` are agentdiff's own variables. */
export async function siteFor(launch: ServiceLaunch, inherited: Environment): Promise<Site> {
  const { service } = launch.agent;
  const given = { ...dotenvIn(launch.cwd), ...inherited, ...launch.env };
  const port = /\{\{\s*port\s*\}\}/.test(JSON.stringify(service)) ? await freePort() : undefined;
  const own = Object.entries(service.env ?? {}).map(([name, value]) => [
    name,
    fillText(String(value), startValues(port, given)),
  ]);
  const env: Environment = { ...Object.fromEntries(own), ...launch.env };
  const values = startValues(port, { ...given, ...env });
  return { origin: urlOf("url", service.url.split("/", 3).join("/"), values), env, values };
}

export function hasFreePort({ url }: Service): boolean {
  return templateNamesIn(url).includes("port");
}

/** The start has no task, and `start_timeout` is its only time limit. */
export function launchOfStart({ agent, cwd, root, workingTree, env }: ServiceLaunch): Launch {
  return { name: "The start of the service", agent, cwd, root, workingTree, env, timeout: Number.POSITIVE_INFINITY };
}

export class StartDriver implements Driver {
  /** This is set once the process exists, whether or not it gets ready. */
  server?: ServiceProcess;

  constructor(
    private readonly launch: ServiceLaunch,
    private readonly site: Site,
    private readonly agentEnv: Environment,
    private readonly pace: Pace,
  ) {}

  async run(task: Task): Promise<Outcome> {
    const [{ agent, cwd }, { origin, values }] = [this.launch, this.site];
    this.server = await ServiceProcess.start(agent.service, origin, cwd, this.agentEnv, values);
    const failure = await this.server.untilReady(agent.service, values, task.stop);
    if (!failure) await this.untilLoaded(task);
    const stderr = failure ? (await this.server.stop()).stderr : "";
    const ending = { failure, wasStopped: false, exitedAt: now(), stdout: "", isPrinting: false, stderr };
    return { ending, readReturned: () => ({}) };
  }

  /** A service may say that it is ready while it still loads. */
  private async untilLoaded({ recording, stop }: Task): Promise<void> {
    const { player } = recording;
    if (player) await this.pace.untilReplayed(recording, player.used.length + player.neverMade().length, stop);
    else await this.pace.untilSettled(recording, stop);
    refuseLastingStream(recording);
  }
}

export function refuseFailedStart({ failure, stderr }: Capture): void {
  if (!failure) return;
  const fix = fixForStartFailure(stderr.trim().split(/\r?\n/).slice(-12));
  throw new UserError(`The service ${failure}.`, [
    ...stderrExcerptOf(stderr, "Its last output:"),
    ...(fix ? [fix] : []),
  ]);
}
