// The one function that turns features into findings, and that tells `check` whether to go on.

import { ensure, minBy } from "../core/collections.js";
import { type FindingCode, RULES } from "../core/rules.js";
import type { Plan } from "../core/schemas/check-record.js";
import { DEFAULT_SAMPLE_RUNS, ERRATIC_KINDS, LIKELY_FAULT, RUNS_FOR_MAJORITY } from "../core/thresholds.js";
import { type BaselineTest, testAgainstBaselines } from "./baseline-test.js";
import { type Difference, gravityOf, isInEveryRun, subjectOf } from "./differences.js";
import type { MeasuredRun } from "./measure.js";
import type { MeasuredScenario } from "./measured-scenario.js";
import { nextRuns, type Order } from "./next-runs.js";
import { worstInSuite } from "./noise.js";
import { evidenceIn, pValueOf } from "./pairs.js";
import { scenarioShare, WHOLE } from "./plan.js";
import type { Policy } from "./policy.js";
import { pooledRulings } from "./pooled.js";
import { type Ruling, rulingOn, withChosenSeverity } from "./rulings.js";
import { type Suspicion, suspicionsIn } from "./suspicions.js";
import { rulingFor, unconfirmed } from "./unconfirmed.js";
import { gapsIn } from "./unknowns.js";
import type { Basis } from "./wording/differences.js";

export interface Decision {
  scenarios: ScenarioDecision[];
  /** What holds for the suite as a whole. */
  suite: Ruling[];
  /** The runs that `check` should make next, following up at most `width` scenarios. None once the verdict stands. */
  next(width: number): Order[];
}

export interface ScenarioDecision {
  scenario: MeasuredScenario;
  /** What can make a difference block: a test or, where the runs are too few for one, a broken habit. */
  method: "test" | "habit";
  test: BaselineTest;
  suspicions: Suspicion[];
  rulings: Ruling[];
}

/** The difference that stands for a subject, and why it blocks if it does. */
type Confirmed = Map<string, { difference: Difference; basis: Basis }>;

type WorstBreaks = (areGrave: boolean) => Map<FindingCode, number>;

/** `policy` is the suite's own. A shard is only a part of the suite, and leaves the pooled tests to the whole. */
export function decide(scenarios: readonly MeasuredScenario[], policy: Policy, isPart = false): Decision {
  const samplings = scenarios.flatMap(({ input }) => input.sampling ?? []);
  const evidence = evidenceIn(samplings);
  const plans = plansOf(scenarios);
  const tests = testAgainstBaselines(scenarios, plans);
  const suspicions = suspicionsIn(scenarios);
  const each = scenarios.map((scenario, i): ScenarioDecision => {
    const { sampling } = scenario.input;
    const byTest = sampling ? sampling.control !== "none" || sampling.looks.length : tests[i]!.hasEnoughRuns;
    return {
      scenario,
      method: byTest ? "test" : "habit",
      test: tests[i]!,
      suspicions: suspicions[i]!,
      rulings: [],
    };
  });

  const blamed = pValueOf(evidence) <= policy.alpha ? blame(each) : new Set<Suspicion>();
  const known = new Map<boolean, Map<FindingCode, number>>();
  const worstBreaks: WorstBreaks = (areGrave) =>
    ensure(known, areGrave, () =>
      worstInSuite(
        scenarios.map(({ noise }) => noise),
        areGrave,
      ),
    );
  const confirmed = each.map((one) => confirmedIn(one, worstBreaks, blamed, pValueOf(evidence)));
  const suite = isPart ? [] : pooledRulings(scenarios, plans, policy);
  const elsewhere = new Map(
    suite.flatMap(({ code, outcome }) => (outcome === "blocks" ? [[subjectOf({ code }), ""]] : [])),
  );
  for (const [i, own] of confirmed.entries())
    for (const [subject, { basis }] of own)
      if (basis.p !== undefined && !elsewhere.has(subject)) elsewhere.set(subject, scenarios[i]!.input.name);
  for (const [i, one] of each.entries()) one.rulings = rulingsOf(one, confirmed[i]!, elsewhere);
  return { scenarios: each, suite, next: (width) => nextRuns(each, suite, { evidence, alpha: policy.alpha, width }) };
}

/** `diff` tests its runs once, as they are. A checkout leaves the baseline nothing to decide. */
function plansOf(scenarios: readonly MeasuredScenario[]): (Plan | undefined)[] {
  const testable = scenarios.filter(({ baseline }) => baseline.length > 1).length;
  const share = scenarioShare({ scenarios: scenarios.length, testable, shard: WHOLE, hasControls: false });
  return scenarios.map(({ baseline, candidates: { length }, input: { sampling } }) =>
    baseline.length === 1 || sampling?.control === "checkout"
      ? undefined
      : (sampling ?? { shard: 1, shards: 1, screening: length, looks: [length], share }),
  );
}

