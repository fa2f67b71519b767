import { mean, sum } from "./summary.js";

/**
 * Computes Krippendorff's alpha for interval data: 1 minus the ratio of the disagreement within units to the
 * disagreement among all values. Each unit lists the values that it was given. The result is null if no two values
 * differ, since agreement then cannot be told from chance.
 */
export function krippendorffAlpha(units: readonly (readonly number[])[]): number | null {
  const pairable = units.filter(({ length }) => length > 1);
  const all = pairable.flat();
  if (all.every((value) => value === all[0])) return null;
  return 1 - sum(pairable.map(disagreement)) / disagreement(all);
}

/** Returns half the sum of squared differences over all ordered pairs, weighted so that each value's pairs total 1. */
function disagreement(values: readonly number[]): number {
  const centre = mean(values);
  return (sum(values.map((value) => (value - centre) ** 2)) * values.length) / (values.length - 1);
}
