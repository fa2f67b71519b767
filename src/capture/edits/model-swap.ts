// Sends an agent's model calls to another model, so that models can be compared with no change to the agent.
import type { IncomingMessage } from "node:http";
import { textOf } from "../../adapters/fields.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { isProvider } from "../transports/http/upstreams.js";
import type { ModelCall } from "./rewrite.js";

export interface Swap {
  model: string;
  /** Only calls of this model are swapped. By default all are. */
  replaces?: string;
}

/** For one run. */
export class ModelSwap {
  private readonly asked = new Set<string>();

  /** What each swapped call was answered with. */
  private readonly statuses = new Map<IncomingMessage, number>();

  constructor(private readonly swap: Swap) {}

  hear(request: IncomingMessage, status: number): void {
    if (this.statuses.has(request)) this.statuses.set(request, status);
  }

  /** A misspelt model would otherwise rank as one that fails every task. */
  refuseIfRejected(): void {
    const statuses = [...this.statuses.values()];
    if (statuses.length && statuses.every((status) => [400, 404, 422].includes(status)))
      throw new UserError(
        `Every call of ${showName(this.swap.model)} got HTTP ${statuses[0]}. Check its name, and that it takes the agent's parameters.`,
      );
  }

  /** Otherwise every model would get the figures of the agent's own. */
  refuseIfIdle(): void {
    const { replaces } = this.swap;
    if (!this.asked.size)
      throw new UserError(
        "No model call came through the proxy, so none was swapped. Let the client take its base URL from the environment.",
      );
    if (replaces !== undefined && !this.asked.has(replaces))
      throw new UserError(
        `The agent did not call ${showName(replaces)}, but ${listed([...this.asked].map(showName))}. Check --replace.`,
      );
  }

  apply(call: ModelCall, request: IncomingMessage, upstream: string): ModelCall {
    const { body, modelInPath } = call;
    const inBody = textOf(body.model);
    const current = modelInPath ?? inBody;
    if (!current || !isProvider(upstream)) return call;
    this.asked.add(current);
    const { model, replaces = current } = this.swap;
    if (current !== replaces) return call;
    this.statuses.set(request, 0);
    return { body: inBody ? { ...body, model } : body, modelInPath: modelInPath && encodeURIComponent(model) };
  }
}
