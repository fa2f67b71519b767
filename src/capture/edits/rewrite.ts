// Changes a model call on its way through the proxy.
import type { IncomingMessage } from "node:http";
import { objectOf } from "../../adapters/fields.js";
import { sameValue } from "../../core/canonical.js";
import { type JsonObject, stringifyJson } from "../../core/json.js";
import type { HttpRequest } from "../../core/schemas/cassette.js";
import { MODEL_IN_PATH, protocolOf } from "../protocols/model-calls.js";

/** The parts of a model call that can be rewritten. */
export interface ModelCall {
  body: JsonObject;
  /** The model's name as the URL spells it, if the URL has one. */
  modelInPath: string | undefined;
}

export function modelCallOf({ path, body }: Pick<HttpRequest, "path" | "body">): ModelCall {
  return { body: objectOf(body), modelInPath: MODEL_IN_PATH.exec(path)?.[0] };
}

/** Rewrites the request in place, and returns its new body. Embeddings and the like stay as they are. */
export function rewriteModelCall(
  request: IncomingMessage,
  bytes: Buffer,
  seen: HttpRequest,
  rewrite: (call: ModelCall) => ModelCall,
): Buffer {
  if (!protocolOf(seen)) return bytes;
  const { body, modelInPath } = rewrite(modelCallOf({ path: request.url!, body: seen.body }));
  if (modelInPath) request.url = request.url!.replace(MODEL_IN_PATH, () => modelInPath);
  if (sameValue(body, seen.body)) return bytes;
  delete request.headers["content-encoding"];
  return Buffer.from(stringifyJson(body));
}
