// Converts a response's body to and from its form in a file. JSON is stored as JSON, and consecutive events of the same
// shape are stored as one entry.
import * as z from "zod";
import { sameValue } from "../../../core/canonical.js";
import { UserError } from "../../../core/errors.js";
import {
  isObject,
  type Json,
  type JsonObject,
  mapEntries,
  mapLeaves,
  parseJsonText,
  stringifyJson,
} from "../../../core/json.js";
import { MAX_BODY_BYTES } from "../../../core/limits.js";
import { jsonProblem } from "../../../core/payload.js";
import { type Body, isStream, type StreamEvent } from "../../../core/schemas/cassette.js";

/** `{"#each": [...]}` has one value for each of an entry's events. */
export const EACH = "#each";
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const LITERAL = new RegExp(String.raw`(${STRING})(\s*:)?|-?\d[\d.eE+-]*`, "g");
const MARKED_LITERAL = new RegExp(String.raw`\{"#":"(-?\d[\d.eE+-]*)"\}|(${STRING})(:)?`, "g");
/** A longer text could hold a string that exhausts the regular expression's stack. */
const LONGEST_TO_PARSE = 5_000_000;
const MAX_EVENTS = 10_000_000;

const json = z.custom<Json>();
const entrySchema = z.object({
  event: z.string().optional(),
  id: z.string().optional(),
  frame: z.array(z.string()).optional(),
  count: z.int().min(1).max(MAX_EVENTS).optional(),
  json: json.optional(),
  text: z.string().optional(),
});
type Entry = z.infer<typeof entrySchema>;

export const bodyFields = {
  json: json.optional(),
  text: z.string().optional(),
  base64: z.string().optional(),
  sse: z.array(entrySchema).optional(),
  lines: z.array(entrySchema).optional(),
  aws: z.array(entrySchema).optional(),
  tail: z.string().optional(),
};
type StoredBody = z.infer<z.ZodObject<typeof bodyFields>>;

export function storedBody(body: Body): StoredBody {
  if (isStream(body)) return { [body.framing]: entriesOf(body.events), ...(body.tail && { tail: body.tail }) };
  return typeof body === "string" ? storedText(body) : { base64: body.toString("base64") };
}

export function restoredBody(stored: StoredBody): Body {
  const framing = stored.sse ? "sse" : stored.aws ? "aws" : "lines";
  if (stored[framing])
    return { framing, events: allEventsOf(stored[framing]), ...(stored.tail && { tail: stored.tail }) };
  return stored.base64 === undefined ? restoredText(stored) : Buffer.from(stored.base64, "base64");
}

/**
 * Stores a text as JSON if it can be restored exactly. What parsing would lose is marked: `20.0` becomes `{"#":
 * "20.0"}`, and a numeric key, which JavaScript would move, gets a `#`. JSON that would still come back changed, as
 * with its own spacing, stays text.
 */
function storedText(text: string): Pick<StoredBody, "json" | "text"> {
  const value = text.length > LONGEST_TO_PARSE ? undefined : parseJsonText(text);
  if (value === undefined || jsonProblem(value)) return text ? { text } : {};
  const marked = text.replace(LITERAL, (literal, string, colon) => {
    if (string) return colon && /^"(?:\d+"|#|\\u0023)/.test(string) ? `"#${literal.slice(1)}` : literal;
    return String(Number(literal)) === literal && literal.length < 16 ? literal : `{"#":"${literal}"}`;
  });
  const json = parseJsonText(marked);
  return json !== undefined && restoredText({ json }) === text ? { json } : { text };
}

function restoredText({ json, text = "" }: Pick<StoredBody, "json" | "text">): string {
  if (json === undefined) return text;
  return stringifyJson(json).replace(MARKED_LITERAL, (literal, number, _, colon) =>
    colon ? literal.replace(/^"#/, '"') : (number ?? literal),
  );
}

function entriesOf(events: readonly StreamEvent[]): Entry[] {
  const groups: { shape: string; members: Entry[] }[] = [];
  for (const { data, ...names } of events) {
    const entry = { ...names, ...storedText(data) };
    const shape = stringifyJson({ ...entry, json: mapLeaves(entry.json ?? null, () => 0) });
    if (groups.at(-1)?.shape !== shape) groups.push({ shape, members: [] });
    groups.at(-1)!.members.push(entry);
  }
  return groups.map(({ members }) => {
    const { json, ...rest } = members[0]!;
    const values = json === undefined ? {} : { json: joined(members.map((member) => member.json!)) };
    return { ...rest, ...(members.length > 1 && { count: members.length }), ...values };
  });
}

/** Merges values of the same shape into one. A leaf that differs between them becomes an `#each` list. */
function joined(values: readonly Json[]): Json {
  const first = values[0]!;
  const column = (at: string | number): Json[] => values.map((value) => (value as JsonObject)[at]!);
  if (Array.isArray(first)) return first.map((_, i) => joined(column(i)));
  if (isObject(first)) return mapEntries(first, (_, name) => joined(column(name)));
  return values.every((value) => sameValue(value, first)) ? first : { [EACH]: [...values] };
}

/** Expands the entries into events, within limits, so that a damaged count cannot fill the memory. */
function allEventsOf(entries: readonly Entry[]): StreamEvent[] {
  const events: StreamEvent[] = [];
  let size = 0;
  for (const entry of entries) {
    for (let i = 0; i < (entry.count ?? 1); i++) {
      const event = eventOf(entry, i);
      size += event.data.length + (event.frame?.join().length ?? 0) + 1;
      if (size > MAX_BODY_BYTES || events.push(event) > MAX_EVENTS)
        throw new UserError("a stream in it is longer than any that can be recorded. Record it again.");
    }
  }
  return events;
}

function eventOf({ count: _, json, text, ...names }: Entry, i: number): StreamEvent {
  const pick = (value: Json): Json => {
    if (Array.isArray(value)) return value.map((item) => pick(item));
    if (!isObject(value)) return value;
    return Array.isArray(value[EACH]) ? (value[EACH][i] ?? null) : mapEntries(value, (item) => pick(item));
  };
  return { ...names, data: restoredText({ json: json === undefined ? undefined : pick(json), text }) };
}
