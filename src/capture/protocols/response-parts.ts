// Finds the JSON objects in a model's response, however it is framed, and says whether they report a failure.
import { listOf, objectOf, textOf } from "../../adapters/fields.js";
import { clip } from "../../core/display.js";
import { isObject, type Json, type JsonObject, parseJsonText } from "../../core/json.js";
import { type HttpResponse, isStream, type Stream, type StreamEvent } from "../../core/schemas/cassette.js";
import { CHUNK, FAILURE, parseAwsStream } from "../exchanges/aws-streams.js";
import { eventValue } from "../exchanges/rewrite-body.js";
import type { Protocol } from "./protocol.js";

export interface ResponseParts {
  parts: JsonObject[];
  /** This is the response that the parts add up to. */
  whole: JsonObject;
}

export function partsOf({ body }: HttpResponse, protocol?: Protocol): ResponseParts {
  // A cassette in format 1.0.0 holds Bedrock's stream as bytes.
  const content = Buffer.isBuffer(body) ? parseAwsStream(body).stream : body;
  // A plain body may hold several objects, since Gemini streams a JSON list by default.
  const values = isStream(content)
    ? content.events.map((event) => eventObject(event, content.framing))
    : [parseJsonText(content)].flat();
  const parts = values.filter(isObject);
  return { parts, whole: parts.length === 1 && !isStream(content) ? parts[0]! : (protocol?.assemble(parts) ?? {}) };
}

/** AWS names an event only in its header, so its data is put under that name, as its SDKs do. */
export function eventObject(event: StreamEvent, framing: Stream["framing"]): Json | undefined {
  const [value, name = CHUNK] = [eventValue(event), event.event];
  if (framing !== "aws" || name === CHUNK) return value;
  const failure = FAILURE.exec(name)?.[2];
  if (failure === undefined) return { [name]: value ?? null };
  return { error: `${failure}: ${messageOf(objectOf(value)) ?? event.data}` };
}

/**
 * Says why a model call failed, if it did. The status is not enough, since a stream has sent 200 by the time it fails,
 * and a gateway may send 200 to keep the connection open.
 */
export function failureOf(response: HttpResponse, { parts, whole }: ResponseParts): string | undefined {
  const { status, body, cut, unfinished } = response;
  const named = isStream(body) ? body.events.find(({ event }) => event === "error") : undefined;
  const failed = [...parts, whole].map(failedPartOf).find(Boolean) ?? (named && { message: named.data });
  const message = messageOf(failed ?? whole);
  if (status >= 300) return `HTTP ${status}${message ? `: ${clip(message, 300)}` : ""}`;
  if (failed) return clip(message ?? "The provider sent an error.", 300);
  return cut || unfinished ? "The answer broke off." : status ? undefined : "The agent hung up before the answer.";
}

/**
 * An `error` field is not enough: OpenAI's failed responses, and a gateway's choices that end in an error, may lack it.
 */
function failedPartOf(part: JsonObject): JsonObject | undefined {
  if (part.error || part.type === "error" || part.status === "failed") return part;
  const outputs = listOf(part.steps).filter((step) => objectOf(step).type === "model_output");
  return [...listOf(part.choices), ...outputs]
    .map(objectOf)
    .find(({ error, finish_reason }) => error || finish_reason === "error");
}

function messageOf({ error, errors, message, Message }: JsonObject): string | undefined {
  return textOf(error) ?? textOf(objectOf(error ?? listOf(errors)[0]).message ?? message ?? Message);
}
