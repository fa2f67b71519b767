import stableStringify from "fast-json-stable-stringify";
import { UserError } from "./errors.js";
import { MAX_DEPTH } from "./limits.js";

let integersQuoted = 0;

/** An integer that a double cannot hold exactly. Unlike a bigint, it does not make `JSON.stringify` throw. */
export class ExactInteger {
  constructor(readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    integersQuoted++;
    return this.digits;
  }
}

export type JsonLeaf = null | boolean | number | string | ExactInteger;
export type Json = JsonLeaf | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactInteger);
}

/**
 * This prefix marks an integer's digits while they pass through `JSON.parse` or `JSON.stringify` as a string. It is
 * random, so that no input can imitate it.
 */
const INTEGER_TAG = `integer${Math.random().toString(36).slice(2)}:`;
const TAGGED_INTEGER = new RegExp(`"${INTEGER_TAG}(-?\\d+)"`, "g");
/** The pattern repeats `\d` instead of using `\d{16}`, because V8 then skips ahead by several characters at a time. */
const LONG_DIGITS = new RegExp(`${"\\d".repeat(16)}+`, "g");
const INTEGER = /(-?[1-9]\d*)(?:\.0+)?(?=\s*(?:[,\]}]|$))/y;

/**
 * Parses JSON and keeps integers beyond 2^53 exact. It builds on `JSON.parse`, because parsers written in JavaScript
 * are about 25 times slower.
 */
export function parseJson(text: string): Json {
  const tagged = tagLongIntegers(text);
  return tagged === text ? JSON.parse(text) : reviveIntegers(JSON.parse(tagged));
}

/** Works like `JSON.stringify`, but writes exact integers and bigints as numbers. */
export function stringifyJson(value: unknown, indent?: number): string {
  // A replacer makes `JSON.stringify` three times slower and few values need one, so the first try goes without.
  const quoted = integersQuoted;
  try {
    const plain = JSON.stringify(value, undefined, indent);
    if (integersQuoted === quoted) return plain;
  } catch {
    // The value holds a bigint, which the next try handles, or it is too large, which the next try reports.
  }
  function tag(this: Record<string, unknown>, key: string, item: unknown): unknown {
    return this[key] instanceof ExactInteger || typeof item === "bigint" ? INTEGER_TAG + item : item;
  }
  try {
    return JSON.stringify(value, tag, indent).replace(TAGGED_INTEGER, "$1");
  } catch (error) {
    // Only payloads have their depth checked on reading, and any other field may get here to be quoted in a message.
    if (!(error instanceof RangeError)) throw error;
    throw new UserError(`a value is too long, or nested more than ${MAX_DEPTH} levels deep. Shorten or flatten it.`);
  }
}

/**
 * Writes JSON with sorted keys and no spaces. This is RFC 8785's form, except that exact integers keep their digits.
 */
export function sortedJson(value: Json): string {
  const tagged = mapLeaves(value, (leaf) => (leaf instanceof ExactInteger ? INTEGER_TAG + leaf.digits : leaf));
  return stableStringify(tagged).replace(TAGGED_INTEGER, "$1");
}

/** Parses text that is a JSON object or list, and returns undefined for any other text. */
export function parseJsonText(text: string): Json | undefined {
  const bare = text.trim();
  if (bare[0] === "{" ? !bare.endsWith("}") : bare[0] !== "[" || !bare.endsWith("]")) return undefined;
  // A failed parse is slow, so the usual cause of one, a Python dict, is ruled out first.
  if (bare[1] === "'") return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function tagLongIntegers(text: string): string {
  LONG_DIGITS.lastIndex = 0;
  let match = LONG_DIGITS.exec(text);
  if (!match) return text;
  const isInString = stringFinder(text);
  const pieces: string[] = [];
  let copied = 0;
  for (; match; match = LONG_DIGITS.exec(text)) {
    const start = text[match.index - 1] === "-" ? match.index - 1 : match.index;
    INTEGER.lastIndex = start;
    const digits = /[.eE+]/.test(text[start - 1] ?? "") ? undefined : INTEGER.exec(text)?.[1];
    if (!digits || Number.isSafeInteger(Number(digits)) || isInString(start)) continue;
    pieces.push(text.slice(copied, start), `"${INTEGER_TAG}${digits}"`);
    copied = INTEGER.lastIndex;
  }
  return copied ? pieces.join("") + text.slice(copied) : text;
}

/**
 * Returns a function that tells whether a position in JSON text is inside a string. Positions must be given in rising
 * order. When a key comes just before the position, the answer needs no search.
 */
function stringFinder(text: string): (position: number) => boolean {
  let stringEnd = -1;
  let nextQuote = text.indexOf('"');
  return (position) => {
    const key = /\w(\\?)": ?$/.exec(text.slice(Math.max(0, position - 5), position));
    if (key) return key[1] !== "";
    while (nextQuote !== -1 && nextQuote < position) {
      stringEnd = closingQuote(text, nextQuote);
      nextQuote = text.indexOf('"', stringEnd + 1);
    }
    return position < stringEnd;
  };
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

/** Turns tagged strings into exact integers. It does not recurse, because the depth has not been checked yet. */
function reviveIntegers(root: Json): Json {
  const holder = { root };
  const pending: JsonObject[] = [holder];
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const key of Object.keys(node)) {
      const item = node[key];
      if (typeof item === "object" && item) pending.push(item as JsonObject);
      else if (typeof item === "string" && item.startsWith(INTEGER_TAG)) {
        node[key] = new ExactInteger(item.slice(INTEGER_TAG.length));
      }
    }
  }
  return holder.root;
}

/** Rewrites each leaf. `rewrite` also gets the nearest key above the leaf. Unchanged parts are not copied. */
export function mapLeaves(value: Json, rewrite: (leaf: JsonLeaf, key: string) => Json, key = ""): Json {
  if (Array.isArray(value)) {
    const items = value.map((item) => mapLeaves(item, rewrite, key));
    return items.some((item, i) => item !== value[i]) ? items : value;
  }
  if (!isObject(value)) return rewrite(value, key);
  let copy: JsonObject | undefined;
  for (const name in value) {
    const item = mapLeaves(value[name]!, rewrite, name);
    if (item === value[name]) continue;
    copy ??= { ...value };
    copy[name] = item;
  }
  return copy ?? value;
}

export function mapEntries(object: JsonObject, rewrite: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, rewrite(value, key)]));
}

export function forEachLeaf(value: Json, visit: (leaf: JsonLeaf, key: string) => void, key = ""): void {
  if (Array.isArray(value)) for (const item of value) forEachLeaf(item, visit, key);
  else if (isObject(value)) for (const name in value) forEachLeaf(value[name]!, visit, name);
  else visit(value, key);
}

export function valueAt(root: Json | undefined, path: JsonPath): Json | undefined {
  let node = root;
  for (const key of path) {
    if (!(isObject(node) || Array.isArray(node)) || !Object.hasOwn(node, key)) return undefined;
    node = (node as JsonObject)[key];
  }
  return node;
}

/** Writes a path as `root.key[0]["odd key"]`. */
export function formatPath(path: JsonPath, root = ""): string {
  let text = root;
  for (const key of path) {
    if (typeof key === "number") text += `[${key}]`;
    else if (/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key)) text += text ? `.${key}` : key;
    else text += `[${JSON.stringify(key)}]`;
  }
  return text;
}
