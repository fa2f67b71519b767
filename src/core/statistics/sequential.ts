// Detectors of a rise in a stream. They work on ranks among reference values, and so hold for any skew and any ties.
// Limits in standard deviations were rejected: five baseline runs cannot tell what one is.

/** The part of [0, 1] that a value and its ties take up when it joins the reference, counted from the top. */
export type Place = readonly [from: number, to: number];

/** CUSUM looks for six times the odds of a high value, which is a rise from 10% to 40%. */
const ODDS = 6;
/**
 * Taken off at every step, for the reference's own error. Without it, a value too rare to be in the reference would
 * add up to an alarm in the end, since nothing would speak against it.
 */
const LEAK = 0.04;
/** Page-Hinkley ignores a shift of fewer standard deviations than this. */
const SLACK = 0.15;
/** That of the ranks when one value in ten is high. Rarer highs would each count for too much. */
const LEAST_DEVIATION = 0.15;
/** Page-Hinkley's mean stops moving after this many values, or it would follow a slow drift. */
const MEAN_OF = 1000;

/** How many of `sorted` are below `value`, or with `orEqual` not above it. */
export function countBelow(sorted: readonly number[], value: number, orEqual = false): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < value || (orEqual && sorted[middle] === value)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Counting the value itself is what allows for a small reference: a failure after five passes is one in six. */
export function placeAmong(sorted: readonly number[], value: number): Place {
  const size = sorted.length + 1;
  return [(size - 1 - countBelow(sorted, value, true)) / size, (size - countBelow(sorted, value)) / size];
}

/** The evidence for a rise, and how many of the latest values it rests on. */
export interface Excursion {
  sum: number;
  length: number;
}

function extend(excursion: Excursion, step: number): void {
  excursion.sum = Math.max(0, excursion.sum + step);
  excursion.length = excursion.sum ? excursion.length + 1 : 0;
}

/** Adds the log-likelihood ratio of a place under proportional odds. On 0 and 1 this is the Bernoulli CUSUM. */
export function stepCusum(state: Excursion, [from, to]: Place): void {
  extend(state, Math.log(ODDS / ((1 + (ODDS - 1) * from) * (1 + (ODDS - 1) * to))) - LEAK);
}

/** The sum that a stable stream reaches within 1,000 values with about this chance, as fitted by simulation. */
export function cusumLimit(chance: number): number {
  return Math.log(25 / chance) / 0.9;
}

export interface PageHinkley extends Excursion {
  count: number;
  mean: number;
  variance: number;
}

/** It starts as if it had seen some uniform ranks, so that the first values are not their own mean. */
export function newPageHinkley(): PageHinkley {
  return { sum: 0, length: 0, count: 30, mean: 0.5, variance: 1 / 12 };
}

/** Adds how far a mid-rank is above the running mean. A return from below to the reference's middle is no rise. */
export function stepPageHinkley(state: PageHinkley, [from, to]: Place): void {
  const rank = 1 - (from + to) / 2;
  extend(state, (rank - Math.max(0.5, state.mean)) / Math.max(LEAST_DEVIATION, Math.sqrt(state.variance)) - SLACK);
  if (state.count >= MEAN_OF) return;
  const gap = rank - state.mean;
  state.count++;
  state.mean += gap / state.count;
  state.variance += (gap * (rank - state.mean) - state.variance) / state.count;
}

/** As `cusumLimit`, by Wald's approximation for a random walk that drifts down by the slack. */
export function pageHinkleyLimit(chance: number): number {
  return Math.log((2000 * SLACK ** 2) / chance) / (2 * SLACK);
}
