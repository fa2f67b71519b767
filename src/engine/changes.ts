import { sameValue } from "../core/canonical.js";
import { formatPath, isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../core/json.js";
import type { Patch } from "../core/schemas/report.js";
import type { Run } from "./run.js";

/** A change is one difference between two values. A side that lacks the path has `undefined`. */
export interface Change {
  path: JsonPath;
  before: Json | undefined;
  after: Json | undefined;
}

/**
 * Lists the differences between two values. In an object, removed keys come first, then added keys, then shared ones,
 * each group sorted. Lists are compared by position.
 */
export function changesBetween(before: Json | undefined, after: Json | undefined): Change[] {
  const changes: Change[] = [];
  collect(before, after, [], changes);
  return changes;
}

function collect(a: Json | undefined, b: Json | undefined, path: (string | number)[], changes: Change[]): void {
  let keys: (string | number)[];
  if (Array.isArray(a) && Array.isArray(b)) keys = [...(a.length > b.length ? a : b).keys()];
  else if (isObject(a) && isObject(b)) keys = differingKeys(a, b);
  else {
    if (!sameValue(a, b)) changes.push({ path: path.slice(), before: a, after: b });
    return;
  }
  for (const key of keys) {
    path.push(key);
    collect(ownValue(a, key), ownValue(b, key), path, changes);
    path.pop();
  }
}

function differingKeys(a: JsonObject, b: JsonObject): string[] {
  const removed: string[] = [];
  const added: string[] = [];
  const shared: string[] = [];
  for (const key in a) {
    if (!Object.hasOwn(b, key)) removed.push(key);
    else if (a[key] !== b[key]) shared.push(key);
  }
  for (const key in b) if (!Object.hasOwn(a, key)) added.push(key);
  return removed.length || added.length ? [...removed.sort(), ...added.sort(), ...shared.sort()] : shared.sort();
}

function ownValue(holder: Json[] | JsonObject, key: string | number): Json | undefined {
  return Object.hasOwn(holder, key) ? (holder as JsonObject)[key] : undefined;
}

export function inputChanges(a: Run, i: number, b: Run, j: number): Change[] {
  const changes = changesBetween(a.inputs[i], b.inputs[j]);
  return a.renames.ids.size || b.renames.ids.size ? asWritten(changes, a.shownInput(i), b.shownInput(j)) : changes;
}

export function outputChanges(a: Run, i: number, b: Run, j: number): Change[] {
  return asWritten(changesBetween(a.output(i), b.output(j)), a.shownOutput(i), b.shownOutput(j));
}

export function answerChanges(a: Run, b: Run): Change[] {
  if (sameValue(a.shownAnswer(), b.shownAnswer())) return [];
  return asWritten(changesBetween(a.answer(), b.answer()), a.shownAnswer(), b.shownAnswer());
}

/** Restores the ids that each run really used. Where the candidate used a stale id, the two sides then look equal. */
function asWritten(changes: readonly Change[], shownA: Json, shownB: Json): Change[] {
  return changes.map(({ path }) => ({ path, before: valueAt(shownA, path), after: valueAt(shownB, path) }));
}

export function toPatch({ path, before, after }: Change): Patch {
  const at = formatPath(path, "$");
  if (before === undefined) return { op: "add", path: at, value: after ?? null };
  if (after === undefined) return { op: "remove", path: at, old: before };
  return { op: "replace", path: at, old: before, new: after };
}
