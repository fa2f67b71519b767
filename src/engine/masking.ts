import { canonical } from "../core/canonical.js";
import { isObject, type Json, type JsonObject, type JsonPath, mapLeaves, parseJsonText } from "../core/json.js";
import { ANY_KEY, compilePattern, type IgnorePath, parseIgnorePath } from "../core/patterns.js";
import { jsonProblem } from "../core/payload.js";

const IGNORED = "[ignored]";

type Field = "input_payload" | "output_payload" | "final_output";

/** Converts payloads to canonical form, and masks what the user's `ignore` and `ignore_patterns` match. */
export class Masking {
  private readonly paths: IgnorePath[];
  private readonly patterns: RegExp[];

  constructor(ignore: readonly string[] = [], ignorePatterns: readonly string[] = []) {
    this.paths = ignore.map(parseIgnorePath);
    this.patterns = ignorePatterns.map((source) => compilePattern(source, "g"));
  }

  input(payload: JsonObject, tool: string): JsonObject {
    return this.apply(payload, tool, "input_payload");
  }

  /** A result that is JSON text is parsed first, so that its key order and spacing do not matter. */
  output(payload: JsonObject | null, tool: string, field: Field = "output_payload"): JsonObject | null {
    if (!payload) return null;
    let decoded = payload;
    for (const key in payload) {
      const item = payload[key];
      const value = typeof item === "string" ? parseJsonText(item) : undefined;
      if (value && !jsonProblem(value)) decoded = { ...decoded, [key]: value };
    }
    return this.apply(decoded, tool, field);
  }

  text(text: string): string {
    return this.patterns.reduce((masked, pattern) => masked.replace(pattern, (match) => match && IGNORED), text);
  }

  private apply(payload: JsonObject, tool: string, field: Field): JsonObject {
    let value = canonical(payload);
    if (this.paths.length) value = this.prune(value, [], tool, field);
    if (this.patterns.length) value = mapLeaves(value, (leaf) => (typeof leaf === "string" ? this.text(leaf) : leaf));
    return value as JsonObject;
  }

  private prune(value: Json, path: JsonPath, tool: string, field: Field): Json {
    const ignored = (key: string | number): boolean =>
      this.paths.some((pattern) => matches(pattern, [...path, key], tool, field));
    const inner = (item: Json, key: string | number): Json =>
      typeof item === "object" ? this.prune(item, [...path, key], tool, field) : item;
    if (Array.isArray(value)) return value.map((item, i) => (ignored(i) ? IGNORED : inner(item, i)));
    if (!isObject(value)) return value;
    const kept = Object.entries(value).filter(([key]) => !ignored(key));
    return Object.fromEntries(kept.map(([key, item]) => [key, inner(item, key)]));
  }
}

/**
 * A pattern is matched against the end of a path. If the pattern is longer than the path, its leading segments may name
 * the tool, the payload's field, or both. List positions that the pattern does not mention are skipped.
 */
function matches({ anchored, segments, tools }: IgnorePath, path: JsonPath, tool: string, field: Field): boolean {
  let left = segments.length;
  let at = path.length;
  for (; at > 0 && left > 0; at--) {
    const [segment, key] = [segments[left - 1], path[at - 1]];
    if (segment === ANY_KEY || String(segment) === String(key)) left--;
    else if (typeof key !== "number" || at === path.length) return false;
  }
  if (left === 0) return !anchored || at === 0;
  if (anchored) return false;
  if (segments[left - 1] === field) left--;
  return left === 0 || (left === 1 && segments[0] === ANY_KEY) || tools[left - 1]!.has(tool);
}
