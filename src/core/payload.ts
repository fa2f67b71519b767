import * as z from "zod";
import { ExactInteger, isObject, type JsonObject, parseJson, stringifyJson } from "./json.js";
import { MAX_DEPTH } from "./limits.js";
import { describeFound } from "./validate.js";

const TOO_DEEP = `is nested more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it`;
const NOT_FINITE = "holds a number that is NaN or infinite. Write null or a string in its place";
const NOT_PLAIN = "holds a value that JSON cannot spell";

/** Says why `value` is not plain JSON within the nesting limit, or returns undefined if it is. */
export function jsonProblem(value: unknown, depth = 1): string | undefined {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : NOT_FINITE;
  if (typeof value !== "object") return NOT_PLAIN;
  if (value instanceof ExactInteger) return undefined;
  if (depth > MAX_DEPTH) return TOO_DEEP;
  const isPlain =
    value.constructor === Object ||
    Array.isArray(value) ||
    [Object.prototype, null].includes(Object.getPrototypeOf(value));
  let found = isPlain ? undefined : NOT_PLAIN;
  for (const key in value) {
    const problem = jsonProblem((value as JsonObject)[key], depth + 1);
    if (problem && problem !== NOT_PLAIN) return problem;
    found ??= problem;
  }
  return found;
}

/**
 * Converts a value that was built in code, and may hold dates, bigints or undefined, to what saving and reading it
 * would give. `levelsAbove` is the number of levels around its payloads, which do not count toward the nesting limit.
 */
export function asSaved(value: unknown, levelsAbove: number): unknown {
  const isConvertible = typeof value === "object" && jsonProblem(value, 1 - levelsAbove) === NOT_PLAIN;
  return isConvertible ? parseJson(stringifyJson(value)) : value;
}

/** A payload is a JSON object of the user's own data, such as a tool's arguments. */
export const payloadSchema = z
  .custom<JsonObject>((value) => isObject(value) && !jsonProblem(value), {
    error: ({ input }) => (isObject(input) ? jsonProblem(input) : `is ${describeFound(input)}. It must be an object`),
  })
  .meta({ type: "object" });

/** No supported format nests a tool's arguments more than this many levels down in a file. */
export const LEVELS_ABOVE_PAYLOADS = 12;
