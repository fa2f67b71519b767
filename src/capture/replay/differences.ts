import { ExactInteger, isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../core/json.js";
import type { Change } from "../../engine/changes.js";
import { toolIn } from "../protocols/conversation.js";
import type { Bindings, TextMatcher } from "./text-matcher.js";

type Side = Json | undefined;

/** The fields of a request's body are this many levels down in its form, and its messages one more. */
const FIELD_DEPTH = 2;

/**
 * Remembers the messages of the requests that have matched. A message that matched once matches in every later request,
 * since its ids are bound by then.
 */
export class MatchedParts {
  private readonly pairs = new WeakMap<object, Side>();

  /** The two must match, and the ids that the match proposed must have been accepted. */
  add(recorded: Side, value: Side, depth = 0): void {
    if (typeof recorded !== "object" || !recorded) return;
    if (depth > FIELD_DEPTH) this.pairs.set(recorded, value);
    else if (Array.isArray(recorded))
      for (const [i, item] of recorded.entries()) this.add(item, (value as Json[])[i], depth + 1);
    else if (isObject(recorded)) for (const key in recorded) this.add(recorded[key], valueAt(value, [key]), depth + 1);
  }

  has(recorded: Side, value: Side): boolean {
    return (
      typeof recorded === "object" && recorded !== null && value !== undefined && this.pairs.get(recorded) === value
    );
  }
}

/** Tells whether a value equals the recorded one, apart from volatile tokens. Both must be in comparable form. */
export function matches(
  recorded: Side,
  value: Side,
  matcher: TextMatcher,
  proposed: Bindings = new Map(),
  matched?: MatchedParts,
): boolean {
  if (recorded === value || matched?.has(recorded, value)) return true;
  if (Array.isArray(recorded)) {
    if (!Array.isArray(value) || recorded.length !== value.length) return false;
    return recorded.every((item, i) => matches(item, value[i], matcher, proposed, matched));
  }
  if (isObject(recorded)) {
    const keys = Object.keys(recorded);
    if (!isObject(value) || keys.length !== Object.keys(value).length) return false;
    return keys.every((key) => matches(recorded[key], valueAt(value, [key]), matcher, proposed, matched));
  }
  const isNumber = (leaf: Side): boolean => typeof leaf === "number" || leaf instanceof ExactInteger;
  const areAlike =
    (typeof recorded === "string" && typeof value === "string") || (isNumber(recorded) && isNumber(value));
  return areAlike && matcher.sameText(String(recorded), String(value), proposed);
}

/**
 * Yields each difference that keeps the two from matching. If all items of a list have names, as tools do, a path uses
 * the name and not the index.
 */
export function* differences(
  recorded: Side,
  value: Side,
  matcher: TextMatcher,
  path: JsonPath = [],
): Generator<Change> {
  if (matches(recorded, value, matcher)) return;
  if (isObject(recorded) && isObject(value)) {
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(value)]))
      yield* differences(valueAt(recorded, [key]), valueAt(value, [key]), matcher, [...path, key]);
  } else if (Array.isArray(recorded) && Array.isArray(value)) yield* listDifferences(recorded, value, matcher, path);
  else if (typeof recorded === "string" && typeof value === "string") {
    const [before, after] = matcher.forDisplay(recorded, value);
    yield before === after ? { path, before: recorded, after: value } : { path, before, after };
  } else yield { path, before: recorded, after: value };
}

function* listDifferences(recorded: Json[], list: Json[], matcher: TextMatcher, path: JsonPath): Generator<Change> {
  const [old, current] = [byName(recorded), byName(list)];
  if (old && current) {
    const isReordered = matches(old, current, matcher);
    if (isReordered) yield { path, before: Object.keys(old), after: Object.keys(current) };
    else yield* differences(old, current, matcher, path);
    return;
  }
  // Equal items at the end are set aside, so that one inserted or removed item does not make all later ones look
  // changed.
  const shorter = Math.min(recorded.length, list.length);
  let tail = 0;
  while (tail < shorter && matches(recorded.at(-1 - tail), list.at(-1 - tail), matcher)) tail++;
  const [before, after] = [recorded, list].map((items) => items.slice(0, items.length - tail)) as [Json[], Json[]];
  for (let i = 0; i < Math.max(before.length, after.length); i++)
    yield* differences(before[i], after[i], matcher, [...path, i]);
}

/**
 * Indexes a list of tools, in any protocol's format, by name. Returns undefined unless each item has a name of its own.
 */
function byName(items: readonly Json[]): JsonObject | undefined {
  const entries = items.map(toolIn);
  const named = Object.fromEntries(entries);
  return entries.every(([name]) => name) && Object.keys(named).length === items.length ? named : undefined;
}
