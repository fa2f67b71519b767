// Tests the suite as a whole, for a change that is too slight to confirm in any one scenario but that shows in many.

import type { FindingCode } from "../../core/rules.js";
import type { Plan } from "../../core/schemas/check-record.js";
import { energyDistance, type Stratum, stratifiedTest } from "../../core/statistics/stratified.js";
import { mean, standardDeviation, sum } from "../../core/statistics/summary.js";
import { COST_BAND, MAX_HELD_OUT_RUNS, MIN_COST_SPREAD, MIN_RISE_SHOWN, POOLED_SHARE } from "../../core/thresholds.js";
import { amountsOf } from "../features/feature.js";
import { featureRuleOf } from "../findings/differences.js";
import { type DecidedFinding, type FindingDetails, type Outcome, withUserSeverity } from "../findings/finding.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import type { Policy } from "../policy.js";
import { pooledCostSplit } from "../report/cost-split.js";
import type { MeasuredRun } from "../runs/measure.js";
import { withPValue } from "../wording/basis.js";
import { describePooledCost, describePooledFailures, describePooledRoutes } from "../wording/pooled.js";

/** The pooled part of `alpha` is divided among three tests: of failure, of cost and of the route. */
const POOLED_TESTS = 3;

/** One feature's values in one scenario: `before` in the baseline's runs, and `after` in the candidates. */
interface Sample {
  scenario: MeasuredScenario;
  before: number[];
  after: number[];
}

/** Tests the pass rate and the cost across the scenarios that have an entry in `plans`. */
export function pooledFindings(
  scenarios: readonly MeasuredScenario[],
  plans: readonly (Plan | undefined)[],
  policy: Policy,
): DecidedFinding[] {
  const tested = scenarios.filter((_, i) => plans[i]);
  if (tested.length < 2) return [];
  const share = (sum(plans.map((plan) => plan?.share ?? 0)) * POOLED_SHARE) / (1 - POOLED_SHARE) / POOLED_TESTS;
  // Until `check` has looked for a scenario's control, it may yet find a checkout, which alone can tell drift from a
  // fault.
  const outcome = tested.some(({ input }) => input.sampling?.control === "untried") ? "open" : "blocks";
  const samplesOf = (code: FindingCode, kinds: readonly string[], scale: (value: number) => number): Sample[] =>
    tested.flatMap((scenario) => {
      const feature = scenario.features.find(({ kind }) => kinds.includes(kind));
      if (!feature || !scenario.canBlock({ code, featureRule: featureRuleOf(feature) })) return [];
      const [before, after] = [scenario.baseline, firstRuns(scenario)].map((runs) =>
        amountsOf(feature, runs).map(scale),
      );
      return before!.length && after!.length ? { scenario, before: before!, after: after! } : [];
    });

  const failures = samplesOf("pass_rate", ["failed", "threw"], Number);
  const passRate = (side: "before" | "after"): number => 1 - mean(failures.map((sample) => mean(sample[side])));
  const costs = samplesOf("cost_spike", ["cost"], Math.log);
  const rise = Math.exp(mean(costs.map(({ before, after }) => mean(after) - mean(before))));
  const weight = ({ before, after }: Sample): number =>
    1 / Math.max(MIN_COST_SPREAD, standardDeviation([...before, ...after]));
  return [
    ...findingIfConfirmed(
      "pass_rate",
      failures.map((sample) => shiftStratum(sample, 1)),
      share,
      policy,
      outcome,
      () => describePooledFailures(passRate("before"), passRate("after"), failures.length),
    ),
    ...findingIfConfirmed(
      "cost_spike",
      costs.map((sample) => shiftStratum(sample, weight(sample))),
      share,
      policy,
      rise > COST_BAND.minRise ? outcome : "warns",
      () => ({
        ...describePooledCost(rise, costs.length),
        cost_split: pooledCostSplit(costs.map(({ scenario }) => scenario.candidates[0]!.prepared)),
      }),
    ).map((finding) => ({ ...finding, isSlight: rise < MIN_RISE_SHOWN })),
  ];
}

/**
 * Tests whether the routes changed across the suite. This only ever warns, so it is run once, for the report. Each
 * scenario's candidates must have been measured together, so that any two can be aligned.
 */
export function routeFindings(scenarios: readonly MeasuredScenario[], policy: Policy): DecidedFinding[] {
  const testable = scenarios.filter(({ baseline }) => baseline.length > 1);
  const tested = testable.filter(
    (scenario) => scenario.usesBuiltInRule("path_drift") && (testable.length > 1 || firstRuns(scenario).length > 1),
  );
  const share = testable.length > 1 ? POOLED_SHARE / POOLED_TESTS : 1;
  return findingIfConfirmed("path_drift", tested.map(routeStratum), share, policy, "warns", () =>
    describePooledRoutes(tested.length),
  );
}

/**
 * Returns the candidates that may be pooled. `check` makes later runs because of what the first ones showed, so those
 * would bias the test.
 */
function firstRuns({ candidates, input, policy }: MeasuredScenario): readonly MeasuredRun[] {
  return input.sampling ? candidates.slice(0, policy.minTrials) : candidates;
}

function findingIfConfirmed(
  code: FindingCode,
  strata: readonly Stratum[],
  share: number,
  policy: Policy,
  outcome: Outcome,
  describe: () => FindingDetails,
): DecidedFinding[] {
  const p = strata.length ? stratifiedTest(strata, share * policy.alpha) / share : 1;
  if (p > policy.alpha) return [];
  return withUserSeverity([{ code, outcome, describe: () => withPValue(describe(), p, policy.alpha) }], policy);
}

function shiftStratum({ before, after }: Sample, weight: number): Stratum {
  const values = [...before, ...after];
  return {
    runs: values.length,
    sampleSize: after.length,
    statistic: (sample) => weight * sum(sample.map((run) => values[run]!)),
  };
}

function routeStratum(scenario: MeasuredScenario): Stratum {
  const { prepared } = scenario.candidates[0]!;
  const sample = firstRuns(scenario)
    .slice(0, MAX_HELD_OUT_RUNS)
    .map((_, k) => scenario.baseline.length + k);
  const runs = [...prepared.baselinePositions.slice(-MAX_HELD_OUT_RUNS), ...sample];
  const distances = runs.map((a) => runs.map((b) => (a === b ? 0 : prepared.distance(a, b))));
  return { runs: runs.length, sampleSize: sample.length, statistic: energyDistance(distances) };
}
