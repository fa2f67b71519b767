// Finds where the candidates differ from the baseline, by the rule table. The same code serves one baseline run or
// many.

import { groupBy, mapPair } from "../../core/collections.js";
import { formatPath } from "../../core/json.js";
import { type FeatureRule, FINDING_CODES, type FindingCode, RULES, WEIGHTS } from "../../core/rules.js";
import { predictionBound } from "../../core/statistics/intervals.js";
import { geometricMean, median } from "../../core/statistics/summary.js";
import { shareOf, type Tally } from "../../core/statistics/two-shares.js";
import { type Band, MIN_LATENCY_SHOWN, MIN_RISE_SHOWN, RARE_FAILURE_SHARE, RARE_SHARE } from "../../core/thresholds.js";
import { amountsOf, type Feature, type Sides } from "../features/feature.js";
import type { MeasuredRun } from "../runs/measure.js";

/** Bounds are multiplied by this, so that rounding cannot put a rise of exactly the limit over the limit. */
const JUST_OVER = 1 + 1e-9;

const RULES_BY_KIND = groupBy(
  FINDING_CODES.flatMap((code) =>
    Object.entries(RULES[code].features ?? {}).map(([kind, featureRule]) => ({ code, kind, featureRule })),
  ),
  ({ kind }) => kind,
);

/**
 * For example, `refund.amount` is 2000 in 0 of 5 baseline runs and in 8 of 8 candidates. A difference is a yes-or-no
 * question about one feature, with the count of runs on each side that answer yes. Such a run "shows" the difference.
 */
export interface Difference {
  code: FindingCode;
  featureRule: FeatureRule;
  feature: Feature;
  /**
   * This identifies the finding by its code, tool and argument. The same finding has the same subject in any scenario.
   */
  subject: string;
  /** A run shows the difference if its feature is at least `bound` or, with a sign of -1, at most `bound`. */
  sign: 1 | -1;
  bound: number;
  /** Returns 1 if the run shows the difference, 0 if it does not, and NaN if that is unknown. */
  of(run: MeasuredRun): number;
  sides: Sides;
  baseline: Tally;
  candidates: Tally;
  /** Whether the baseline's runs agree on the feature, and the candidates that show the difference depart from them. */
  breaksHabit: boolean;
}

/** Returns the differences that a larger share of the candidates show than of the baseline's runs. */
export function differencesIn(sides: Sides, features: readonly Feature[]): Difference[] {
  const runs = [...sides.baseline, ...sides.candidates];
  const varies = ({ of }: Feature): boolean => {
    const first = of(runs[0]!);
    return runs.some((run) => of(run) !== first);
  };
  return features
    .filter(varies)
    .flatMap((feature) => possibleDifferencesOf(feature, sides))
    .filter(({ baseline, candidates }) => shareOf(candidates) > shareOf(baseline))
    .filter((difference) => sides.baseline.length > 1 || !cameWithWholeCalls(difference));
}

/**
 * If the baseline refunds order A, and the candidate refunds A and B, then a call was added and no argument changed.
 * This recognises such a case between two runs: values were only gained, or only lost, along with whole calls.
 */
function cameWithWholeCalls(difference: Difference): boolean {
  const { feature, sides } = difference;
  if (!feature.argumentIn) return false;
  const runs = [sides.baseline[0]!, exampleOf(difference)] as const;
  const [before, after] = mapPair(runs, (run) => feature.useIn!(run)!.calls.length);
  const [fewer, more] = (before < after ? runs : runs.toReversed()).map((run) => feature.argumentIn!(run)?.values);
  if (before === after) return false;
  for (const value of fewer?.keys() ?? []) if (!more?.has(value)) return false;
  return true;
}

/** Returns every difference that the rule table defines on a feature, whether or not any run shows it. */
export function possibleDifferencesOf(feature: Feature, sides: Sides): Difference[] {
  const before = amountsOf({ of: feature.inBaseline ?? feature.of }, sides.baseline);
  const argument = feature.path && formatPath(feature.path);
  return (before.length ? featureRulesOf(feature) : []).flatMap(({ code, featureRule }) =>
    signsOf(featureRule).flatMap((sign) =>
      boundsOf(
        featureRule,
        before.map((value) => sign * value),
        sign,
        sides,
      ).map((bound, rank): Difference => {
        const floor = feature.total && bandOf(featureRule, amountsOf(feature.total, sides.baseline)).floor;
        const of = (run: MeasuredRun): number => {
          const value = sign * feature.of(run);
          return Number.isNaN(value) ? value : Number(value >= bound && (!floor || feature.total!.of(run) >= floor));
        };
        const [baseline, candidates] = [tallyOf({ of }, sides.baseline), tallyOf({ of }, sides.candidates)];
        const scale = featureRule.leastEffect?.scale ?? "count";
        const baselineAgrees =
          scale !== "count" || (before.length === sides.baseline.length && new Set(before).size === 1);
        // In a large baseline a few runs always lie outside the band, so it is enough that every candidate does.
        const isNew = !baseline.shown || (scale === "band" && isInEveryCandidate({ candidates, sides }));
        const breaksHabit = rank === 0 && baselineAgrees && isNew && !(feature.role === "indirect" && sign > 0);
        const subject = subjectOf({ code, tool: feature.tool, argument }) + (feature.detail ?? "");
        return {
          code,
          featureRule,
          feature,
          subject,
          sign,
          bound: sign * bound,
          of,
          sides,
          baseline,
          candidates,
          breaksHabit,
        };
      }),
    ),
  );
}

function signsOf({ direction }: FeatureRule): (1 | -1)[] {
  return direction === "either" ? [1, -1] : [direction === "up" ? 1 : -1];
}

