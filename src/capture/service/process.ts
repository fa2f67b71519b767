// Starts a service's process, waits until it is ready, and ends it.

import { setTimeout } from "node:timers/promises";
import { showDuration } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import type { Service } from "../../core/schemas/service.js";
import { fillText, type TemplateValues } from "../../core/templates.js";
import { pythonVariables } from "../drivers/python.js";
import { type Ending, type RunningChild, startChild } from "../process/child.js";
import { killIfOrphaned } from "../process/process-tree.js";
import { withTimeLimit } from "../process/timers.js";
import { isListening, send } from "./client.js";
import { urlOf } from "./request.js";

const DEFAULT_START_SECONDS = 120;
const POLL_MS = 20;
/** A server's log is read as it comes, and its spans are exported before the run that they belong to has ended. */
const PROMPT_OUTPUT: Environment = { PYTHONUNBUFFERED: "1", OTEL_BSP_SCHEDULE_DELAY: "20" };

export class ServiceProcess {
  /** This is set once the process has ended. */
  ending?: Ending;
  readonly ended: Promise<Ending>;

  private constructor(
    readonly child: RunningChild,
    private readonly stopper: AbortController,
    private readonly origin: URL,
  ) {
    // A server never ends by itself, and would keep its port.
    killIfOrphaned(child.process);
    this.ended = child.ended.then((ending) => {
      this.ending = ending;
      return ending;
    });
  }

  static async start(
    { command }: Service,
    origin: URL,
    cwd: string,
    env: Environment,
    values: TemplateValues,
  ): Promise<ServiceProcess> {
    // Turns would go to a server that is not captured, and a replay would have it call its model and its tools.
    if (await isListening(origin))
      throw new UserError(
        `Something already listens at ${origin.host}, where the service is to start. Stop it, or use {{port}} in [service] to get a free port.`,
      );
    const stopper = new AbortController();
    const line =
      typeof command === "string" ? fillText(command, values) : command.map((word) => fillText(word, values));
    const options = {
      cwd,
      env: { ...pythonVariables(), ...PROMPT_OUTPUT, ...env },
      stop: stopper.signal,
      onlyLogs: true,
    };
    return new ServiceProcess(await startChild(line, options), stopper, origin);
  }

  /** Resolves to what went wrong, as in "exited with code 1 before it was ready", or to nothing once it is ready. */
  untilReady(service: Service, values: TemplateValues, stop: AbortSignal): Promise<string | undefined> {
    const limitMs = 1000 * (service.start_timeout ?? DEFAULT_START_SECONDS);
    const url = service.ready === undefined ? undefined : urlOf("ready", service.ready, values);
    const obstacle = async (signal: AbortSignal): Promise<string | undefined> => {
      if (!url) return (await isListening(this.origin)) ? undefined : `nothing listens at ${this.origin.host}`;
      const { status } = await send({ url, method: "GET", headers: {} }, signal).catch(() => ({ status: 0 }));
      if (!status) return `nothing answers at ${url.host}`;
      // A server that asks who is calling is up.
      return status < 400 || status === 401 || status === 403
        ? undefined
        : `${url.pathname} answers with status ${status}`;
    };
    return withTimeLimit(limitMs, async (timeout) => {
      let last = "nothing answers";
      while (!this.ending && !stop.aborted && !timeout.aborted) {
        const found = await obstacle(AbortSignal.any([stop, timeout]));
        if (!found) return undefined;
        if (!timeout.aborted) last = found;
        await setTimeout(POLL_MS);
      }
      if (this.ending?.failure) return `${this.ending.failure} before it was ready`;
      if (this.ending) return "exited before it was ready. Its command must stay in the foreground";
      return `was not ready after ${showDuration(limitMs)}: ${last}. Check [service] ready, or raise start_timeout`;
    });
  }

  /** Resolves once the port is free for the next process too. A worker may hold it for a moment after its parent. */
  async stop(): Promise<Ending> {
    this.stopper.abort();
    const ending = await this.ended;
    for (let tries = 0; tries < 50 && (await isListening(this.origin)); tries++) await setTimeout(POLL_MS);
    return ending;
  }
}
