/** Adjusts p-values by the Benjamini-Hochberg method, and returns them in the order given. */
export function benjaminiHochberg(pValues: readonly number[]): number[] {
  const descending = [...pValues.keys()].sort((a, b) => pValues[b]! - pValues[a]!);
  const adjusted = new Array<number>(pValues.length);
  let least = 1;
  descending.forEach((index, above) => {
    least = Math.min(least, (pValues[index]! * pValues.length) / (pValues.length - above));
    adjusted[index] = least;
  });
  return adjusted;
}
