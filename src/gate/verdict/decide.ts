// Decides which differences block, which stay open and which only warn, and tells `check` whether to make more runs.
//
// A difference can be confirmed in three ways: by pairs of a candidate and a control, by a test against the baseline,
// or, where the runs are too few for a test, by breaking a habit.

import { ensure, minBy } from "../../core/collections.js";
import { type FindingCode, RULES } from "../../core/rules.js";
import type { Plan } from "../../core/schemas/check-record.js";
import { DEFAULT_SAMPLE_RUNS, ERRATIC_KINDS, LIKELY_FAULT, RUNS_FOR_MAJORITY } from "../../core/thresholds.js";
import { worstBreaksInSuite } from "../findings/baseline-noise.js";
import { type Difference, gravityOf, isInEveryCandidate, subjectOf } from "../findings/differences.js";
import { type DecidedFinding, withOutcome, withUserSeverity } from "../findings/finding.js";
import { gapsIn } from "../findings/gaps.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import type { Policy } from "../policy.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { Basis } from "../wording/basis.js";
import { testAgainstBaselines } from "./baseline-test.js";
import { eValueOf, pValueOf } from "./control-test.js";
import { nextRuns, type RunRequest } from "./next-runs.js";
import { scenarioShare, WHOLE_SUITE } from "./plan.js";
import { pooledFindings } from "./pooled-tests.js";
import type { ScenarioDecision } from "./scenario-decision.js";
import { type Suspicion, suspicionsIn } from "./suspicions.js";
import { findingFor, unconfirmedFindings } from "./unconfirmed.js";

export interface Decision {
  scenarios: ScenarioDecision[];
  /** The findings about the suite as a whole. */
  suite: DecidedFinding[];
  /**
   * Returns the runs that `check` should make next, following up suspicions in at most `width` scenarios. The list is
   * empty once the verdict is settled.
   */
  next(width: number): RunRequest[];
}

/** Maps each confirmed subject to the difference that is reported for it, and to the grounds on which it blocks. */
type Confirmed = Map<string, { difference: Difference; basis: Basis }>;

type WorstBreaksOf = (onlyGrave: boolean) => Map<FindingCode, number>;

/**
 * `policy` is that of the suite, without any scenario's settings. With `isShard`, the pooled tests are left out, since
 * they need the whole suite.
 */
export function decide(scenarios: readonly MeasuredScenario[], policy: Policy, isShard = false): Decision {
  const samplings = scenarios.flatMap(({ input }) => input.sampling ?? []);
  const eValue = eValueOf(samplings);
  const plans = plansOf(scenarios);
  const tests = testAgainstBaselines(scenarios, plans);
  const suspicions = suspicionsIn(scenarios);
  const decisions = scenarios.map((scenario, i): ScenarioDecision => {
    const { sampling } = scenario.input;
    const byTest = sampling ? sampling.control !== "none" || sampling.looks.length : tests[i]!.hasEnoughRuns;
    return {
      scenario,
      method: byTest ? "test" : "habit",
      test: tests[i]!,
      suspicions: suspicions[i]!,
      findings: [],
    };
  });

  const blamed = pValueOf(eValue) <= policy.alpha ? blamedSuspicions(decisions) : new Set<Suspicion>();
  const worstBreaksCache = new Map<boolean, Map<FindingCode, number>>();
  const worstBreaks: WorstBreaksOf = (onlyGrave) =>
    ensure(worstBreaksCache, onlyGrave, () =>
      worstBreaksInSuite(
        scenarios.map(({ noise }) => noise),
        onlyGrave,
      ),
    );
  const confirmed = decisions.map((one) => confirmedIn(one, worstBreaks, blamed, pValueOf(eValue)));
  const suite = isShard ? [] : pooledFindings(scenarios, plans, policy);
  const elsewhere = new Map(
    suite.flatMap(({ code, outcome }) => (outcome === "blocks" ? [[subjectOf({ code }), ""]] : [])),
  );
  for (const [i, own] of confirmed.entries())
    for (const [subject, { basis }] of own)
      if (basis.p !== undefined && !elsewhere.has(subject)) elsewhere.set(subject, scenarios[i]!.input.name);
  for (const [i, one] of decisions.entries()) one.findings = findingsIn(one, confirmed[i]!, elsewhere);
  return {
    scenarios: decisions,
    suite,
    next: (width) => nextRuns(decisions, suite, { eValue, alpha: policy.alpha, width }),
  };
}

/**
 * Gives each scenario the plan for its test against the baseline. Runs that `check` did not make, as in `diff`, are
 * tested once, as they are. A scenario gets no plan if it has only one baseline run, or if a checkout is its control
 * and so decides in the baseline's place.
 */
function plansOf(scenarios: readonly MeasuredScenario[]): (Plan | undefined)[] {
  const testable = scenarios.filter(({ baseline }) => baseline.length > 1).length;
  const share = scenarioShare({ scenarios: scenarios.length, testable, shard: WHOLE_SUITE, hasControls: false });
  return scenarios.map(({ baseline, candidates: { length }, input: { sampling } }) =>
    baseline.length === 1 || sampling?.control === "checkout"
      ? undefined
      : (sampling ?? { shard: 1, shards: 1, screening: length, looks: [length], share }),
  );
}

