import { sameValue } from "../core/canonical.js";
import { forEachLeaf, isObject, type Json, type JsonLeaf, type JsonObject, valueAt } from "../core/json.js";
import { areOfSameSeries, isIdKey, leafText, looksLikeId, TOKEN } from "./identifiers.js";
import type { Origin } from "./origins.js";
import type { Run } from "./run.js";

const TIME_KEY =
  /time|date|stamp|created|updated|expir|elapsed|duration|latency|took|(?:^|_)(?:at|ts|ms)$|[a-z](?:At|Ms)$/;

/**
 * Learns which ids `run` has in place of those of `earlier`, from one call that both made with the same arguments. For
 * example, `create_ticket` returned `T-100` then and returns `T-200` now.
 *
 * An id counts as renamed if it is at the same place in both results, first appears there in its run, and is used by a
 * later call. It must also be absent from the other result, or else a list was merely reordered.
 */
export function learnRenames(
  earlier: Run,
  i: number,
  run: Run,
  j: number,
  mayBeGenerated: (id: string) => boolean,
): void {
  const [before, after] = [earlier.shownOutput(i), run.shownOutput(j)];
  let tokens: [Set<string>, Set<string>] | undefined;
  forEachDifferingToken(before, after, (was, now) => {
    const [old, current] = [earlier.origins().get(was), run.origins().get(now)];
    if (old?.step !== i || current?.step !== j || old.uses.length + current.uses.length === 0) return;
    const isPlain = !(looksLikeId(was) && looksLikeId(now));
    if ((isPlain && !old.namedAsId && !current.namedAsId) || !areOfSameSeries(was, now) || !mayBeGenerated(was)) return;
    tokens ??= [tokensIn(before), tokensIn(after)];
    if (!tokens[0].has(now) && !tokens[1].has(was))
      run.renames.add(now, was, isPlain ? keysOfUse(old, current) : undefined);
  });
}

/** Returns the keys under which both runs pass their id. If they share none, it returns the keys of either run. */
function keysOfUse(old: Origin, current: Origin): Set<string> {
  const oldKeys = new Set(old.uses.map(({ key }) => key));
  const shared = current.uses.filter(({ key }) => oldKeys.has(key));
  const uses = shared.length ? shared : [...old.uses, ...current.uses];
  // If one use has an id's key, a bare number under another key is more likely an amount.
  const hasIdKey = uses.some(({ key }) => isIdKey(key));
  return new Set(uses.filter(({ key, inText }) => !hasIdKey || inText || isIdKey(key)).map(({ key }) => key));
}

function forEachDifferingToken(
  a: Json,
  b: Json | undefined,
  visit: (was: string, now: string) => void,
  isSameEntity = true,
): void {
  if (a === b || b === undefined) return;
  if (Array.isArray(a))
    for (const [i, item] of a.entries()) forEachDifferingToken(item, valueAt(b, [i]), visit, isSameEntity);
  else if (isObject(a)) {
    const isSame = isObject(b) && describeSameEntity(a, b);
    for (const key in a) forEachDifferingToken(a[key]!, valueAt(b, [key]), visit, isSame);
  } else if (isSameEntity && !Array.isArray(b) && !isObject(b)) {
    const [was, now] = [spellings(a), spellings(b)];
    const pairs = was.length === now.length ? was.length : Math.min(1, was.length, now.length);
    for (let k = 0; k < pairs; k++) if (was[k] !== now[k]) visit(was[k]!, now[k]!);
  }
}

/** Tells whether two objects describe the same thing. Times and ids may differ, but a price or a name may not. */
function describeSameEntity(a: JsonObject, b: JsonObject): boolean {
  return Object.entries(a).every(([key, value]) => {
    const other = valueAt(b, [key]);
    if (Array.isArray(value) || isObject(value) || sameValue(value, other) || isIdKey(key) || TIME_KEY.test(key))
      return true;
    return typeof value === "string" && spellings(value).length > 1 && !/^[\d.,\s$€£]*$/.test(value);
  });
}

/** Returns a leaf's whole text, then each token in it that has a digit or looks like an id. */
function spellings(leaf: JsonLeaf): string[] {
  const text = leafText(leaf);
  if (text === undefined) return [];
  return [text, ...(text.match(TOKEN) ?? []).filter((token) => /\d/.test(token) || looksLikeId(token))];
}

function tokensIn(value: Json): Set<string> {
  const tokens = new Set<string>();
  forEachLeaf(value, (leaf) => {
    for (const token of spellings(leaf)) tokens.add(token);
  });
  return tokens;
}
