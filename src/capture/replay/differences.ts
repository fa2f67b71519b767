import { objectOf, textOf } from "../../adapters/fields.js";
import { ExactInteger, isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../core/json.js";
import type { Change } from "../../engine/changes.js";
import type { Bindings, Masks } from "./masks.js";

type Side = Json | undefined;

/** Whether a request is the recorded one but for volatile tokens. Both are in comparable form. */
export function matches(recorded: Side, value: Side, masks: Masks, proposed: Bindings = new Map()): boolean {
  if (recorded === value) return true;
  if (Array.isArray(recorded)) {
    if (!Array.isArray(value) || recorded.length !== value.length) return false;
    return recorded.every((item, i) => matches(item, value[i], masks, proposed));
  }
  if (isObject(recorded)) {
    const keys = Object.keys(recorded);
    if (!isObject(value) || keys.length !== Object.keys(value).length) return false;
    return keys.every((key) => matches(recorded[key], valueAt(value, [key]), masks, proposed));
  }
  const isNumber = (leaf: Side): boolean => typeof leaf === "number" || leaf instanceof ExactInteger;
  const areAlike =
    (typeof recorded === "string" && typeof value === "string") || (isNumber(recorded) && isNumber(value));
  return areAlike && masks.sameText(String(recorded), String(value), proposed);
}

/** What keeps them from matching. A path has names for the items of a list that all have one. */
export function* differences(recorded: Side, value: Side, masks: Masks, path: JsonPath = []): Generator<Change> {
  if (matches(recorded, value, masks)) return;
  if (isObject(recorded) && isObject(value)) {
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(value)]))
      yield* differences(valueAt(recorded, [key]), valueAt(value, [key]), masks, [...path, key]);
  } else if (Array.isArray(recorded) && Array.isArray(value)) yield* listDifferences(recorded, value, masks, path);
  else if (typeof recorded === "string" && typeof value === "string") {
    const [before, after] = masks.forDisplay(recorded, value);
    yield before === after ? { path, before: recorded, after: value } : { path, before, after };
  } else yield { path, before: recorded, after: value };
}

function* listDifferences(recorded: Json[], list: Json[], masks: Masks, path: JsonPath): Generator<Change> {
  const [old, fresh] = [byName(recorded), byName(list)];
  if (old && fresh) {
    const isReordered = matches(old, fresh, masks);
    if (isReordered) yield { path, before: Object.keys(old), after: Object.keys(fresh) };
    else yield* differences(old, fresh, masks, path);
    return;
  }
  // An item that was put in or taken out must not make all after it look changed.
  const shorter = Math.min(recorded.length, list.length);
  let tail = 0;
  while (tail < shorter && matches(recorded.at(-1 - tail), list.at(-1 - tail), masks)) tail++;
  const [before, after] = [recorded, list].map((items) => items.slice(0, items.length - tail)) as [Json[], Json[]];
  for (let i = 0; i < Math.max(before.length, after.length); i++)
    yield* differences(before[i], after[i], masks, [...path, i]);
}

/** Tools, in any protocol's spelling. */
function byName(items: readonly Json[]): JsonObject | undefined {
  const entries = items.map((item) => {
    const { name, role, function: inner } = objectOf(item);
    return [role ? undefined : textOf(name ?? objectOf(inner).name), inner ?? item] as const;
  });
  const named = Object.fromEntries(entries);
  return entries.every(([name]) => name) && Object.keys(named).length === items.length ? named : undefined;
}