/**
 * The suite's e-value says only that candidates and controls differ somewhere. This picks the suspicions to blame: the
 * likeliest one, and any other that is very likely a fault.
 */
function blamedSuspicions(decisions: readonly ScenarioDecision[]): Set<Suspicion> {
  const paired = decisions.flatMap(({ suspicions }) =>
    suspicions.filter(({ controls, difference }) => controls.known && difference.candidates.shown),
  );
  const likeliest = minBy(paired, ({ fault }) => -fault);
  return new Set(paired.filter((one) => one === likeliest || one.fault >= LIKELY_FAULT));
}

function confirmedIn(
  decision: ScenarioDecision,
  worstBreaks: WorstBreaksOf,
  blamed: ReadonlySet<Suspicion>,
  pairP: number,
): Confirmed {
  const { scenario, test, suspicions, method } = decision;
  const confirmed: Confirmed = new Map();
  const confirm = (difference: Difference, basis: Basis): void => {
    const earlier = confirmed.get(difference.subject);
    const isClearer = earlier?.basis.p === basis.p && difference.breaksHabit && !earlier?.difference.breaksHabit;
    if (!earlier || isClearer || (basis.p ?? 1) < (earlier.basis.p ?? 1))
      confirmed.set(difference.subject, { difference, basis });
  };
  for (const one of suspicions) if (blamed.has(one)) confirm(one.difference, { p: pairP });
  // The baseline may confirm nothing until `check` has looked for a control, because a control would decide in its
  // place.
  if (scenario.input.sampling?.control !== "untried")
    for (const [difference, p] of test.adjusted) if (p <= scenario.policy.alpha) confirm(difference, { p });
  for (const difference of method === "habit" ? scenario.differences.flat() : [])
    if (difference.breaksHabit && scenario.canBlock(difference) && outweighsNoise(difference, worstBreaks))
      confirm(difference, {});
  return confirmed;
}

/**
 * With too few runs for a test, a broken habit blocks only if it is worse than what the suite's baselines do by chance.
 */
function outweighsNoise(difference: Difference, worstBreaks: WorstBreaksOf): boolean {
  const { code, featureRule, sides, candidates } = difference;
  if (sides.baseline.length === 1)
    return Boolean(featureRule.blocksAgainstOneRun) && 2 * candidates.shown > sides.candidates.length;
  if (!isInEveryCandidate(difference)) return false;
  const worst = worstBreaks(featureRule.severity === "grave");
  const noisyKinds = [...worst.keys()].filter((other) => other !== "cost_spike").length;
  // A small baseline has many habits by chance. Those that are not about writes count only if its runs make the same
  // calls.
  const isWeak = (): boolean =>
    sides.baseline.length < DEFAULT_SAMPLE_RUNS && !difference.feature.isWrite && !makeSameCalls(sides.baseline);
  if (sides.candidates.length > 1) return !noisyKinds && !isWeak();
  const gravity = gravityOf(difference);
  return gravity > (worst.get(code) ?? 0) && (gravity > 1 || noisyKinds < ERRATIC_KINDS);
}

function makeSameCalls([first, ...others]: readonly MeasuredRun[]): boolean {
  return others.every(({ run }) => run.call.join() === first!.run.call.join());
}

/**
 * Lists all of a scenario's findings. `elsewhere` maps each subject that a test confirmed to the scenario in which it
 * did, or to "" if it was confirmed for the whole suite.
 */
function findingsIn(
  decision: ScenarioDecision,
  confirmed: Confirmed,
  elsewhere: ReadonlyMap<string, string>,
): DecidedFinding[] {
  const { scenario } = decision;
  const { policy, candidates } = scenario;
  const fromUserRules = scenario.userRules.flatMap(({ code, violations }) =>
    violations.map((details) => ({
      ...withOutcome(details, "blocks"),
      isProvisional: RULES[code as FindingCode]?.limitsMedian && candidates.length < RUNS_FOR_MAJORITY,
    })),
  );
  // If a user's rule, such as a critical tool, already reports a subject, a broken habit adds nothing. A test adds a
  // p-value.
  const reportedByUserRules = new Set(scenario.userRules.flatMap(({ violations }) => violations.map(subjectOf)));
  const unreported = [...confirmed.values()].filter(
    ({ difference, basis }) => basis.p !== undefined || !reportedByUserRules.has(difference.subject),
  );
  const fromDifferences = unreported.map(({ difference, basis }): DecidedFinding => {
    const enough = scenario.baseline.length === 1 ? RUNS_FOR_MAJORITY : policy.maxTrials;
    return {
      ...findingFor(difference, scenario, "blocks", () => basis),
      isProvisional: basis.p === undefined && candidates.length < enough,
    };
  });
  for (const group of scenario.differences)
    if (!confirmed.has(group[0]!.subject))
      fromDifferences.push(...unconfirmedFindings(decision, group, elsewhere.get(group[0]!.subject)));
  const hasDivergence =
    [...fromUserRules, ...fromDifferences].some(({ code }) => code === "divergence") &&
    !policy.severityOf("path_drift");
  const builtIn = [
    ...fromDifferences.filter(({ code }) => code !== "path_drift" || !hasDivergence),
    ...gapsIn(scenario, fromDifferences),
  ];
  return [...fromUserRules, ...withUserSeverity(builtIn, policy)];
}