/** The suite's e-value says only that the arms differ. These are the suspicions in which they do. */
function blame(each: readonly ScenarioDecision[]): Set<Suspicion> {
  const paired = each.flatMap(({ suspicions }) =>
    suspicions.filter(({ controls, difference }) => controls.known && difference.candidates.shown),
  );
  const likeliest = minBy(paired, ({ fault }) => -fault);
  return new Set(paired.filter((one) => one === likeliest || one.fault >= LIKELY_FAULT));
}

function confirmedIn(
  decision: ScenarioDecision,
  worstBreaks: WorstBreaks,
  blamed: ReadonlySet<Suspicion>,
  pairP: number,
): Confirmed {
  const { scenario, test, suspicions, method } = decision;
  const confirmed: Confirmed = new Map();
  const confirm = (difference: Difference, basis: Basis): void => {
    const earlier = confirmed.get(difference.subject);
    const isPlainer = earlier?.basis.p === basis.p && difference.breaksHabit && !earlier?.difference.breaksHabit;
    if (!earlier || isPlainer || (basis.p ?? 1) < (earlier.basis.p ?? 1))
      confirmed.set(difference.subject, { difference, basis });
  };
  for (const one of suspicions) if (blamed.has(one)) confirm(one.difference, { p: pairP });
  // Until its control has been sought, the baseline may not be the one to decide.
  if (scenario.input.sampling?.control !== "untried")
    for (const [difference, p] of test.adjusted) if (p <= scenario.policy.alpha) confirm(difference, { p });
  for (const difference of method === "habit" ? scenario.differences.flat() : [])
    if (difference.breaksHabit && scenario.canBlock(difference) && outweighsNoise(difference, worstBreaks))
      confirm(difference, {});
  return confirmed;
}

/** With too few runs for a test, a broken habit blocks if it is worse than what the suite's baselines do by chance. */
function outweighsNoise(difference: Difference, worstBreaks: WorstBreaks): boolean {
  const { code, watch, sides, candidates } = difference;
  if (sides.baseline.length === 1) return Boolean(watch.gross) && 2 * candidates.shown > sides.candidates.length;
  if (!isInEveryRun(difference)) return false;
  const worst = worstBreaks(watch.severity === "grave");
  const noisyKinds = [...worst.keys()].filter((broken) => broken !== "cost_spike").length;
  // A few runs share much by chance, unless they are alike in every call.
  const isWeak = (): boolean =>
    sides.baseline.length < DEFAULT_SAMPLE_RUNS && !difference.feature.isWrite && !makeSameCalls(sides.baseline);
  if (sides.candidates.length > 1) return !noisyKinds && !isWeak();
  const gravity = gravityOf(difference);
  return gravity > (worst.get(code) ?? 0) && (gravity > 1 || noisyKinds < ERRATIC_KINDS);
}

function makeSameCalls([first, ...others]: readonly MeasuredRun[]): boolean {
  return others.every(({ run }) => run.call.join() === first!.run.call.join());
}

/** `elsewhere` has each subject that a test confirmed, with the scenario in which it did, or "" for the whole suite. */
function rulingsOf(decision: ScenarioDecision, confirmed: Confirmed, elsewhere: ReadonlyMap<string, string>): Ruling[] {
  const { scenario } = decision;
  const { policy, candidates } = scenario;
  const ofUser = scenario.userRules.flatMap(({ code, broken }) =>
    broken.map((observation) => ({
      ...rulingOn(observation, "blocks"),
      isProvisional: RULES[code as FindingCode]?.byMedian && candidates.length < RUNS_FOR_MAJORITY,
    })),
  );
  // A critical tool's finding says the same as a broken habit's, while a test adds its p-value.
  const said = new Set(scenario.userRules.flatMap(({ broken }) => broken.map(subjectOf)));
  const unsaid = [...confirmed.values()].filter(
    ({ difference, basis }) => basis.p !== undefined || !said.has(difference.subject),
  );
  const learned = unsaid.map(({ difference, basis }): Ruling => {
    const enough = scenario.baseline.length === 1 ? RUNS_FOR_MAJORITY : policy.maxTrials;
    return {
      ...rulingFor(difference, scenario, "blocks", () => basis),
      isProvisional: basis.p === undefined && candidates.length < enough,
    };
  });
  for (const group of scenario.differences)
    if (!confirmed.has(group[0]!.subject))
      learned.push(...unconfirmed(decision, group, elsewhere.get(group[0]!.subject)));
  const isFar = [...ofUser, ...learned].some(({ code }) => code === "divergence") && !policy.severityOf("path_drift");
  const builtIn = [...learned.filter(({ code }) => code !== "path_drift" || !isFar), ...gapsIn(scenario, learned)];
  return [...ofUser, ...withChosenSeverity(builtIn, policy)];
}
