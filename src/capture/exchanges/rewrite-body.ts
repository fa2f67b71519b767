import { ensure } from "../../core/collections.js";
import { isObject, type Json, type JsonObject, parseJsonText, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { type Body, isStream, type Stream } from "../../core/schemas/cassette.js";

/** The keys under which providers send text a piece at a time. */
const GROWING =
  /^(?:content|text|arguments|input|partial_json|delta|thinking|reasoning(?:_content)?|refusal|response)$/;

interface Piece {
  holder: JsonObject;
  key: string;
  event: number;
}

/** Each event's value, or undefined for one that is no JSON, such as `[DONE]`. */
export function eventValues({ events }: Stream): (Json | undefined)[] {
  return events.map(({ data }) => {
    const value = parseJsonText(data);
    return value === undefined || jsonProblem(value) ? undefined : value;
  });
}

/**
 * Rewrites the text of a body. A secret or an id may be split over many events, so each growing text is first put
 * together, and if `rewrite` changes it, its first piece gets all of it.
 */
export function rewriteBody(
  body: Body,
  rewrite: (text: string) => string,
  rewriteMessage: (text: string) => string = rewrite,
): Body {
  if (!isStream(body)) return typeof body === "string" ? rewriteMessage(body) : rewriteBytes(body, rewrite);
  const values = eventValues(body);
  const channels = new Map<string, Piece[]>();
  values.forEach((value, event) => {
    collectPieces(value, "", event, channels);
  });
  const changed = new Set<number>();
  for (const pieces of channels.values()) {
    if (pieces.length < 2) continue;
    const whole = pieces.map(({ holder, key }) => holder[key]).join("");
    const rewritten = rewrite(whole);
    if (rewritten === whole) continue;
    pieces.forEach(({ holder, key, event }, i) => {
      holder[key] = i ? "" : rewritten;
      changed.add(event);
    });
  }
  const events = body.events.map((event, i) => ({
    ...event,
    data: rewriteMessage(changed.has(i) ? stringifyJson(values[i]) : event.data),
    ...(event.id && { id: rewrite(event.id) }),
    ...(event.frame && { frame: event.frame.map((text) => rewriteFrame(text, rewrite)) }),
  }));
  return { ...body, events, ...(body.tail && { tail: rewrite(body.tail) }) };
}

/** The name of the data field stays, or the event would be lost. */
function rewriteFrame(text: string, rewrite: (text: string) => string): string {
  const at = text.search(/data:? ?$|$/);
  return rewrite(text.slice(0, at)) + text.slice(at);
}

/** Text in another charset has its secrets and ids in ASCII all the same. Binary formats have NUL bytes, and stay. */
function rewriteBytes(bytes: Buffer, rewrite: (text: string) => string): Buffer {
  return bytes.includes(0) ? bytes : Buffer.from(rewrite(bytes.toString("latin1")), "latin1");
}

/** Pieces belong together if they stand in the same place, under the same type and indexes. */
function collectPieces(value: Json | undefined, place: string, event: number, channels: Map<string, Piece[]>): void {
  if (Array.isArray(value)) for (const item of value) collectPieces(item, place, event, channels);
  if (!isObject(value)) return;
  // A chat call names its type only in its first piece.
  const type = value.type === "function" || value.type === "custom" ? undefined : value.type;
  const marks = [type, value.index, value.output_index, value.content_index, value.summary_index, value.thought];
  const here = `${place} ${marks.map((mark) => (typeof mark === "object" ? "" : mark)).join()}`;
  for (const key in value) {
    const item = value[key];
    if (typeof item !== "string") collectPieces(item, `${here} ${key}`, event, channels);
    else if (item && GROWING.test(key))
      ensure(channels, `${here} ${key}`, () => []).push({ holder: value, key, event });
  }
}
