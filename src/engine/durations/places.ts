// Learns in which places a duration is measured anew in each run.

import { ensure } from "../../core/collections.js";
import type { Json } from "../../core/json.js";
import { maskDurations } from "./mask.js";
import type { Duration } from "./spelling.js";

export function durationsIn(values: Iterable<Json>): Duration[] {
  const found: Duration[] = [];
  for (const value of values) maskDurations(value, (duration) => !found.push(duration));
  return found;
}

/**
 * Takes the durations of several runs, and returns the places in which any two of them differ. A run that only has more
 * values than another may have looked at more things, so each must have one that the other lacks, or have as many.
 */
export function varyingPlaces(runs: readonly (readonly Duration[])[]): Set<string> {
  const byPlace = new Map<string, Map<number, string[]>>();
  const [measured, alwaysNew] = [new Set<string>(), new Set<string>()];
  for (const [at, durations] of runs.entries())
    for (const { place, text, looksMeasured, isAlwaysNew } of durations) {
      const byRun = ensure(byPlace, place, () => new Map<number, string[]>());
      ensure(byRun, at, () => []).push(text);
      if (isAlwaysNew) alwaysNew.add(place);
      if (looksMeasured) measured.add(place);
    }
  const varies = (place: string): boolean => {
    const sides = [...byPlace.get(place)!.values()].map((texts) => ({ count: texts.length, texts: new Set(texts) }));
    const hasOwn = (a: Set<string>, b: Set<string>): boolean => [...a].some((text) => !b.has(text));
    return sides.some((a) =>
      sides.some((b) => hasOwn(a.texts, b.texts) && (a.count === b.count || hasOwn(b.texts, a.texts))),
    );
  };
  return new Set([...alwaysNew, ...[...measured].filter(varies)]);
}
