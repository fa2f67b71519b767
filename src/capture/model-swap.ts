// Sends an agent's model calls to another model, so that models can be compared with no change to the agent.
import type { IncomingMessage } from "node:http";
import { objectOf, textOf } from "../adapters/fields.js";
import type { RecordedRequest } from "../model/cassette.js";
import { UserError } from "../model/errors.js";
import { parseJson, stringifyJson } from "../model/json.js";
import { listed, showName } from "../model/wording.js";
import { decompressed } from "./loopback.js";
import { MODEL_IN_PATH, protocolOf } from "./protocols/model-calls.js";
import { isProvider } from "./upstreams.js";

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

  /** Rewrites the request in place, and returns its new body. Embeddings and the like keep their model. */
  apply(request: IncomingMessage, bytes: Buffer, seen: RecordedRequest): Buffer {
    const [inBody, inPath] = [textOf(objectOf(seen.body).model), MODEL_IN_PATH.exec(request.url!)?.[0]];
    const current = inPath ?? inBody;
    if (!current || !isProvider(seen.upstream) || !protocolOf(seen)) return bytes;
    this.asked.add(current);
    const { model, replaces = current } = this.swap;
    if (current !== replaces) return bytes;
    this.statuses.set(request, 0);
    request.url = request.url!.replace(MODEL_IN_PATH, encodeURIComponent(model));
    if (!inBody) return bytes;
    const body = objectOf(
      parseJson(new TextDecoder().decode(decompressed(bytes, request.headers["content-encoding"]))),
    );
    delete request.headers["content-encoding"];
    return Buffer.from(stringifyJson({ ...body, model }));
  }
}
