// Words a fact that is lost, changed or new, in an answer, a tool's text or a result.

import { mapPair } from "../../core/collections.js";
import { clip, showChangeParts, showValue } from "../../core/display.js";
import { formatPath } from "../../core/json.js";
import type { StatedFact } from "../../engine/statements.js";
import type { Feature } from "../features/feature.js";
import { tallyOf } from "../findings/differences.js";
import { type Describer, inBaseline, inCandidates, withCounts } from "./phrases.js";

/** Names where a fact is stated, as in "The answer", "send_email.body" or "refund's result.refunded". */
export function factPlaceOf({ kind, tool, detail }: Feature, { path }: StatedFact, name: string): string {
  if (detail) return "A reply";
  if (!tool) return path.length ? clip(formatPath(path, "answer"), 100) : "The answer";
  return clip(formatPath(path, kind === "result" ? `${name}'s result` : name), 100);
}

function isBare({ text, place }: StatedFact): boolean {
  return Boolean(place) && /^(?:-?[\d.]+|true|false)$/.test(text);
}

export function showFact(fact: StatedFact): string {
  return isBare(fact) ? fact.text : showValue(fact.text);
}

/** Shows a fact and what took its place. Long ones are cut around their difference. */
function showFacts(fact: StatedFact, replacement: StatedFact): [string, string] {
  const parts = showChangeParts(fact.text, replacement.text);
  return mapPair([fact, replacement], (one, side) => (isBare(one) ? one.text : parts[side]));
}

export const describeFactAgainstOne: Describer = ({ feature }, run, name) => {
  const [fact, replacement] = [feature.fact!, feature.replacementIn!(run)];
  const change = replacement
    ? `: ${showFacts(fact, replacement).join(" -> ")}`
    : ` no longer states ${showFact(fact)}.`;
  return {
    message: factPlaceOf(feature, fact, name) + change,
    old_value: fact.text,
    new_value: replacement?.text,
    idx_a: fact.step,
    idx_b: replacement?.step,
  };
};

export const describeFactAgainstSeveral: Describer = (difference, run, name) => {
  const { feature, sides, baseline } = difference;
  const [fact, replacement] = [feature.fact!, feature.replacementIn!(run)];
  const data = { old_value: fact.text, new_value: replacement?.text };
  if (!replacement)
    return { ...withCounts(`${factPlaceOf(feature, fact, name)} states ${showFact(fact)}`, difference, true), ...data };
  const isAlike = (one: typeof run): number =>
    Number.isNaN(feature.of(one))
      ? Number.NaN
      : Number(!feature.of(one) && feature.replacementIn!(one)?.key === replacement.key);
  const before = { shown: baseline.known - baseline.shown, known: baseline.known };
  const [was, now] = showFacts(fact, replacement);
  return {
    message: `${factPlaceOf(feature, fact, name)}: ${was} ${inBaseline(before)}, ${now} ${inCandidates(tallyOf({ of: isAlike }, sides.candidates))}`,
    ...data,
  };
};

export const describeNewFact: Describer = ({ feature }, run, name) => {
  const fact = feature.replacementIn!(run)!;
  const message = `${factPlaceOf(feature, fact, name)} now states ${showFact(fact)}, which is in neither the task nor any tool's result.`;
  return { message, new_value: fact.text, idx_b: fact.step };
};
