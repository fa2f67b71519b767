// Decides what to report of a difference that nothing has confirmed. Most are chance, and are not reported at all.

import { minBy } from "../../core/collections.js";
import { fisherTest, shareOf, type Tally } from "../../core/statistics/two-shares.js";
import {
  CONTROL_RUNS_TO_CLEAR,
  MAJORITY_SHARE,
  MIN_CHANCE_FOR_PAIR,
  MIN_DRIFT,
  NOTABLE_P,
  RARE_SHARE,
  SUGGESTIVE_P,
} from "../../core/thresholds.js";
import {
  type Difference,
  isInEveryCandidate,
  isSlight,
  tallyOf,
  wentFromRareToAlways,
} from "../findings/differences.js";
import { type DecidedFinding, OUTCOMES, type Outcome } from "../findings/finding.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import { type Basis, describeWithBasis } from "../wording/basis.js";
import { sampleSizeToConfirm, targetP } from "./plan.js";
import type { ScenarioDecision } from "./scenario-decision.js";

/**
 * Returns the gravest finding for `group`, which holds the differences of one subject, or nothing if all look like
 * chance. `confirmedIn` is set if a test confirmed that subject in another scenario, or for the whole suite.
 */
export function unconfirmedFindings(
  decision: ScenarioDecision,
  group: readonly Difference[],
  confirmedIn: string | undefined,
): DecidedFinding[] {
  const findings = group.flatMap((difference) => unconfirmedFinding(difference, decision, confirmedIn) ?? []);
  return findings.length ? [minBy(findings, ({ outcome }) => OUTCOMES.indexOf(outcome))!] : [];
}

function unconfirmedFinding(
  difference: Difference,
  { scenario, test, suspicions }: ScenarioDecision,
  confirmedIn: string | undefined,
): DecidedFinding | undefined {
  const { breaksHabit, baseline, candidates, featureRule, code, feature, bound } = difference;
  const [{ policy, input }, controls] = [scenario, tallyOf(difference, scenario.controls)];
  const [hasHabits, canBlock] = [scenario.baseline.length > 1, scenario.canBlock(difference)];
  const fault =
    suspicions.find((one) => one.difference.feature === feature && one.difference.bound === bound)?.fault ?? 0;
  const isPersistent =
    featureRule.severity !== "harmless" &&
    wentFromRareToAlways(difference) &&
    (featureRule.isFailure || fisherTest(baseline, candidates) <= NOTABLE_P);
  // If an argument seldom has a new value in the baseline, a new value is worth a mention, though it breaks no habit.
  const isUnusualValue = feature.kind === "new_value" && shareOf(baseline) <= RARE_SHARE;
  const isLikely =
    isPersistent ||
    (isUnusualValue && candidates.shown > 1 && baseline.known === scenario.baseline.length) ||
    fault > MAJORITY_SHARE ||
    (test.adjusted.get(difference) ?? 1) <= SUGGESTIVE_P;
  // A difference may stand out within its scenario and not within the suite. One scenario in ten has such a difference
  // by chance, so it is worth only a warning.
  const isSuggestive = (test.withinScenario.get(difference) ?? 1) <= SUGGESTIVE_P;
  const isConfirmedElsewhere = confirmedIn !== undefined && canBlock && (!baseline.shown || code === "pass_rate");
  if (!breaksHabit && !isLikely && !isSuggestive && !isConfirmedElsewhere && !isUnusualValue) return undefined;

  // The controls show the difference about as often as the candidates do, so the change is not to blame.
  if (
    input.sampling?.control === "checkout" &&
    controls.shown &&
    fault < MIN_CHANCE_FOR_PAIR &&
    fisherTest(controls, candidates) > SUGGESTIVE_P
  ) {
    const drift = shareOf(addTallies(candidates, controls)) - shareOf(baseline);
    const isHabit = breaksHabit && (hasHabits || featureRule.blocksAgainstOneRun) && feature.weight !== "minor";
    const isDrift = drift >= MIN_DRIFT && canBlock && (featureRule.isFailure || isHabit);
    if (!isDrift) return findingFor(difference, scenario, "warns", () => ({}));
    if (controls.shown >= CONTROL_RUNS_TO_CLEAR && !policy.severityOf(code))
      return { ...findingFor(difference, scenario, "open", () => ({ hasDrifted: true })), code: "baseline_drift" };
  }
  if (isConfirmedElsewhere)
    return findingFor(
      difference,
      scenario,
      breaksHabit && shareOf(candidates) > MAJORITY_SHARE ? "blocks" : "open",
      () => ({
        confirmedIn,
      }),
    );

  const isOpen = featureRule.severity === "grave" && (breaksHabit || (isLikely && scenario.candidates.length > 1));
  // Passing such a run would make a small budget a way around the gate.
  const isCutShort =
    input.sampling?.out_of_budget && canBlock && breaksHabit && isInEveryCandidate(difference) && !controls.shown;
  return findingFor(difference, scenario, isCutShort ? "cut short" : isOpen ? "open" : "warns", () => {
    const canAdvise = isOpen && hasHabits && !policy.severityOf(code) && (input.sampling?.control ?? "none") === "none";
    const p = targetP(policy.alpha, input.sampling?.share ?? test.share);
    return {
      p: test.adjusted.get(difference),
      needed: canAdvise ? sampleSizeToConfirm(baseline, candidates, p) : undefined,
    };
  });
}

function addTallies(a: Tally, b: Tally): Tally {
  return { shown: a.shown + b.shown, known: a.known + b.known };
}

export function findingFor(
  difference: Difference,
  scenario: MeasuredScenario,
  outcome: Outcome,
  basis: () => Basis,
): DecidedFinding {
  return {
    code: difference.code,
    outcome,
    isSlight: isSlight(difference),
    describe: () => describeWithBasis(difference, scenario, basis()),
  };
}
