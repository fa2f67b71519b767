// The test against controls: one e-value for the whole suite.
//
// Each pair multiplies it by 1 + stake * outcome, where the scenario, the question and the stake were all chosen before
// the pair was drawn. If candidate and control are alike, the outcome's mean is 0 and the product is a martingale. By
// Ville's inequality it ever reaches 1 / alpha with a chance of at most alpha, however many questions were tried.

import { groupBy } from "../core/collections.js";
import type { Sampling } from "../core/schemas/check-record.js";
import { sum } from "../core/statistics/summary.js";
import { COST_BAND, PAIR_SHARE } from "../core/thresholds.js";
import type { Difference } from "./differences.js";
import type { MeasuredRun } from "./measure.js";

/** 1 if only the candidate shows the difference, and -1 if only the control does. To swap the two runs flips its sign. */
export function outcomeOf({ of, feature, sides }: Difference, candidate: MeasuredRun, control: MeasuredRun): number {
  const rise = sides.baseline.length > 1 ? COST_BAND.leastRise : COST_BAND.riseOverOneRun!;
  const total = feature.total ?? feature;
  const exceeds = (a: MeasuredRun, b: MeasuredRun): boolean =>
    feature.spend ? feature.of(a) > rise * feature.of(b) && total.of(a) > total.of(b) : of(a) === 1 && of(b) !== 1;
  return Number(exceeds(candidate, control)) - Number(exceeds(control, candidate));
}

/**
 * Each shard has a product of its own, and their mean is an e-value too. It reaches 1 / alpha whenever one shard's
 * reaches its own limit, which is where that shard stopped.
 */
export function evidenceIn(samplings: readonly Sampling[]): number {
  const shards = [...groupBy(samplings, ({ shard }) => shard).values()].map((shard) => {
    const logs = shard.flatMap(({ pairs }) => pairs.map(({ stake, outcome }) => Math.log1p(stake * outcome)));
    return logs.length ? Math.exp(sum(logs)) / shard[0]!.shards : 0;
  });
  return sum(shards);
}

export function pValueOf(evidence: number): number {
  return Math.min(1, Number((1 / (PAIR_SHARE * evidence)).toPrecision(9)));
}
