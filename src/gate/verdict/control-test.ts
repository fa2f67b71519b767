// Tests candidates against controls, with one e-value for the whole suite. An e-value is like the winnings of a bettor
// who starts with 1 and bets that the candidate will show a suspected difference and its control will not.
//
// Each pair multiplies it by 1 + stake * outcome, where the scenario, the difference and the stake were all chosen
// before the pair was run. If candidate and control are alike, the outcome's mean is 0 and the product is a martingale.
// By Ville's inequality, its chance of ever reaching 1 / alpha is at most alpha, however many differences were tried.

import { groupBy } from "../../core/collections.js";
import type { Sampling } from "../../core/schemas/check-record.js";
import { sum } from "../../core/statistics/summary.js";
import { COST_BAND, PAIR_SHARE } from "../../core/thresholds.js";
import type { Difference } from "../findings/differences.js";
import type { MeasuredRun } from "../runs/measure.js";

/**
 * Returns 1 if only the candidate shows the difference, -1 if only the control does, and otherwise 0. Swapping the two
 * runs must flip the sign, or the test would not be valid.
 */
export function pairOutcomeOf(
  { of, feature, sides }: Difference,
  candidate: MeasuredRun,
  control: MeasuredRun,
): number {
  const rise = sides.baseline.length > 1 ? COST_BAND.minRise : COST_BAND.riseOverOneRun!;
  const total = feature.total ?? feature;
  const exceeds = (a: MeasuredRun, b: MeasuredRun): boolean =>
    feature.resource ? feature.of(a) > rise * feature.of(b) && total.of(a) > total.of(b) : of(a) === 1 && of(b) !== 1;
  return Number(exceeds(candidate, control)) - Number(exceeds(control, candidate));
}

/**
 * Returns the suite's e-value. Each shard has a product of its own, and the mean of those is an e-value too. A shard
 * stops when its product alone brings that mean to the limit, so the merged result blocks whenever a shard did.
 */
export function eValueOf(samplings: readonly Sampling[]): number {
  const shards = [...groupBy(samplings, ({ shard }) => shard).values()].map((shard) => {
    const logs = shard.flatMap(({ pairs }) => pairs.map(({ stake, outcome }) => Math.log1p(stake * outcome)));
    return logs.length ? Math.exp(sum(logs)) / shard[0]!.shards : 0;
  });
  return sum(shards);
}

/** The p-value allows for the pairs having only a part of `alpha`, so it can be compared with `alpha` itself. */
export function pValueOf(prepared: number): number {
  return Math.min(1, Number((1 / (PAIR_SHARE * prepared)).toPrecision(9)));
}
