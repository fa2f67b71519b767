// The one-sided two-sample test, exact given the ties. On values of 0 and 1 it is Fisher's exact test. The usual
// asymptotic formula is far too cautious for a handful of values or for many ties, and a baseline has both.
import { minBy } from "../collections.js";

/** A place between two distinct values of the pooled samples: how many lie below it, and how many of those are `usual`. */
type Cut = [below: number, usual: number];

/**
 * The chance that `recent` lies this far above `usual` if both come from one distribution. Where that is plainly over
 * `ofInterest`, a cheaper lower bound that is over it too.
 */
export function kolmogorovSmirnov(usual: readonly number[], recent: readonly number[], ofInterest = 1): number {
  const [m, n] = [usual.length, recent.length];
  const cuts = cutsOf(Float64Array.from(usual).sort(), Float64Array.from(recent).sort());
  // Times m and n, so that gaps are whole numbers and compare exactly.
  const gapAt = (below: number, i: number): number => i * n - (below - i) * m;
  const widest = minBy(cuts, (cut) => -gapAt(...cut)) ?? [0, 0];
  const gap = gapAt(...widest);
  if (!gap) return 1;
  const least = Math.exp(logChoose(m, widest[1]) + logChoose(n, widest[0] - widest[1]) - logChoose(m + n, widest[0]));
  if (least > ofInterest) return least;

  // Deals the pooled values out in rising order. `chances[i]` is that of having dealt i to `usual` with no such gap yet.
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
