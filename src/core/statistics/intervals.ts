import { randomSource } from "./random.js";
import { mean, standardDeviation, sum } from "./summary.js";

/** An estimate with its 95% interval. */
export interface Estimate {
  value: number;
  lower: number;
  upper: number;
}

const Z_95 = 1.959963984540054;
const BOOTSTRAP_DRAWS = 1000;

export function wilsonInterval(successes: number, trials: number): Estimate {
  const rate = successes / trials;
  const pull = Z_95 ** 2 / trials;
  const centre = (rate + pull / 2) / (1 + pull);
  const half = Math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull);
  return { value: rate, lower: successes ? centre - half : 0, upper: successes < trials ? centre + half : 1 };
}

/**
 * Estimates the mean of the groups' rates. Runs of one task tend to end alike, so they carry less information than as
 * many independent runs. The interval is therefore Wilson's at the sample size that the spread between groups implies.
 */
export function clusteredRate(groups: readonly (readonly number[])[]): Estimate {
  const rates = groups.map(mean);
  const [rate, count] = [mean(rates), rates.length];
  const independent = count ** 2 / sum(groups.map(({ length }) => 1 / length));
  const implied = (rate * (1 - rate) * count) / standardDeviation(rates) ** 2 || independent;
  const size = Math.max(count, Math.min(independent, implied));
  return { ...wilsonInterval(rate * size, size), value: rate };
}

/** Estimates the chance that `k` runs all succeed. Raising the rate to the power of `k` would overstate it. */
export function passHatK(successes: number, trials: number, k: number): number {
  let chance = 1;
  for (let i = 0; i < k; i++) chance *= Math.max(0, successes - i) / (trials - i);
  return chance;
}

/** Returns the mean with a percentile bootstrap interval. The result is repeatable, whatever the values' order. */
export function bootstrapMean(values: readonly number[], draws = BOOTSTRAP_DRAWS): Estimate {
  return bootstrapMeanOfMeans([values], draws);
}

/** Returns the mean of the groups' means with a percentile bootstrap interval. Each group is resampled separately. */
export function bootstrapMeanOfMeans(groups: readonly (readonly number[])[], draws = BOOTSTRAP_DRAWS): Estimate {
  const sorted = groups.map((values) => Float64Array.from(values).sort());
  if (sorted.every((values) => values[0] === values.at(-1))) {
    const value = mean(sorted.map((values) => values[0]!));
    return { value, lower: value, upper: value };
  }
  const random = randomSource(1);
  const means = new Float64Array(draws);
  for (let draw = 0; draw < draws; draw++) {
    for (const values of sorted) {
      let total = 0;
      for (let i = 0; i < values.length; i++) total += values[Math.floor(random() * values.length)]!;
      means[draw]! += total / values.length / sorted.length;
    }
  }
  means.sort();
  const tail = Math.floor(0.025 * draws);
  return { value: mean(groups.map(mean)), lower: means[tail]!, upper: means[draws - 1 - tail]! };
}

/** Returns the mean of two or more values, with Student's t interval. */
export function tInterval(values: readonly number[]): Estimate {
  const value = mean(values);
  const half = (tQuantile(0.975, values.length - 1) * standardDeviation(values)) / Math.sqrt(values.length);
  return { value, lower: value - half, upper: value + half };
}

/** Returns the bound that one more draw from the same normal distribution stays under with chance `level`. */
export function predictionBound(values: readonly number[], level: number): number {
  const n = values.length;
  return mean(values) + (n < 2 ? 0 : tQuantile(level, n - 1) * standardDeviation(values) * Math.sqrt(1 + 1 / n));
}

/**
 * Returns a quantile of Student's t, for whole degrees of freedom and a `level` above 0.5. It is computed here because
 * the libraries that have it take 70 ms to load.
 */
export function tQuantile(level: number, freedom: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 44; step++) {
    const angle = (low + high) / 2;
    if (centralMass(angle, freedom) < 2 * level - 1) low = angle;
    else high = angle;
  }
  return Math.sqrt(freedom) * Math.tan(low);
}

/** Computes P(|T| < t), where t = sqrt(freedom) tan(angle), as a finite series in the angle's cosine. */
function centralMass(angle: number, freedom: number): number {
  const cosine = Math.cos(angle);
  const odd = freedom % 2;
  let series = 0;
  for (let power = odd, term = odd ? cosine : 1; power <= freedom - 2; power += 2) {
    series += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
}
