// This is the one-sided two-sample Kolmogorov-Smirnov test, computed exactly even with ties. On values of 0 and 1 it is
// Fisher's exact test. The usual asymptotic formula is far too cautious for a handful of values or for many ties, and a
// baseline has both.
import { minBy } from "../../core/collections.js";

/**
 * A point between two distinct pooled values: how many values lie below it, and how many of those are the baseline's.
 */
type Cut = [below: number, baseline: number];

/**
 * Returns the chance that `recent` lies this far above `baseline` if both come from one distribution. If a cheap lower
 * bound on that chance already exceeds `ofInterest`, it returns the bound instead.
 */
export function kolmogorovSmirnov(baseline: readonly number[], recent: readonly number[], ofInterest = 1): number {
  const [m, n] = [baseline.length, recent.length];
  const cuts = cutsOf(Float64Array.from(baseline).sort(), Float64Array.from(recent).sort());
  // Gaps are multiplied by m and n, so that they are whole numbers and compare exactly.
  const gapAt = (below: number, i: number): number => i * n - (below - i) * m;
  const widest = minBy(cuts, (cut) => -gapAt(...cut)) ?? [0, 0];
  const gap = gapAt(...widest);
  if (!gap) return 1;
  const lowerBound = Math.exp(
    logChoose(m, widest[1]) + logChoose(n, widest[0] - widest[1]) - logChoose(m + n, widest[0]),
  );
  if (lowerBound > ofInterest) return lowerBound;

  // The pooled values are dealt to the two samples in rising order. `chances[i]` is the chance of having dealt i of
  // them to the baseline without yet reaching the observed gap.
  const chances = new Float64Array(m + 2);
  chances[0] = 1;
  let [p, dealt] = [0, 0];
  for (const [below] of cuts) {
    for (; dealt < below; dealt++) {
      for (let i = Math.min(dealt, m); i >= Math.max(0, dealt - n); i--) {
        const moved = (chances[i]! * (m - i)) / (m + n - dealt);
        chances[i + 1]! += moved;
        chances[i]! *= (n - dealt + i) / (m + n - dealt);
      }
    }
    for (let i = Math.min(below, m); gapAt(below, i) >= gap; i--) {
      p += chances[i]!;
      chances[i] = 0;
    }
  }
  return Math.min(1, p);
}

function cutsOf(a: Float64Array, b: Float64Array): Cut[] {
  const cuts: Cut[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const value = Math.min(a[i] ?? Number.POSITIVE_INFINITY, b[j] ?? Number.POSITIVE_INFINITY);
    while (i < a.length && a[i] === value) i++;
    while (j < b.length && b[j] === value) j++;
    cuts.push([i + j, i]);
  }
  return cuts;
}

function logChoose(n: number, k: number): number {
  let total = 0;
  for (let i = 0; i < Math.min(k, n - k); i++) total += Math.log((n - i) / (i + 1));
  return total;
}
