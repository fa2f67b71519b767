import { showDollars, showNumber } from "../core/display.js";
import type { CostSplit } from "../core/schemas/figures.js";
import type { Finding } from "../core/schemas/report.js";

/** Each part has one label for when it adds to the cost, and one for when it saves. */
const WORDS = {
  calls: ["more calls", "fewer calls"],
  prompts: ["longer prompts", "shorter prompts"],
  outputs: ["longer outputs", "shorter outputs"],
  caching: ["lost caching", "more caching"],
  model: ["another model", "another model"],
  other: ["not in the recorded calls", "not in the recorded calls"],
} as const;
const MIN_SHARE = 0.005;

/** Returns the parts of a change in cost that are large enough to show, with the largest rise first. */
export function costParts(split: CostSplit): { label: string; amount: number; shown: string }[] {
  const all = Object.entries(WORDS).map(([part, words]) => ({ words, amount: split[part as keyof typeof WORDS] }));
  const size = all.reduce((total, { amount }) => total + Math.abs(amount), 0);
  const show = (amount: number): string =>
    split.unit === "usd" ? showDollars(amount) : `${showNumber(amount, 0)} tokens`;
  return all
    .filter(({ amount }) => Math.abs(amount) > size * MIN_SHARE)
    .sort((a, b) => b.amount - a.amount)
    .map(({ words, amount }) => ({
      label: words[amount > 0 ? 0 : 1],
      amount,
      shown: `${amount > 0 ? "+" : "-"}${show(Math.abs(amount))}`,
    }));
}

/** Says where the cost went. A finding that is not about cost has no such lines. */
export function costLines({ cost_split: split }: Finding): string[] {
  const parts = split ? costParts(split) : [];
  if (!parts.length) return [];
  if (parts.every(({ label }) => label === WORDS.other[0]))
    return ["Where it went is unknown: the recorded model calls do not show it."];
  return [`Where it went, in the mean run: ${parts.map(({ label, shown }) => `${label} ${shown}`).join(", ")}.`];
}
