import { mean, sum } from "./summary.js";

/**
 * Krippendorff's alpha for interval data: 1 less the disagreement within units over that between all values. Each unit
 * lists the values that it was given. Null if no two values differ, since chance would then agree too.
 */
export function krippendorffAlpha(units: readonly (readonly number[])[]): number | null {
  const pairable = units.filter(({ length }) => length > 1);
  const all = pairable.flat();
  if (all.every((value) => value === all[0])) return null;
  return 1 - sum(pairable.map(disagreement)) / disagreement(all);
}

/** Half the squared gaps of all ordered pairs, each value's pairs weighing 1 together. */
function disagreement(values: readonly number[]): number {
  const centre = mean(values);
  return (sum(values.map((value) => (value - centre) ** 2)) * values.length) / (values.length - 1);
}
