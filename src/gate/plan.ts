// How `alpha` is divided, and how many runs that calls for. All of it is fixed before any new run is seen.
import type { Plan } from "../core/schemas/check-record.js";
import { choose } from "../core/statistics/null-distribution.js";
import { fisherTest, type Tally } from "../core/statistics/two-shares.js";
import {
  FAILURE_SHARE,
  FEATURE_MARGIN,
  FIRST_LOOK_SHARE,
  HIGHEST_STAKE,
  MISS_CHANCE,
  MOST_FOR_FAILURE,
  MOST_RUNS_ADVISED,
  MOST_SCREENING_RUNS,
  PAIR_SHARE,
  POOLED_SHARE,
  SUITE_SCREENING_RUNS,
} from "../core/thresholds.js";
import type { Policy } from "./policy.js";

export interface Shard {
  index: number;
  count: number;
}

export const WHOLE: Shard = { index: 1, count: 1 };

/** What is known of the scenarios that one machine tests. */
export interface SuiteShape {
  /** Those that get new runs, and how many of them have several baseline runs. */
  scenarios: number;
  testable: number;
  shard: Shard;
  /** Whether any of them may have a control. */
  hasControls: boolean;
}

/** The part of `alpha` that one scenario's tests against its baseline have. Each shard keeps to an equal part of it. */
export function scenarioShare({ testable, shard, hasControls }: SuiteShape): number {
  const isPooled = testable > 1 || shard.count > 1;
  return ((hasControls ? 1 - PAIR_SHARE : 1) * (isPooled ? 1 - POOLED_SHARE : 1)) / Math.max(1, testable) / shard.count;
}

/** `place` is the scenario's position among those that get new runs. */
export function planOf(place: number, baselineRuns: number, policy: Policy, shape: SuiteShape): Plan {
  const share = scenarioShare(shape);
  const looks: number[] = [];
  const { minTrials, maxTrials, detect = 1, alpha } = policy;
  const first =
    baselineRuns > 1 ? runsToConfirm(baselineRuns, targetP(alpha, share * FIRST_LOOK_SHARE)) : Number.POSITIVE_INFINITY;
  // Each look takes some of alpha, so they double, and none comes shortly before the last.
  for (let runs = Math.max(first, minTrials); 1.5 * runs <= maxTrials; runs *= 2) looks.push(runs);
  if (baselineRuns > 1 && runsToConfirm(baselineRuns, targetP(alpha, share)) <= maxTrials) looks.push(maxTrials);
  const forSuite = Math.min(MOST_SCREENING_RUNS, Math.ceil((SUITE_SCREENING_RUNS - place) / shape.scenarios));
  const screening = Math.min(maxTrials, Math.max(minTrials, forSuite, runsToSee(detect)));
  return { shard: shape.shard.index, shards: shape.shard.count, screening, looks, share };
}

/** The part of `alpha` that a test at this number of runs has. It is 0 between looks. */
export function shareAt({ looks, share }: Plan, runs: number): number {
  if (!looks.includes(runs)) return 0;
  if (looks.length === 1) return share;
  return share * (runs === looks[0] ? FIRST_LOOK_SHARE : (1 - FIRST_LOOK_SHARE) / (looks.length - 1));
}

/** What is left of a scenario's share for all its features, once failure has had its own part. */
export function shareBesideFailure(share: number): number {
  return share - Math.min(MOST_FOR_FAILURE, FAILURE_SHARE * share);
}

/** The p-value that one feature should be able to reach, in a test that has this share of `alpha`. */
export function targetP(alpha: number, share: number): number {
  return (alpha * shareBesideFailure(share)) / FEATURE_MARGIN;
}

/** The new runs in which a fault that shows in all of them, and in no baseline run, reaches this p-value. */
function runsToConfirm(baselineRuns: number, p: number): number {
  let runs = 1;
  while (smallestP(baselineRuns, runs) > p) runs++;
  return runs;
}

/** The smallest baseline against which that takes at most `newRuns`, if one of a sensible size does. */
export function baselineRunsFor(newRuns: number, p: number): number | undefined {
  for (let runs = 2; runs < 100; runs++) if (runsToConfirm(runs, p) <= newRuns) return runs;
  return undefined;
}

/** The p-value of a perfect split. Equal sides can be swapped, which doubles it for a two-sided test. */
export function smallestP(baselineRuns: number, newRuns: number): number {
  return (baselineRuns === newRuns ? 2 : 1) / choose(baselineRuns + newRuns, newRuns);
}

/** The pairs that confirm a fault which shows in every candidate and no control. */
export function pairsToConfirm(alpha: number, shards: number): number {
  return Math.ceil(Math.log(shards / (alpha * PAIR_SHARE)) / Math.log(1 + HIGHEST_STAKE));
}

/** The runs in which a fault of this frequency shows at least once, but for `MISS_CHANCE`. */
function runsToSee(frequency: number): number {
  return Math.max(1, Math.ceil(Math.log(MISS_CHANCE) / Math.log(1 - frequency) - 1e-9));
}

/** The reverse: a fault that is rarer than this could have stayed out of these runs. */
export function frequencyMissed(runs: number): number {
  return 1 - MISS_CHANCE ** (1 / runs);
}

export interface Sample {
  runs: number;
  onEachSide: boolean;
}

/**
 * The sample that would reach this p-value if further runs were like those so far. A fault that comes and goes can be out of a
 * small baseline's reach however many new runs there are, and then both sides must grow.
 */
export function sampleToConfirm(baseline: Tally, candidates: Tally, p: number): Sample | undefined {
  const grown = ({ shown, known }: Tally, runs: number): Tally => ({
    shown: Math.floor((shown * runs) / known),
    known: runs,
  });
  const reaches = (before: Tally, runs: number): boolean => fisherTest(before, grown(candidates, runs)) <= p;
  for (let runs = candidates.known + 1; runs <= MOST_RUNS_ADVISED; runs++)
    if (reaches(baseline, runs)) return { runs, onEachSide: false };
  for (
    let runs = Math.max(baseline.known, candidates.known + 1);
    runs <= 25 * MOST_RUNS_ADVISED;
    runs += Math.ceil(runs / 10)
  )
    if (reaches(grown(baseline, runs), runs)) return { runs, onEachSide: true };
  return undefined;
}
