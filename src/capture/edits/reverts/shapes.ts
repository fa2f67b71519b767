// A revert is learned in one run and applied in others, whose dates and ids differ. So values are compared by shape.

import { canonical } from "../../../core/canonical.js";
import { forEachLeaf, type Json, mapLeaves, sortedJson } from "../../../core/json.js";
import { looksLikeId } from "../../../engine/identifiers.js";
import { isTime } from "../../../engine/times/spelling.js";
import { TOKEN, tokensIn } from "../../replay/tokens.js";

function mayVary(token: string): boolean {
  return /^\d{3,}$|^\d+\.\d+$/.test(token) || isTime(token) || looksLikeId(token);
}

/**
 * Rewrites each token in a value, except in a model's name. That looks like an id and may hold a date, but it never
 * varies by itself.
 */
export function mapTokens(value: Json, rewrite: (token: string) => string): Json {
  return mapLeaves(value, (leaf, key) =>
    typeof leaf === "string" && key !== "model" ? leaf.replace(TOKEN, (token) => rewrite(token)) : leaf,
  );
}

/**
 * A shape is a value without its dates and ids: "Today is 2026-01-31." and "Today is 2026-02-01." have the same one.
 */
export function shapeOf(value: Json): string {
  return sortedJson(mapTokens(canonical(value), (token) => (mayVary(token) ? "\0" : token)));
}

/** Returns the tokens that the shape leaves out. Two values of the same shape have them in the same order. */
export function varyingTokensIn(value: Json): string[] {
  const tokens: string[] = [];
  forEachLeaf(JSON.parse(sortedJson(value)), (leaf, key) => {
    if (typeof leaf === "string" && key !== "model") tokens.push(...tokensIn(leaf).filter(mayVary));
  });
  return tokens;
}
