// Chooses the runs that `check` makes next. The tests keep their error rate whatever is chosen here, so these rules
// only need to save runs.

import { minBy } from "../../core/collections.js";
import type { Sampling } from "../../core/schemas/check-record.js";
import { sum } from "../../core/statistics/summary.js";
import { fisherTest } from "../../core/statistics/two-shares.js";
import {
  CONTROL_RUNS_TO_CLEAR,
  MAX_STAKE,
  MIN_CHANCE_FOR_PAIR,
  MIN_CHANCE_FOR_RUN,
  NOTABLE_P,
} from "../../core/thresholds.js";
import { type Difference, wentFromRareToAlways } from "../findings/differences.js";
import type { DecidedFinding } from "../findings/finding.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import { pValueOf } from "./control-test.js";
import { shareAfterFailureTest, shareAt } from "./plan.js";
import type { ScenarioDecision } from "./scenario-decision.js";
import type { Suspicion } from "./suspicions.js";

/**
 * Asks `check` to look for a scenario's control, to make candidates alone, or to make pairs of a candidate and a
 * control.
 */
export type RunRequest = { scenario: MeasuredScenario } & (
  | { kind: "find control" }
  /** `most` is how many runs may be made before the gate must decide again, as at each planned test. */
  | { kind: "candidates"; most: number }
  | { kind: "pairs"; most: number; suspicion: Suspicion }
);

/** `chance` is the probability that the suspicion behind the request is a real fault. */
type RankedRequest = RunRequest & { chance: number };

/**
 * Returns at most one request for each scenario. Strong suspicions are followed up first, then the screening is
 * finished, and weak suspicions come last.
 */
export function nextRuns(
  decisions: readonly ScenarioDecision[],
  suite: readonly DecidedFinding[],
  { eValue, alpha, width }: { eValue: number; alpha: number; width: number },
): RunRequest[] {
  const running = decisions.filter(({ scenario }) => scenario.input.sampling && runsLeftIn(scenario) > 0);
  const isSettled = [...suite, ...decisions.flatMap(({ findings }) => findings)].some(
    (one) => one.outcome === "blocks" && !one.isProvisional,
  );
  const provisional = running.find(({ findings }) => findings.some(({ isProvisional }) => isProvisional));
  if (isSettled) return [];
  if (provisional) return [{ scenario: provisional.scenario, kind: "candidates", most: 1 }];

  const withPairs = running.flatMap((one) => requestFor(one, true) ?? []);
  // Pairs are worth making only if they could confirm a fault, were every remaining pair to differ.
  const pairsLeft = sum(
    withPairs.map(({ scenario }) => (samplingOf(scenario).control === "none" ? 0 : runsLeftIn(scenario))),
  );
  const bestCase = (eValue || 1 / (running[0]?.scenario.input.sampling?.shards ?? 1)) * (1 + MAX_STAKE) ** pairsLeft;
  const wanted = (pValueOf(bestCase) <= alpha ? withPairs : running.flatMap((one) => requestFor(one, false) ?? []))
    .sort((a, b) => b.chance - a.chance)
    .slice(0, width);
  const strong = wanted.filter(({ chance }) => chance >= MIN_CHANCE_FOR_PAIR);
  if (strong.length) return strong;
  const screening = running.flatMap(({ scenario }): RunRequest | [] => {
    const left = samplingOf(scenario).screening - scenario.candidates.length;
    return left > 0 ? { scenario, kind: "candidates", most: Math.min(left, runsUntilLook(scenario)) } : [];
  });
  if (screening.length || wanted.length) return screening.length ? screening : wanted;
  // A pooled test may block only once it is known which scenarios have no control to decide them.
  const untried = decisions.filter(({ scenario }) => scenario.input.sampling?.control === "untried");
  return suite.some(({ outcome }) => outcome === "open")
    ? untried.map(({ scenario }) => ({ scenario, kind: "find control" }))
    : [];
}

function requestFor(
  { scenario, suspicions, test }: ScenarioDecision,
  canPairsConfirm: boolean,
): RankedRequest | undefined {
  const { control } = samplingOf(scenario);
  if (control === "untried" && [...test.adjusted.values()].some((p) => p <= scenario.policy.alpha))
    return { scenario, kind: "find control", chance: 1 };
  const requests = suspicions.flatMap((suspicion): RankedRequest | [] => {
    const { difference, controls, fault, drift } = suspicion;
    // A difference that was rare and is now in every candidate is followed up, however unlikely a fault seems. That
    // ends once the controls too clearly differ from the baseline.
    const isPersistent = wentFromRareToAlways(difference) && fisherTest(difference.baseline, controls) > NOTABLE_P;
    const chance = controls.shown && controls.shown < CONTROL_RUNS_TO_CLEAR ? fault + drift : fault;
    // Once a control has shown the difference, a candidate without a control can no longer settle anything.
    if (control !== "none" && (chance >= (controls.shown ? MIN_CHANCE_FOR_PAIR : MIN_CHANCE_FOR_RUN) || isPersistent)) {
      if (chance < MIN_CHANCE_FOR_PAIR && !controls.shown) return { scenario, kind: "candidates", most: 1, chance };
      if (control === "untried") return { scenario, kind: "find control", chance };
      if (canPairsConfirm) return { scenario, kind: "pairs", most: runsLeftIn(scenario), suspicion, chance };
    }
    const isForBaseline =
      control !== "checkout" && control !== "untried" && (fault + drift >= MIN_CHANCE_FOR_RUN || isPersistent);
    if (!isForBaseline || !canBaselineConfirm(difference, scenario)) return [];
    return {
      scenario,
      kind: "candidates",
      most: fault + drift >= MIN_CHANCE_FOR_PAIR ? runsUntilLook(scenario) : 1,
      chance: fault + drift,
    };
  });
  return minBy(requests, ({ chance }) => -chance);
}

/**
 * Whether one of the planned tests against the baseline could still confirm the difference. The estimate is hopeful: it
 * takes the rate so far, with one more run that shows the difference.
 */
function canBaselineConfirm({ baseline, candidates, feature }: Difference, scenario: MeasuredScenario): boolean {
  const [sampling, made] = [samplingOf(scenario), scenario.candidates.length];
  const rate = (candidates.shown + 1) / (candidates.known + 1);
  return sampling.looks.some((runs) => {
    const projected = {
      shown: candidates.shown + Math.round(rate * (runs - made)),
      known: candidates.known + runs - made,
    };
    const alpha =
      scenario.policy.alpha *
      (feature.kind === "failed" ? shareAt(sampling, runs) : shareAfterFailureTest(shareAt(sampling, runs)));
    return runs > made && feature.role !== "relative" && fisherTest(baseline, projected) <= alpha;
  });
}

function runsUntilLook(scenario: MeasuredScenario): number {
  const made = scenario.candidates.length;
  return (samplingOf(scenario).looks.find((runs) => runs > made) ?? scenario.policy.maxTrials) - made;
}

function runsLeftIn(scenario: MeasuredScenario): number {
  return samplingOf(scenario).out_of_budget ? 0 : scenario.policy.maxTrials - scenario.candidates.length;
}

function samplingOf({ input }: MeasuredScenario): Sampling {
  return input.sampling!;
}
