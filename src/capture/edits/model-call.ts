import { objectOf, textOf } from "../../adapters/fields.js";
import type { JsonObject } from "../../core/json.js";
import type { HttpRequest } from "../../core/schemas/cassette.js";
import { decoded, MODEL_IN_PATH } from "../protocols/model-calls.js";

/** A model call as an edit sees it. An edit may change the body and the model in the path. */
export interface ModelCall {
  upstream: string;
  body: JsonObject;
  /** Some providers name the model in the URL. It is spelled here as it is there. */
  modelInPath: string | undefined;
}

export function modelCallOf({ upstream, path, body }: HttpRequest): ModelCall {
  return { upstream, body: objectOf(body), modelInPath: MODEL_IN_PATH.exec(path)?.[0] };
}

export function modelOf({ body, modelInPath }: ModelCall): string | undefined {
  return modelInPath ? decoded(modelInPath) : textOf(body.model);
}
