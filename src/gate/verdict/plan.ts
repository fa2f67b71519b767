// Divides `alpha` among the tests, and works out how many runs they need. All of it is fixed before any candidate is
// seen.
//
// A "look" is a number of candidates at which a scenario is tested against its baseline. With looks at 8, 16 and 40
// runs, it is tested three times, and each test uses a part of the scenario's share of `alpha`.

import type { Plan } from "../../core/schemas/check-record.js";
import { choose } from "../../core/statistics/null-distribution.js";
import { fisherTest, type Tally } from "../../core/statistics/two-shares.js";
import {
  FAILURE_SHARE,
  FEATURE_MARGIN,
  FIRST_LOOK_SHARE,
  MAX_FAILURE_ALPHA_SHARE,
  MAX_RUNS_ADVISED,
  MAX_SCREENING_RUNS,
  MAX_STAKE,
  MISS_CHANCE,
  PAIR_SHARE,
  POOLED_SHARE,
  SUITE_SCREENING_RUNS,
} from "../../core/thresholds.js";
import type { Policy } from "../policy.js";

export interface Shard {
  index: number;
  count: number;
}

export const WHOLE_SUITE: Shard = { index: 1, count: 1 };

/** Describes the scenarios that one shard tests. */
export interface SuiteShape {
  /** How many scenarios get live runs. */
  scenarios: number;
  /** How many of those have several baseline runs, and so can be tested against their baseline. */
  testable: number;
  shard: Shard;
  /** Whether any of the scenarios may have a control. */
  hasControls: boolean;
}

/**
 * Returns the part of `alpha` that one scenario's tests against its baseline may use. Each shard gets an equal part.
 */
export function scenarioShare({ testable, shard, hasControls }: SuiteShape): number {
  const isPooled = testable > 1 || shard.count > 1;
  return ((hasControls ? 1 - PAIR_SHARE : 1) * (isPooled ? 1 - POOLED_SHARE : 1)) / Math.max(1, testable) / shard.count;
}

/** `position` is the scenario's index among those that get live runs. */
export function planOf(position: number, baselineRuns: number, policy: Policy, shape: SuiteShape): Plan {
  const share = scenarioShare(shape);
  const looks: number[] = [];
  const { minTrials, maxTrials, detect = 1, alpha } = policy;
  const first =
    baselineRuns > 1 ? runsToConfirm(baselineRuns, targetP(alpha, share * FIRST_LOOK_SHARE)) : Number.POSITIVE_INFINITY;
  // Each look uses up some of alpha, so the number of runs doubles between looks, and none comes shortly before the
  // last.
  for (let runs = Math.max(first, minTrials); 1.5 * runs <= maxTrials; runs *= 2) looks.push(runs);
  if (baselineRuns > 1 && runsToConfirm(baselineRuns, targetP(alpha, share)) <= maxTrials) looks.push(maxTrials);
  const forSuite = Math.min(MAX_SCREENING_RUNS, Math.ceil((SUITE_SCREENING_RUNS - position) / shape.scenarios));
  const screening = Math.min(maxTrials, Math.max(minTrials, forSuite, runsToSee(detect)));
  return { shard: shape.shard.index, shards: shape.shard.count, screening, looks, share };
}

/** Returns the part of `alpha` that a test at this number of runs may use. It is 0 between looks. */
export function shareAt({ looks, share }: Plan, runs: number): number {
  if (!looks.includes(runs)) return 0;
  if (looks.length === 1) return share;
  return share * (runs === looks[0] ? FIRST_LOOK_SHARE : (1 - FIRST_LOOK_SHARE) / (looks.length - 1));
}

/** Returns what is left of a scenario's share for all its features, once the test of failure has taken its own part. */
export function shareAfterFailureTest(share: number): number {
  return share - Math.min(MAX_FAILURE_ALPHA_SHARE, FAILURE_SHARE * share);
}

/** Returns the p-value that one feature should be able to reach, in a test that has this share of `alpha`. */
export function targetP(alpha: number, share: number): number {
  return (alpha * shareAfterFailureTest(share)) / FEATURE_MARGIN;
}

/** Returns how many candidates it takes to reach `p`, for a fault that shows in all of them and in no baseline run. */
function runsToConfirm(baselineRuns: number, p: number): number {
  let runs = 1;
  while (smallestP(baselineRuns, runs) > p) runs++;
  return runs;
}

/**
 * Returns the fewest baseline runs against which `newRuns` candidates can reach `p`, or undefined if 99 are too few.
 */
export function baselineRunsFor(newRuns: number, p: number): number | undefined {
  for (let runs = 2; runs < 100; runs++) if (runsToConfirm(runs, p) <= newRuns) return runs;
  return undefined;
}

/**
 * Returns the p-value of a difference that shows in every candidate and in no baseline run. Sides of equal size can be
 * swapped, which doubles it for a two-sided test.
 */
export function smallestP(baselineRuns: number, newRuns: number): number {
  return (baselineRuns === newRuns ? 2 : 1) / choose(baselineRuns + newRuns, newRuns);
}

/** Returns how many pairs it takes to confirm a fault that shows in every candidate and in no control. */
export function pairsToConfirm(alpha: number, shards: number): number {
  return Math.ceil(Math.log(shards / (alpha * PAIR_SHARE)) / Math.log(1 + MAX_STAKE));
}

/** Returns how many runs it takes for a fault of this frequency to go unseen with a chance of only `MISS_CHANCE`. */
function runsToSee(frequency: number): number {
  return Math.max(1, Math.ceil(Math.log(MISS_CHANCE) / Math.log(1 - frequency) - 1e-9));
}

/**
 * This is the inverse of `runsToSee`: a fault that is rarer than the result could well have gone unseen in so many
 * runs.
 */
export function frequencyMissed(runs: number): number {
  return 1 - MISS_CHANCE ** (1 / runs);
}

export interface SampleSize {
  runs: number;
  onEachSide: boolean;
}

/**
 * Estimates how many runs it would take to reach `p`, if further runs were like those so far. Against a small baseline,
 * no number of candidates can confirm a fault that comes and goes, and then both sides must grow.
 */
export function sampleSizeToConfirm(baseline: Tally, candidates: Tally, p: number): SampleSize | undefined {
  const grown = ({ shown, known }: Tally, runs: number): Tally => ({
    shown: Math.floor((shown * runs) / known),
    known: runs,
  });
  const reaches = (before: Tally, runs: number): boolean => fisherTest(before, grown(candidates, runs)) <= p;
  for (let runs = candidates.known + 1; runs <= MAX_RUNS_ADVISED; runs++)
    if (reaches(baseline, runs)) return { runs, onEachSide: false };
  for (
    let runs = Math.max(baseline.known, candidates.known + 1);
    runs <= 25 * MAX_RUNS_ADVISED;
    runs += Math.ceil(runs / 10)
  )
    if (reaches(grown(baseline, runs), runs)) return { runs, onEachSide: true };
  return undefined;
}
