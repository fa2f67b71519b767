// Tests candidates against the baseline's runs. This decides the scenarios for which no control run can.

import type { Plan } from "../../core/schemas/check-record.js";
import { benjaminiHochberg } from "../../core/statistics/corrections.js";
import { type Column, TestFamily } from "../../core/statistics/family.js";
import { TOLERANCE } from "../../core/statistics/null-distribution.js";
import { boschlooTest } from "../../core/statistics/two-shares.js";
import { SUGGESTIVE_P } from "../../core/thresholds.js";
import type { Feature } from "../features/feature.js";
import { codesOf, type Difference, featureRuleOf, hasLeastEffect } from "../findings/differences.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import { shareAfterFailureTest, shareAt, smallestP } from "./plan.js";

export interface BaselineTest {
  /** Whether there are enough runs to confirm a fault that shows in every candidate and in no baseline run. */
  hasEnoughRuns: boolean;
  /** The part of `alpha` that this test may use. */
  share: number;
  /** These p-values are adjusted only for the many features of this scenario. */
  withinScenario: Map<Difference, number>;
  /** These p-values are adjusted for the whole suite, so they can be compared with `alpha`. */
  adjusted: Map<Difference, number>;
}

/**
 * Tests each scenario that has an entry in `plans`. The p-values are adjusted across scenarios by Benjamini and
 * Hochberg's method.
 */
export function testAgainstBaselines(
  scenarios: readonly MeasuredScenario[],
  plans: readonly (Plan | undefined)[],
): BaselineTest[] {
  const tests = scenarios.map((scenario, i) =>
    testScenario(scenario, plans[i] ? shareAt(plans[i], scenario.candidates.length) : 0),
  );
  const smallest = tests.map(({ adjusted }) =>
    [...adjusted.values()].reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY),
  );
  const stepped = benjaminiHochberg(smallest.map((p) => p / tests.length));
  tests.forEach(({ adjusted }, i) => {
    const factor = smallest[i] ? stepped[i]! / smallest[i] : 1;
    for (const [difference, p] of adjusted) adjusted.set(difference, Math.min(1, Number((p * factor).toPrecision(9))));
  });
  return tests;
}

/**
 * Runs one permutation test over all of a scenario's features. Failure of the task also gets a separate test, with its
 * own part of `share`, so that no amount of noise in the other features can hide it.
 */
function testScenario(scenario: MeasuredScenario, share: number): BaselineTest {
  const test: BaselineTest = { hasEnoughRuns: false, share, withinScenario: new Map(), adjusted: new Map() };
  if (!share) return test;
  const { baseline, candidates, policy } = scenario;
  const isTested = (feature: Feature): boolean =>
    feature.role !== "relative" &&
    codesOf(feature).some((code) => scenario.canBlock({ code, featureRule: featureRuleOf(feature) }));
  const failure = scenario.features.find((feature) => feature.kind === "failed" && isTested(feature));
  const rest = failure ? shareAfterFailureTest(share) : share;
  const tested = scenario.differences
    .flat()
    .filter((one) => isTested(one.feature) && scenario.canBlock(one) && hasLeastEffect(one));
  const recordP = (difference: Difference, p: number, testShare: number): void => {
    test.withinScenario.set(difference, Math.min(p, test.withinScenario.get(difference) ?? 1));
    test.adjusted.set(difference, Math.min(p / testShare, test.adjusted.get(difference) ?? Number.POSITIVE_INFINITY));
  };
  for (const difference of tested.filter(({ feature }) => feature === failure))
    recordP(difference, boschlooTest(difference.baseline, difference.candidates), share - rest);

  const smallestPossibleP = smallestP(baseline.length, candidates.length);
  if (!tested.length || smallestPossibleP / 2 > policy.alpha)
    return { ...test, hasEnoughRuns: smallestPossibleP <= policy.alpha * rest };
  const runs = [...baseline, ...candidates];
  const columnOf = (feature: Feature): Column => ({
    // A run that does not call the tool counts as lacking its values, so that the column holds only 0 and 1.
    values: runs.map((run) => (feature.resource || feature.kind === "size" ? feature.of(run) : feature.of(run) || 0)),
    side: codesOf(feature).length > 1 || featureRuleOf(feature).direction !== "up" ? "two-sided" : "greater",
  });
  const columns = tested.map(({ feature }) => columnOf(feature));
  // Features that do not differ take part too. Otherwise the adjustment would not account for our picking those that
  // do.
  const all = scenario.featuresOf(scenario, "all").filter(isTested);
  const isCandidate = runs.map((_, run) => run >= baseline.length);
  const family = new TestFamily([...all.map(columnOf), ...columns], isCandidate, policy.alpha);
  tested.forEach((difference, k) => {
    const p = family.pOf(columns[k]!);
    if (p <= SUGGESTIVE_P) recordP(difference, family.adjust(p), rest);
  });
  return { ...test, hasEnoughRuns: family.adjust(smallestPossibleP) <= policy.alpha * rest * TOLERANCE };
}
