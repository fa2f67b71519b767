// These one-sided tests ask whether something is more common in a sample than in a reference.
import { TOLERANCE, tailsBySum } from "./null-distribution.js";

/** A count of the runs that show something (`shown`), out of the runs for which that is known (`known`). */
export interface Tally {
  shown: number;
  known: number;
}

export function shareOf({ shown, known }: Tally): number {
  return known && shown / known;
}

/** Boschloo's test tries this many rates in search of the highest chance, which finds it to three digits. */
const RATES_TRIED = 200;

/** Returns Fisher's p-value for each number of the `shown` runs that could fall in the sample. */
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
 * Boschloo's test gives the chance of a Fisher p-value this small, at whichever shared rate makes that likeliest. It
 * does not take the total as fixed, so 5 of 5 against 0 of 5 has a p-value of 1 in 1,024 where Fisher's test gives 1 in
 * 252.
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