/**
 * Returns the values from which a feature counts as different. The first is the strictest, and is normally beyond every
 * baseline run. A second, if there is one, is nearer to the typical run.
 */
function boundsOf(featureRule: FeatureRule, before: readonly number[], sign: number, { baseline }: Sides): number[] {
  const effect = featureRule.leastEffect;
  if (!effect) return [sign > 0 ? 1 : 0];
  const [highest, typical] = [before.reduce((a, b) => Math.max(a, b)), median(before)];
  const distinct = (...bounds: number[]): number[] => [...new Set(bounds)];
  switch (effect.scale) {
    case "count":
      return distinct(highest + 1, Math.floor(typical) + 1);
    case "factor":
      return distinct(...[highest, typical].map((value) => effect.factor * Math.max(1, value)));
    case "size": {
      const magnitude = before.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
      const beyond = (factor: number): number => (highest < 0 ? highest / factor : magnitude * factor * JUST_OVER);
      return before.length > 1 && magnitude ? effect.factors.map(beyond) : [];
    }
    case "limit":
      return [(baseline.length > 1 ? effect.overSeveral : effect.overOneRun) * JUST_OVER];
    case "band": {
      if (baseline.length === 1)
        return effect.band.riseOverOneRun ? [typical * effect.band.riseOverOneRun * JUST_OVER] : [];
      const { upper, floor } = bandOf(featureRule, before);
      return distinct(upper, floor);
    }
  }
}

/**
 * Works out the normal range of an amount. `typical` is the geometric mean, `floor` is the least amount that is a rise
 * worth reporting, and `upper` also allows for the baseline's spread. Cost, latency and length are skewed and change by
 * factors, so this is done on a log scale.
 */
export function bandOf(
  { leastEffect }: FeatureRule,
  amounts: readonly number[],
): { typical: number; floor: number; upper: number } {
  const { level, minRise, minGap = 0 } = (leastEffect as { band: Band }).band;
  const typical = geometricMean(amounts);
  const floor = Math.max(typical * minRise, typical + minGap) * JUST_OVER;
  return { typical, floor, upper: Math.max(floor, Math.exp(predictionBound(amounts.map(Math.log), level))) };
}

function featureRulesOf({ kind, weight }: Feature): { code: FindingCode; featureRule: FeatureRule }[] {
  const featureRules = RULES_BY_KIND.get(kind)!;
  return weight
    ? featureRules.map(({ code, featureRule }) => ({ code, featureRule: { ...featureRule, ...WEIGHTS[weight] } }))
    : featureRules;
}

export function featureRuleOf(feature: Feature): FeatureRule {
  return featureRulesOf(feature)[0]!.featureRule;
}

export function codesOf({ kind }: Feature): FindingCode[] {
  return RULES_BY_KIND.get(kind)!.map(({ code }) => code);
}

export function tallyOf(feature: Pick<Feature, "of">, runs: readonly MeasuredRun[]): Tally {
  const answers = amountsOf(feature, runs);
  return { shown: answers.filter(Boolean).length, known: answers.length };
}

export function isInEveryCandidate({ candidates, sides }: Pick<Difference, "candidates" | "sides">): boolean {
  return candidates.shown === sides.candidates.length;
}

/** For example, `search` ran in 1 of 5 baseline runs or in none, and runs every time now. */
export function wentFromRareToAlways(difference: Difference): boolean {
  const { sides, baseline } = difference;
  const rare = difference.featureRule.isFailure ? RARE_FAILURE_SHARE : RARE_SHARE;
  return sides.baseline.length > 1 && shareOf(baseline) <= rare && isInEveryCandidate(difference);
}

/** Whether the difference is large enough to block, should a test confirm it. */
export function hasLeastEffect({ featureRule, feature, sides, baseline, candidates, bound }: Difference): boolean {
  if (!feature.resource) return (shareOf(candidates) - shareOf(baseline)) * JUST_OVER >= (featureRule.minShift ?? 0);
  const total = feature.total ?? feature;
  const floor = sides.baseline.length > 1 ? bandOf(featureRule, amountsOf(total, sides.baseline)).floor : bound;
  return geometricMean(amountsOf(total, sides.candidates)) > floor;
}

/** Whether the difference is a rise in an amount that is too small for a warning to be worth reading. */
export function isSlight({ feature, sides }: Difference): boolean {
  if (!feature.resource) return false;
  const [before, after] = mapPair([sides.baseline, sides.candidates], (runs) =>
    geometricMean(amountsOf(feature.total ?? feature, runs)),
  );
  const isJitter = feature.kind === "latency" && sides.baseline.length === 1 && after - before < MIN_LATENCY_SHOWN;
  return isJitter || after < before * MIN_RISE_SHOWN;
}

/** Returns the first candidate that shows the difference. */
export function exampleOf({ of, sides }: Difference): MeasuredRun {
  return sides.candidates.find((run) => of(run) === 1)!;
}

/**
 * Rates how bad the difference is in the first candidate that shows it. Ratings compare only within one finding code.
 */
export function gravityOf(difference: Difference): number {
  const [{ feature, sides }, run] = [difference, exampleOf(difference)];
  const total = feature.total ?? feature;
  return feature.resource
    ? total.of(run) / geometricMean(amountsOf(total, sides.baseline))
    : (feature.gravity?.(run) ?? 1);
}

/** List positions are left out of the subject, so that `items[0].id` and `items[1].id` make one finding. */
export function subjectOf({ code, tool, argument }: { code: string; tool?: string; argument?: string }): string {
  return JSON.stringify([code, tool, argument?.replace(/\[\d+\]/g, "[]")]);
}
