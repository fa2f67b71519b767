// These detectors look for a rise in a stream of values. They work on ranks among reference values, so they hold for
// any skew and any ties. Limits in standard deviations would not work, since five baseline runs are too few to estimate
// one.

/** The part of [0, 1] that a value and its ties take up when it is ranked among the reference values, highest first. */
export type RankRange = readonly [from: number, to: number];

/** CUSUM looks for the odds of a high value to rise by this factor, which takes a rate of 10% to 40%. */
const ODDS = 6;
/**
 * This is subtracted at every step, to allow for error in the reference. Without it, a value too rare to be in the
 * reference would eventually add up to an alarm, since no other value would count against it.
 */
const LEAK = 0.04;
/** Page-Hinkley ignores a shift of fewer standard deviations than this. */
const SLACK = 0.15;
/**
 * This floor is the standard deviation of the ranks when one value in ten is high. Without it, each rarer high value
 * would count for too much.
 */
const MIN_DEVIATION = 0.15;
/** Page-Hinkley's mean stops moving after this many values, or it would follow a slow drift. */
const MAX_VALUES_IN_MEAN = 1000;

/** Counts the items of `sorted` that are below `value`. With `orEqual`, it counts equal items too. */
export function countBelow(sorted: readonly number[], value: number, orEqual = false): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < value || (orEqual && sorted[middle] === value)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Ranks `value` among the reference values. The value itself is counted too, which allows for a small reference: a
 * failure after five passes is one in six.
 */
export function rankAmong(sorted: readonly number[], value: number): RankRange {
  const size = sorted.length + 1;
  return [(size - 1 - countBelow(sorted, value, true)) / size, (size - countBelow(sorted, value)) / size];
}

/** The evidence for a rise so far (`sum`), and how many of the latest values it rests on (`length`). */
export interface Excursion {
  sum: number;
  length: number;
}

function extend(excursion: Excursion, step: number): void {
  excursion.sum = Math.max(0, excursion.sum + step);
  excursion.length = excursion.sum ? excursion.length + 1 : 0;
}

/**
 * Adds the log-likelihood ratio of a rank under proportional odds. On values of 0 and 1 this is the Bernoulli CUSUM.
 */
export function stepCusum(state: Excursion, [from, to]: RankRange): void {
  extend(state, Math.log(ODDS / ((1 + (ODDS - 1) * from) * (1 + (ODDS - 1) * to))) - LEAK);
}

/**
 * Returns the sum that a stable stream reaches within 1,000 values with about this chance. It is fitted by simulation.
 */
export function cusumLimit(chance: number): number {
  return Math.log(25 / chance) / 0.9;
}

export interface PageHinkley extends Excursion {
  count: number;
  mean: number;
  variance: number;
}

/** The detector starts as if it had seen 30 uniform ranks, so that the first values alone do not set the mean. */
export function newPageHinkley(): PageHinkley {
  return { sum: 0, length: 0, count: 30, mean: 0.5, variance: 1 / 12 };
}

/**
 * Adds how far a mid-rank is above the running mean. A stream that was low and returns to the middle of the reference
 * does not count as rising.
 */
export function stepPageHinkley(state: PageHinkley, [from, to]: RankRange): void {
  const rank = 1 - (from + to) / 2;
  extend(state, (rank - Math.max(0.5, state.mean)) / Math.max(MIN_DEVIATION, Math.sqrt(state.variance)) - SLACK);
  if (state.count >= MAX_VALUES_IN_MEAN) return;
  const gap = rank - state.mean;
  state.count++;
  state.mean += gap / state.count;
  state.variance += (gap * (rank - state.mean) - state.variance) / state.count;
}

/**
 * Returns the sum that a stable stream reaches within 1,000 values with about this chance. It is Wald's approximation
 * for a random walk that drifts down by `SLACK`.
 */
export function pageHinkleyLimit(chance: number): number {
  return Math.log((2000 * SLACK ** 2) / chance) / (2 * SLACK);
}
