// Finds which parts of a change bring a fault, from noisy trials of subsets of those parts.
//
// Each hypothesis names a few parts, and says that the fault has a high rate when they are on, and a low rate otherwise.
// Both rates are unknown, and are summed out over a grid. The next subset is the one whose outcome is expected to say the
// most about which hypothesis holds.

import { minBy } from "../collections.js";
import { sum } from "./summary.js";

/** With `needs` "all", the parts do harm only together. With "any", each does by itself. No parts means that none matters. */
export interface Hypothesis {
  parts: readonly number[];
  needs: "all" | "any";
}

/** Beyond this many parts there are too many pairs to weigh, so the caller groups them first. */
export const MAX_PARTS = 64;
const MAX_PARTS_FOR_TRIPLES = 16;
/** One harmful edit is the usual case. Each share is spread evenly over the hypotheses of its kind. */
const PRIOR = { none: 0.1, one: 0.7, both: 0.1, either: 0.07, three: 0.03 };
const HIGH_RATES = [0.15, 0.25, 0.4, 0.55, 0.7, 0.85, 0.98];
/** A check has confirmed that the agent seldom had the fault before, so the lowest rate has most of the weight. */
const LOW_RATES: [rate: number, weight: number][] = [
  [0.003, 0.7],
  [0.04, 0.15],
  [0.12, 0.08],
  [0.25, 0.05],
  [0.45, 0.02],
];
const RATE_PAIRS = HIGH_RATES.flatMap((high) =>
  LOW_RATES.flatMap(([low, weight]) => (2 * low <= high ? { high, low, weight } : [])),
);
const EQUAL_RATES = HIGH_RATES.map((rate) => ({ high: rate, low: rate, weight: 1 }));
/** The next subset is chosen by this many of the likeliest hypotheses, and among this many random subsets. */
const WEIGHED = 300;
const RANDOM_SUBSETS = 24;

interface Belief extends Hypothesis {
  prior: number;
  /** These count the trials in which it was on, and those of them that showed the fault. */
  on: number;
  onFaults: number;
  chance: number;
  /** These are the expected rates when it is on and off, given the trials so far. */
  high: number;
  low: number;
}

type Subset = ReadonlySet<number>;

export class GroupTest {
  private readonly beliefs: Belief[];
  private readonly all: number[];
  private trials = 0;
  private faults = 0;

  constructor(
    count: number,
    private readonly random: () => number,
  ) {
    this.all = Array.from({ length: count }, (_, i) => i);
    const extended = (sets: number[][]): number[][] =>
      sets.flatMap((set) => this.all.slice(set.at(-1)! + 1).map((i) => [...set, i]));
    const ones = this.all.map((i) => [i]);
    const pairs = extended(ones);
    const kind = (sets: number[][], needs: Hypothesis["needs"], share: number): Belief[] =>
      sets.map((parts) => ({
        parts,
        needs,
        prior: share / sets.length,
        on: 0,
        onFaults: 0,
        chance: 0,
        high: 0,
        low: 0,
      }));
    this.beliefs = [
      ...kind([[]], "all", PRIOR.none),
      ...kind(ones, "all", PRIOR.one),
      ...kind(pairs, "all", PRIOR.both),
      ...kind(pairs, "any", PRIOR.either),
      ...kind(count > MAX_PARTS_FOR_TRIPLES ? [] : extended(pairs), "all", PRIOR.three),
    ];
    this.update();
  }

  get likeliest(): Hypothesis & { chance: number } {
    const { parts, needs, chance } = this.beliefs[0]!;
    return { parts, needs, chance };
  }

  add(subset: Subset, hasFault: boolean): void {
    this.trials++;
    this.faults += Number(hasFault);
    for (const belief of this.beliefs) {
      if (!isOn(belief, subset)) continue;
      belief.on++;
      belief.onFaults += Number(hasFault);
    }
    this.update();
  }

  /** Gives up each hypothesis that `isOut` picks, whatever the trials say of it. */
  drop(isOut: (hypothesis: Hypothesis) => boolean): void {
    for (const belief of this.beliefs) if (belief.parts.length && isOut(belief)) belief.prior = 0;
    this.update();
  }

  /** Returns the subset that is worth trying next, among those that `mayTry` allows. */
  next(mayTry: (subset: Subset) => boolean = () => true): Subset | undefined {
    const weighed = this.beliefs.slice(0, WEIGHED);
    const total = sum(weighed.map(({ chance }) => chance));
    const information = (subset: Subset): number => {
      let [rate, noise] = [0, 0];
      for (const belief of weighed) {
        const own = isOn(belief, subset) ? belief.high : belief.low;
        rate += (belief.chance / total) * own;
        noise += (belief.chance / total) * entropyOf(own);
      }
      return entropyOf(rate) - noise;
    };
    return minBy(this.candidates().filter(mayTry), (subset) => -information(subset));
  }

  private candidates(): Subset[] {
    const without = (parts: readonly number[]): number[] => this.all.filter((i) => !parts.includes(i));
    const leading = this.beliefs.slice(0, 4).flatMap(({ parts }) => [parts, without(parts), ...parts.map((i) => [i])]);
    // Two parts that act only together are seldom both in a random half, so larger subsets are offered too.
    const drawn = Array.from({ length: RANDOM_SUBSETS }, (_, k) =>
      this.all.filter(() => this.random() < (k % 3 ? 0.45 : 0.7)),
    );
    const withLeader = drawn.slice(0, 8).map((parts) => [...parts, ...this.beliefs[0]!.parts.slice(0, 1)]);
    return [[], this.all, ...leading, ...drawn, ...withLeader].map((parts) => new Set(parts));
  }

  private update(): void {
    // Hypotheses with the same counts have the same likelihood, and there are few distinct counts.
    const known = new Map<number, Fit>();
    for (const belief of this.beliefs) {
      const { parts, on, onFaults } = belief;
      const key = parts.length ? on * (this.faults + 1) + onFaults : -1;
      if (!known.has(key))
        known.set(
          key,
          fitOf(parts.length ? RATE_PAIRS : EQUAL_RATES, [on, onFaults], [this.trials - on, this.faults - onFaults]),
        );
      const { likelihood, high, low } = known.get(key)!;
      belief.chance = belief.prior * likelihood;
      belief.high = high;
      belief.low = low;
    }
    const total = sum(this.beliefs.map(({ chance }) => chance));
    for (const belief of this.beliefs) belief.chance /= total;
    this.beliefs.sort((a, b) => b.chance - a.chance);
  }
}

function isOn({ parts, needs }: Hypothesis, subset: Subset): boolean {
  return needs === "all" ? parts.every((i) => subset.has(i)) : parts.some((i) => subset.has(i));
}

interface Fit {
  likelihood: number;
  high: number;
  low: number;
}
type Counts = [trials: number, faults: number];

function fitOf(grid: typeof RATE_PAIRS, on: Counts, off: Counts): Fit {
  const chanceOf = (rate: number, [trials, faults]: Counts): number => rate ** faults * (1 - rate) ** (trials - faults);
  const weights = grid.map(({ high, low, weight }) => weight * chanceOf(high, on) * chanceOf(low, off));
  const total = sum(weights) || Number.MIN_VALUE;
  const expected = (key: "high" | "low"): number => sum(grid.map((rates, i) => rates[key] * weights[i]!)) / total;
  return { likelihood: total / sum(grid.map(({ weight }) => weight)), high: expected("high"), low: expected("low") };
}

function entropyOf(rate: number): number {
  return rate <= 0 || rate >= 1 ? 0 : -rate * Math.log2(rate) - (1 - rate) * Math.log2(1 - rate);
}
