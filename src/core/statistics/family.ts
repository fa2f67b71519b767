import { ensure } from "../collections.js";
import { choose, rankScores, type Side, TOLERANCE, tailsBySum } from "./null-distribution.js";

/** The values of one feature, one for each run. NaN stands for an unknown value. */
export interface Column {
  values: readonly number[];
  side: Side;
}

interface Test {
  scores: readonly number[];
  tails: Float64Array;
  p: number;
}

/** Permutations are enumerated only if that takes at most this many sums, which is a few milliseconds of work. */
const ENUMERATION_BUDGET = 300_000;

/**
 * Tests many features of the same runs for a difference between a sample and the other runs. Westfall and Young's min-p
 * method controls the chance of any false finding. Unlike Bonferroni's, it loses no power to features that move
 * together, or that could never reach the p-value in question.
 */
export class TestFamily {
  private readonly tests = new Map<string, Test>();
  private readonly testOf = new Map<Column, Test>();
  private readonly size: number;
  private smallestByPermutation?: Float64Array | null;

  /** P-values above `maxExactP` are adjusted by a cheap upper bound, with no enumeration. */
  constructor(
    features: readonly Column[],
    private readonly inSample: readonly boolean[],
    private readonly maxExactP: number,
  ) {
    this.size = inSample.filter(Boolean).length;
    const distributions = new Map<string, Float64Array>();
    for (const feature of features) {
      const scores = orient(rankScores(feature.values), feature.side);
      const test = ensure(this.tests, `${feature.side} ${scores}`, () => {
        const shape = `${feature.side} ${scores.toSorted((a, b) => a - b)}`;
        const tails = ensure(distributions, shape, () => tailsBySum(scores, this.size, feature.side));
        return { scores, tails, p: tails[scores.reduce((total, score, i) => total + (inSample[i] ? score : 0), 0)]! };
      });
      this.testOf.set(feature, test);
    }
  }

  /** Returns a feature's own p-value, before adjustment. */
  pOf(feature: Column): number {
    return this.testOf.get(feature)!.p;
  }

  /** Returns the chance that some feature has a p-value of `p` or less when the sample is drawn at random. */
  adjust(p: number): number {
    if (p >= 1) return 1;
    const within = p * TOLERANCE;
    const smallest = p <= this.maxExactP ? this.enumerate() : null;
    if (smallest)
      return Math.max(p, smallest.reduce((count, value) => count + (value <= within ? 1 : 0), 0) / smallest.length);
    // The chance that any test reaches p is at most the sum of each test's exact chance of reaching it.
    const reach = new Map<Float64Array, number>();
    let bound = 0;
    for (const { tails } of this.tests.values()) {
      bound += ensure(reach, tails, () =>
        tails.reduce((most, tail) => (tail <= within && tail > most ? tail : most), 0),
      );
    }
    return Math.min(1, Math.max(p, bound));
  }

  private enumerate(): Float64Array | null {
    if (this.smallestByPermutation === undefined) {
      const canMatter = ({ tails }: Test): boolean =>
        tails.some((tail) => tail > 0 && tail <= this.maxExactP * TOLERANCE);
      const tests = [...this.tests.values()].filter(canMatter);
      const count = Math.round(choose(this.inSample.length, this.size));
      const isWorthIt = tests.length > 1 && count * tests.length <= ENUMERATION_BUDGET;
      this.smallestByPermutation = isWorthIt ? smallestPValues(tests, this.size, count) : null;
    }
    return this.smallestByPermutation;
  }
}

/** A two-sided test of a feature is also the test of its opposite, so both get the same scores. */
function orient(scores: number[], side: Side): number[] {
  return side === "two-sided" && scores[0] === 1 && scores.every((score) => score <= 1)
    ? scores.map((score) => 1 - score)
    : scores;
}

/** Returns the smallest p-value among `tests` for each possible way to draw the sample. */
function smallestPValues(tests: readonly Test[], size: number, count: number): Float64Array {
  const runs = tests[0]!.scores.length;
  // Drawing the larger side is the same as leaving out the smaller one, and that keeps the recursion shallow.
  const [depth, sign] = size <= runs - size ? [size, 1] : [runs - size, -1];
  const steps = Array.from({ length: runs }, (_, run) => Int32Array.from(tests, ({ scores }) => sign * scores[run]!));
  const sums = Array.from({ length: depth + 1 }, () => new Int32Array(tests.length));
  if (sign < 0) for (const step of steps) for (let t = 0; t < tests.length; t++) sums[0]![t]! -= step[t]!;

  const smallest = new Float64Array(count);
  let found = 0;
  const extend = (taken: number, from: number): void => {
    const before = sums[taken]!;
    if (taken === depth) {
      let least = 1;
      for (let t = 0; t < tests.length; t++) least = Math.min(least, tests[t]!.tails[before[t]!]!);
      smallest[found++] = least;
      return;
    }
    const after = sums[taken + 1]!;
    for (let run = from; run <= runs - (depth - taken); run++) {
      const step = steps[run]!;
      for (let t = 0; t < tests.length; t++) after[t] = before[t]! + step[t]!;
      extend(taken + 1, run + 1);
    }
  };
  extend(0, 0);
  return smallest;
}
