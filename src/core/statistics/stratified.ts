import { choose } from "./null-distribution.js";
import { randomSource } from "./random.js";
import { sum } from "./summary.js";

/** One scenario's part in a pooled test. Its last `sampleSize` runs are the candidates. */
export interface Stratum {
  runs: number;
  sampleSize: number;
  /** Returns a larger number the more the runs in `sample` show the change that is being tested for. */
  statistic(sample: readonly number[]): number;
}

const MIN_DRAWS = 40_000;
const MIN_SPLITS = 250;
/**
 * Sampling stops once this many draws are as extreme as the observed value, since more would not change the answer
 * (Besag and Clifford).
 */
const ENOUGH_HITS = 100;

/**
 * Returns the p-value of the sum of the strata's statistics when runs are permuted within each stratum. Each stratum is
 * first reduced to a list of splits: all of them, or the observed one and some random others, which keeps the test
 * exact.
 */
export function stratifiedTest(strata: readonly Stratum[], threshold: number): number {
  const random = randomSource(1);
  const splitsEach = Math.max(MIN_SPLITS, Math.ceil((20 / threshold) ** (1 / strata.length)));
  const pools = strata.map((stratum) =>
    splitsOf(stratum, splitsEach, random).map((sample) => stratum.statistic(sample)),
  );
  const observed = sum(pools.map((pool) => pool[0]!)) - 1e-9;
  if (pools.length === 1) return pools[0]!.filter((value) => value >= observed).length / pools[0]!.length;

  const draws = Math.max(MIN_DRAWS, Math.ceil(10 / threshold));
  let hits = 0;
  for (let draw = 1; draw <= draws; draw++) {
    let total = 0;
    for (const pool of pools) total += pool[Math.floor(random() * pool.length)]!;
    if (total >= observed && ++hits === ENOUGH_HITS) return hits / draw;
  }
  return (hits + 1) / (draws + 1);
}

/** Lists ways to draw the sample, starting with the observed one. */
function splitsOf({ runs, sampleSize }: Stratum, most: number, random: () => number): number[][] {
  const order = Array.from({ length: runs }, (_, i) => runs - 1 - i);
  if (choose(runs, sampleSize) <= 2 * most) return combinations(order, sampleSize);
  const splits = [order.slice(0, sampleSize)];
  while (splits.length < most) {
    for (let i = 0; i < sampleSize; i++) {
      const j = i + Math.floor(random() * (runs - i));
      const held = order[i]!;
      order[i] = order[j]!;
      order[j] = held;
    }
    splits.push(order.slice(0, sampleSize));
  }
  return splits;
}

function combinations(items: readonly number[], size: number): number[][] {
  if (size === 0) return [[]];
  const firsts = items.slice(0, items.length - size + 1);
  return firsts.flatMap((item, i) => combinations(items.slice(i + 1), size - 1).map((rest) => [item, ...rest]));
}

/** Returns a function for the energy distance between a sample and the other runs, given the distances of all pairs. */
export function energyDistance(distances: readonly (readonly number[])[]): (sample: readonly number[]) => number {
  const rowSums = distances.map(sum);
  const total = sum(rowSums);
  return (sample) => {
    let [inside, touching] = [0, 0];
    for (const i of sample) {
      touching += rowSums[i]!;
      for (const j of sample) inside += distances[i]![j]!;
    }
    const [m, n, between] = [sample.length, distances.length - sample.length, touching - inside];
    return (2 * between) / (m * n) - inside / m ** 2 - (total - 2 * between - inside) / n ** 2;
  };
}
