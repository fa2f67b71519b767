// Reads the answer out of a service's reply, which may be JSON, text, server-sent events or JSON Lines.

import { objectOf } from "../../adapters/fields.js";
import { listed, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import {
  formatPath,
  isObject,
  type Json,
  type JsonPath,
  parseJsonText,
  stringifyJson,
  valueAt,
} from "../../core/json.js";
import type { Service } from "../../core/schemas/service.js";
import { parseStream } from "../exchanges/event-streams.js";

const MAX_PATHS_SHOWN = 8;

/** A reply is one part, and a stream has one for each event. */
interface Part {
  event?: string;
  value: Json;
}

export interface Answer {
  text: string;
  /** This is the session that the reply names, if `session` is set. */
  session?: Json;
  /** A stream has sent its status by the time that it fails, so it reports the failure as an event. */
  errorEvent?: string;
}

/** Follows a path such as `choices[0].text` or `messages.-1.content`, in which a negative index counts from the end. */
export function valueAtPath(root: Json | undefined, path: string): Json | undefined {
  const keys = path.replace(/^\$\.?/, "").match(/[^.[\]"']+/g) ?? [];
  return keys.reduce(
    (node, key) =>
      Array.isArray(node) ? node.at(Number(key.match(/^-?\d+$/)?.[0] ?? node.length)) : valueAt(node, [key]),
    root,
  );
}

export function answerIn(body: string, contentType: string, { output, event, join = true, session }: Service): Answer {
  const framing = /event-stream/i.test(contentType) ? "sse" : /ndjson|jsonl/i.test(contentType) ? "lines" : undefined;
  // The pieces of a plain stream are text even where one of them, such as a number, is JSON too.
  const parse = (data: string): Json => {
    if (output ?? session ?? event) return parseJsonText(data) ?? quotedText(data);
    return /json$|json\W/i.test(contentType) && !framing ? quotedText(data) : data;
  };
  const parts: Part[] = framing
    ? parseStream(body, framing)
        .events.filter(({ data }) => data.trim() !== "[DONE]")
        .map(({ event, data }) => ({ event, value: parse(data) }))
    : [{ value: parse(body) }];
  const failed = framing && parts.find((part) => namesOf(part).includes("error") || objectOf(part.value).error);
  if (failed) return { text: "", errorEvent: textOf(failed.value) };

  const chosen = parts.filter((part) => !framing || !event || namesOf(part).includes(event));
  if (parts.length && !chosen.length) {
    const names = [...new Set(parts.flatMap(namesOf))].map((name) => showValue(name));
    throw new UserError(
      `[service] event is ${showValue(event)}, and the reply has ${names.length ? `only ${listed(names)}` : "no named event"}. Correct it.`,
    );
  }
  if (!output && framing && chosen.some(({ value }) => isObject(value) || isObject(parseJsonText(String(value)))))
    throw new UserError(
      `The service's events are JSON, so [service] output must say where the answer is.${pathsAdvice(chosen)}`,
    );
  const pieces = output ? valuesAt("output", output, chosen) : chosen.map(({ value }) => value);
  return {
    text: (join ? pieces : pieces.slice(-1)).map(textOf).join(""),
    session: session && valuesAt("session", session, parts).find((value) => value !== null),
  };
}

/** A framework sends a returned string as JSON, in quotes. */
function quotedText(data: string): string {
  return /^"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*"$/iu.test(data) ? JSON.parse(data) : data;
}

function namesOf({ event, value }: Part): string[] {
  return [event, objectOf(value).type, objectOf(value).event].filter((name) => typeof name === "string");
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : value === null ? "" : stringifyJson(value);
}

function valuesAt(key: "output" | "session", path: string, parts: readonly Part[]): Json[] {
  const values = parts.map(({ value }) => valueAtPath(value, path)).filter((value) => value !== undefined);
  if (values.length || !parts.length) return values;
  throw new UserError(`[service] ${key} is ${showValue(path)}, which is not in the reply.${pathsAdvice(parts)}`);
}

/** Only paths are shown, since the values have not been redacted. */
function pathsAdvice(parts: readonly Part[]): string {
  const pathsOf = (value: Json, path: JsonPath): string[] => {
    if (Array.isArray(value)) return value.length ? pathsOf(value.at(-1)!, [...path, value.length > 1 ? -1 : 0]) : [];
    if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => pathsOf(item, [...path, key]));
    return typeof value === "string" && path.length ? [formatPath(path)] : [];
  };
  const paths = [...new Set(parts.flatMap(({ value }) => pathsOf(parseJsonText(textOf(value)) ?? null, [])))];
  return paths.length
    ? ` It has text at: ${listed(paths, MAX_PATHS_SHOWN)}.`
    : " It has no JSON with text in it, so leave the key out.";
}
