import { groupBy } from "../collections.js";
import { sum } from "./summary.js";

export type Side = "greater" | "two-sided";

/** Probabilities are compared within this factor, so that rounding cannot make two equal ones differ. */
export const TOLERANCE = 1 + 1e-9;
/** A rank sum's distribution is counted exactly if that takes at most this many steps: about 35 runs on each side. */
const EXACT_BUDGET = 15_000_000;
const TIES_BUDGET = 1_000_000;

/**
 * Turns values into whole-number scores: their mid-ranks, shifted and scaled to the smallest whole numbers, so that two
 * distinct values become 0 and 1. An unknown value (NaN) takes the middle rank, where it favours neither side.
 */
export function rankScores(values: readonly number[]): number[] {
  const known = values.filter((value) => !Number.isNaN(value)).sort((a, b) => a - b);
  const ranks = new Map<number, number>();
  for (let first = 0, end = 0; first < known.length; first = end) {
    while (known[end] === known[first]) end++;
    ranks.set(known[first]!, first + end - 1);
  }
  const lowest = ranks.get(known[0]!) ?? 0;
  const scores = values.map((value) => (ranks.get(value) ?? Math.max(0, known.length - 1)) - lowest);
  const step = scores.reduce(greatestCommonDivisor, 0) || 1;
  return scores.map((score) => score / step);
}

function greatestCommonDivisor(a: number, b: number): number {
  return b ? greatestCommonDivisor(b, a % b) : a;
}

/**
 * Returns the p-value of each possible sum of `drawn` scores that are picked at random, indexed by the sum. Scores of 0
 * and 1 give Fisher's exact test, and ranks give the Mann-Whitney test with ties.
 */
export function tailsBySum(scores: readonly number[], drawn: number, side: Side): Float64Array {
  const isBinary = scores.every((score) => score <= 1);
  const chances = isBinary ? hypergeometric(scores.length, sum(scores), drawn) : sumDistribution(scores, drawn);
  const centre = (sum(scores) * drawn) / scores.length;
  const extremity = (total: number): number => {
    if (side === "greater") return total;
    return isBinary ? -Math.log(chances[total]!) : Math.abs(total - centre);
  };
  const order = [...chances.keys()].filter((total) => chances[total]! > 0).sort((a, b) => extremity(b) - extremity(a));
  // Sums that cannot occur, or whose chance underflows, keep 0.
  const tails = new Float64Array(chances.length);
  for (let first = 0, end = 0, tail = 0; first < order.length; first = end) {
    while (end < order.length && extremity(order[first]!) - extremity(order[end]!) < 1e-9)
      tail += chances[order[end++]!]!;
    for (let k = first; k < end; k++) tails[order[k]!] = Math.min(1, tail);
  }
  return tails;
}

/** Returns the number of ways to choose `k` items from `n`. */
export function choose(n: number, k: number): number {
  let ways = 1;
  for (let i = 1; i <= Math.min(k, n - k); i++) ways = (ways * (n - i + 1)) / i;
  return k < 0 || k > n ? 0 : ways;
}

function hypergeometric(total: number, marked: number, drawn: number): Float64Array {
  const chances = new Float64Array(Math.min(marked, drawn) + 1);
  const least = Math.max(0, drawn + marked - total);
  // Working outward from the mode by ratios cannot overflow.
  const mode = Math.floor(((drawn + 1) * (marked + 1)) / (total + 2));
  const ratio = (k: number): number => ((marked - k) * (drawn - k)) / ((k + 1) * (total - marked - drawn + k + 1));
  chances[mode] = 1;
  for (let k = mode; k + 1 < chances.length; k++) chances[k + 1] = chances[k]! * ratio(k);
  for (let k = mode - 1; k >= least; k--) chances[k] = chances[k + 1]! / ratio(k);
  return normalised(chances);
}

function sumDistribution(scores: readonly number[], drawn: number): Float64Array {
  const total = sum(scores);
  const fewer = Math.min(drawn, scores.length - drawn);
  const sorted = scores.toSorted((a, b) => a - b);
  const highest = sum(sorted.slice(sorted.length - fewer));
  const isQuick = scores.length * fewer * highest <= EXACT_BUDGET;
  const ofFewer = isQuick
    ? countSums(sorted, fewer, highest)
    : (countByTies(sorted, fewer, highest) ?? normalApproximation(sorted, fewer, highest));
  if (fewer === drawn) return ofFewer;
  return Float64Array.from({ length: total + 1 }, (_, value) => ofFewer[total - value] ?? 0);
}

function countSums(ascending: readonly number[], drawn: number, highest: number): Float64Array {
  const ways = Array.from({ length: drawn + 1 }, () => new Float64Array(highest + 1));
  ways[0]![0] = 1;
  ascending.forEach((score, seen) => {
    const least = Math.max(1, drawn - (ascending.length - 1 - seen));
    for (let taken = Math.min(drawn, seen + 1); taken >= least; taken--) {
      const [from, to] = [ways[taken - 1]!, ways[taken]!];
      for (let total = Math.min(highest, taken * score); total >= score; total--) to[total]! += from[total - score]!;
    }
  });
  return normalised(ways[drawn]!);
}

/**
 * Computes the distribution of the sum by enumerating how many scores are drawn from each group of equal ones. With few
 * distinct values this is quick however many runs there are, and that is also where the normal approximation is worst.
 * It returns undefined if there are too many combinations.
 */
function countByTies(scores: readonly number[], drawn: number, highest: number): Float64Array | undefined {
  const groups = [...groupBy(scores, Number).values()].sort((a, b) => a.length - b.length);
  if (groups.slice(0, -1).reduce((ways, { length }) => ways * (length + 1), 1) > TIES_BUDGET) return undefined;
  const chances = new Float64Array(highest + 1);
  const visit = (g: number, left: number, toDraw: number, total: number, chance: number): void => {
    const group = groups[g]!;
    if (g === groups.length - 1) chances[total + toDraw * group[0]!]! += chance;
    else
      hypergeometric(left, group.length, toDraw).forEach((part, taken) => {
        if (part) visit(g + 1, left - group.length, toDraw - taken, total + taken * group[0]!, chance * part);
      });
  };
  visit(0, scores.length, drawn, 0, 1);
  return chances;
}

function normalApproximation(scores: readonly number[], drawn: number, highest: number): Float64Array {
  const n = scores.length;
  const average = sum(scores) / n;
  const variance = (sum(scores.map((score) => (score - average) ** 2)) * drawn * (n - drawn)) / (n * (n - 1));
  const density = (_: unknown, total: number): number => Math.exp(-((total - drawn * average) ** 2) / (2 * variance));
  return normalised(Float64Array.from({ length: highest + 1 }, density));
}

function normalised(weights: Float64Array): Float64Array {
  const total = weights.reduce((all, weight) => all + weight, 0);
  return weights.map((weight) => weight / total);
}

/**
 * Returns the p-value of `sample` ranking this high among `others`, or this far from the middle in a two-sided test.
 */
export function rankTest(others: readonly number[], sample: readonly number[], side: Side): number {
  const scores = rankScores([...others, ...sample]);
  return tailsBySum(scores, sample.length, side)[sum(scores.slice(others.length))]!;
}
