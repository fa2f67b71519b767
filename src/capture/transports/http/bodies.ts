// Converts the bodies of HTTP messages to the form in which they are recorded.
import { isUtf8 } from "node:buffer";
import { groupBy } from "../../../core/collections.js";
import { sha256 } from "../../../core/digest.js";
import { type Json, type JsonObject, parseJsonText } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import type { Body } from "../../../core/schemas/cassette.js";
import { parseAwsStream } from "../../exchanges/aws-streams.js";
import { parseStream } from "../../exchanges/event-streams.js";
import type { SharedParts } from "../../exchanges/shared-parts.js";

const STARTS_LIKE_SSE = /^\s*(?:data|event|id|retry)?:/;

export function requestBody(given: Buffer, type: string, parts?: SharedParts): Json {
  const boundary = /boundary="?([^";]+)/.exec(type)?.[1];
  // A multipart boundary is random, so it is replaced by a fixed one.
  const bytes = boundary ? Buffer.from(given.toString("latin1").replaceAll(boundary, "boundary"), "latin1") : given;
  const shared = parts?.parse(bytes);
  if (shared) return shared;
  if (!isUtf8(bytes)) return { bytes: bytes.length, sha256: sha256(bytes) };
  const text = new TextDecoder().decode(bytes);
  const value = parseJsonText(text);
  if (value !== undefined && !jsonProblem(value)) return value;
  return type.includes("x-www-form-urlencoded") ? formValue(text) : text;
}

export function formValue(text: string): JsonObject {
  const fields = [...groupBy(new URLSearchParams(text), ([name]) => name)];
  return Object.fromEntries(
    fields.map(([name, pairs]) => [name, pairs.length > 1 ? pairs.map(([, value]) => value) : pairs[0]![1]]),
  );
}

export function responseBody(bytes: Buffer, type: string, isFromModel: boolean): Body {
  const isFromAws = /amazon\.eventstream/i.test(type);
  // Such a stream begins with its first message's length, whose first byte is 0. No text does.
  if (isFromAws || (isFromModel && bytes[0] === 0)) {
    const { stream, isWhole } = parseAwsStream(bytes);
    if (isWhole || (isFromModel && bytes[0] === 0)) return stream;
  }
  const framing = /event-stream/i.test(type) ? "sse" : /ndjson/i.test(type) ? "lines" : undefined;
  // A model's answer is always kept as text. Its stream may end within a character, and its clients read it as UTF-8
  // whatever it holds.
  if (!isUtf8(bytes) && !isFromModel) return bytes;
  const text = bytes.toString();
  // Some gateways send a model's stream with no content type, or with that of JSON.
  if (!framing && !(isFromModel && STARTS_LIKE_SSE.test(text))) return text;
  const stream = parseStream(text, framing ?? "sse");
  // An error in plain JSON may come under the content type of the stream that was asked for.
  return stream.events.length || (isFromModel && parseJsonText(text) === undefined) ? stream : text;
}
