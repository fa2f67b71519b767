// This module finds the value behind each mask, by aligning a redacted value with its original.

import { isObject, type Json, type JsonLeaf, stringifyJson, valueAt } from "../json.js";
import { jsonProblem } from "../payload.js";
import { decodeIfStructured } from "../python-literal.js";
import { MASK, STAND_IN } from "./stand-ins.js";

/** This matches all that redaction puts into a text: stand-ins, hashes, and the markers for a run's own addresses. */
const REPLACEMENT = new RegExp(String.raw`(${STAND_IN.source.slice(1, -1)}|hash:[\da-f]{32}|\[agentdiff:[\w-]+\])`);

/** Gets a mask with the value that it hides, and returns the text to put in the mask's place. */
type Rewrite = (hidden: JsonLeaf, mask: string) => string;

/**
 * Rewrites each mask in `redacted`, given the value that it hides in `original`. If the original has the mask too, or
 * the two cannot be aligned, the mask itself is passed as the hidden value. No mask is skipped, so that a replay, whose
 * agent is given masks for some secrets, counts them as the recording did. Unchanged parts are not copied.
 */
export function mapMasks(original: Json | undefined, redacted: Json, rewrite: Rewrite): Json {
  if (typeof redacted === "string")
    return redacted.includes(MASK) ? mapMasksInText(original, redacted, rewrite) : redacted;
  if (!Array.isArray(redacted) && !isObject(redacted)) return redacted;
  const entries = Object.entries(redacted);
  const items = entries.map(([key, item]) => mapMasks(valueAt(original, [key]), item, rewrite));
  if (items.every((item, i) => item === entries[i]![1])) return redacted;
  return Array.isArray(redacted) ? items : Object.fromEntries(entries.map(([key], i) => [key, items[i]!]));
}

function mapMasksInText(given: Json | undefined, redacted: string, rewrite: Rewrite): string {
  const original = given === undefined || Array.isArray(given) || isObject(given) ? redacted : given;
  if (typeof original !== "string") return rewrite(original, redacted);
  const [before, after] = [decodeIfStructured(original), decodeIfStructured(redacted)];
  if (before !== original && after !== redacted && !jsonProblem(before)) {
    const rewritten = mapMasks(before, after, rewrite);
    return rewritten === after ? redacted : stringifyJson(rewritten);
  }
  const parts = redacted.split(REPLACEMENT);
  let isAligned = original.startsWith(parts[0]!) && original.endsWith(parts.at(-1)!);
  let start = parts[0]!.length;
  for (let i = 1; i < parts.length; i += 2) {
    const [part, next] = [parts[i]!, parts[i + 1]!];
    const isLast = i + 2 === parts.length;
    const end: number = !isAligned ? start : isLast ? original.length - next.length : original.indexOf(next, start + 1);
    isAligned = end > start;
    if (part.startsWith(MASK)) parts[i] = rewrite(isAligned ? original.slice(start, end) : part, part);
    start = end + next.length;
  }
  return parts.join("");
}
