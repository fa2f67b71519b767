// Tests of whether something is more common in a sample than in a reference. Both are one-sided.
import { TOLERANCE, tailsBySum } from "./null-distribution.js";

/** How many of some runs show something, of those that say. */
export interface Tally {
  shown: number;
  known: number;
}

/** The highest chance is sought at this many rates, which finds it to three digits. */
const RATES_TRIED = 200;

/** Fisher's p-value for each number that the sample may have of the `shown` among all runs. */
function fisherTails(runs: number, shown: number, sampleSize: number): Float64Array {
  return tailsBySum(
    Array.from({ length: runs }, (_, run) => Number(run < shown)),
    sampleSize,
    "greater",
  );
}

export function fisherTest(reference: Tally, sample: Tally): number {
  return fisherTails(reference.known + sample.known, reference.shown + sample.shown, sample.known)[sample.shown]!;
}

/**
 * Boschloo's test: the chance of a Fisher p-value this small, at whichever shared rate makes that likeliest. It does not
 * take the total as given, so 5 of 5 against 0 of 5 has a p-value of 1 in 1,024 where Fisher's test gives 1 in 252.
 */
export function boschlooTest(reference: Tally, sample: Tally): number {
  const runs = reference.known + sample.known;
  const observed = fisherTest(reference, sample);
  let logWays = 0;
  const byTotal = Array.from({ length: runs + 1 }, (_, total) => {
    if (total) logWays += Math.log((runs - total + 1) / total);
    const tails = fisherTails(runs, total, sample.known);
    return (
      logWays + Math.log(tails.reduce((most, tail) => (tail <= observed * TOLERANCE && tail > most ? tail : most), 0))
    );
  });
  let highest = 0;
  for (let step = 1; step < RATES_TRIED; step++) {
    // These rates lie closer together near 0 and 1, where the binomial distribution changes fastest.
    const rate = Math.sin((step / RATES_TRIED) * (Math.PI / 2)) ** 2;
    const chanceOf = (total: number): number => total * Math.log(rate) + (runs - total) * Math.log1p(-rate);
    highest = Math.max(
      highest,
      byTotal.reduce((sum, log, total) => sum + Math.exp(log + chanceOf(total)), 0),
    );
  }
  return Math.min(observed, highest);
}
