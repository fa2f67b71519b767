// Estimates how likely each difference is to be a fault. The estimates choose runs and stakes, and have no effect on
// how often a good change is blocked.
//
// Suppose that `refund` is called twice in 0 of 5 baseline runs and in 2 of 3 candidates. Bayes' rule weighs three
// explanations. If it is chance, all runs do so at the same rate. If it is a fault, the candidates do so more often
// than the baseline and the controls. If it is drift, the controls do so more often too.

import { ensure, groupBy } from "../../core/collections.js";
import type { FindingCode } from "../../core/rules.js";
import { sum } from "../../core/statistics/summary.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import { MAX_STAKE, PRIORS } from "../../core/thresholds.js";
import { categoryOf, identityOf } from "../findings/baseline-noise.js";
import { type Difference, hasLeastEffect, possibleDifferencesOf, tallyOf } from "../findings/differences.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";

export interface Suspicion {
  difference: Difference;
  controls: Tally;
  /** The probability that the change is to blame. */
  fault: number;
  /** The probability that the unchanged agent has drifted, and now shows the difference too. */
  drift: number;
  /** The stake on the next pair that makes the e-value grow fastest (Kelly's rule). */
  stake: number;
}

/**
 * How well an explanation fits the runs so far. `all` is its prior times its likelihood, up to a common factor. `wins`
 * is that times the probability that only the candidate of the next pair shows the difference, and `losses` is that
 * times the probability that only the control does.
 */
interface Fit {
  all: number;
  wins: number;
  losses: number;
}

/** A fault, or drift, may be in this scenario alone or shared with others. */
type Explanation = "chance" | `${"lone" | "shared"} ${"fault" | "drift"}`;

interface FittedDifference extends Pick<Suspicion, "difference" | "controls"> {
  fits: Record<Explanation, Fit>;
}

/** A scenario's fits change only with its runs, and most scenarios get no new run between two decisions. */
const knownSuspects = new WeakMap<MeasuredScenario, FittedDifference[]>();

/** Returns a list of suspicions for each scenario. The list is empty unless `check` is making runs of the scenario. */
export function suspicionsIn(scenarios: readonly MeasuredScenario[]): Suspicion[][] {
  const live = scenarios.filter(({ input }) => input.sampling);
  const suiteNoise = new Map<string, number>();
  const heldOut = sum(live.map(({ noise }) => noise.runs));
  const inSuite = (key: string): number =>
    ensure(
      suiteNoise,
      key,
      () => heldOut && sum(live.map(({ noise }) => noise.newDifferences.get(key) ?? 0)) / heldOut,
    );
  const noiseIn = ({ noise }: MeasuredScenario, category: string): number => {
    const seen = (noise.newDifferences.get(category) ?? 0) + PRIORS.suiteWeight * inSuite(category);
    return PRIORS.minNoise + seen / (noise.runs + PRIORS.suiteWeight);
  };
  const suspectsIn = (scenario: MeasuredScenario): FittedDifference[] =>
    ensure(knownSuspects, scenario, () =>
      suspectedDifferences(scenario).map((difference) => {
        const controls = tallyOf(difference, scenario.controls);
        // A replay that failed counts as one more candidate that failed.
        const { shown, known } = difference.candidates;
        const more = Number(Boolean(scenario.input.replayFailure) && difference.feature.kind === "failed");
        const seen = { ...difference, candidates: { shown: shown + more, known: known + more } };
        return {
          difference,
          controls,
          fits: fitsOf(
            seen,
            controls,
            noiseIn(scenario, categoryOf(difference)),
            loneFaultPriors(scenario.policy.detect, live.length),
          ),
        };
      }),
    );
  const suspects = new Map(live.map((scenario) => [scenario, suspectsIn(scenario)]));
  const priorIn = sharedFaultPriors(suspects);
  const newIdentities = [...suspects.values()].flatMap((own) => [
    ...new Set(own.flatMap(({ difference }) => (difference.baseline.shown ? [] : identityOf(difference)))),
  ]);
  const [scenariosByIdentity, runs] = [
    groupBy(newIdentities, String),
    sum(live.map(({ candidates }) => candidates.length)),
  ];
  // The very same new difference seldom appears in several scenarios by chance, unless their baselines show that it
  // does.
  const boostOf = (identity: string): number =>
    PRIORS.repeatBoost **
    Math.max(0, (scenariosByIdentity.get(identity)?.length ?? 0) - 1 - PRIORS.repeatMargin * runs * inSuite(identity));
  return scenarios.map((scenario) =>
    (suspects.get(scenario) ?? []).map((one) => {
      const prior = priorIn(scenario, one.difference.code) * boostOf(identityOf(one.difference));
      return suspicionOf(one, Math.min(PRIORS.reach, prior));
    }),
  );
}

/**
 * Returns the differences that could block. After a replay that failed, these include failure, even if no live run has
 * failed.
 */
function suspectedDifferences(scenario: MeasuredScenario): Difference[] {
  const live = scenario.differences.flat().filter((one) => !one.feature.resource || hasLeastEffect(one));
  const failure = scenario.input.replayFailure && scenario.features.find(({ kind }) => kind === "failed");
  const unseen =
    failure && !live.some(({ feature }) => feature === failure) ? possibleDifferencesOf(failure, scenario) : [];
  return [...live, ...unseen].filter((difference) => scenario.canBlock(difference));
}

/** Each entry is a share of runs in which a fault may show, with its prior probability. */
type Frequencies = readonly (readonly [frequency: number, prior: number])[];

function loneFaultPriors(detect: number | undefined, scenarios: number): Frequencies {
  const factor = Math.max(1, PRIORS.smallSuite / scenarios) ** 2;
  const defaults = PRIORS.singleScenario.map(([frequency, prior]) => [frequency, factor * prior] as const);
  return detect ? [...defaults, [detect, PRIORS.requestedFrequency]] : defaults;
}

/**
 * `noise` is how often a baseline run shows something new of this category. The fits of the shared explanations lack
 * their prior, which depends on the other scenarios. `suspicionOf` applies it.
 */
function fitsOf(difference: Difference, controls: Tally, noise: number, faults: Frequencies): FittedDifference["fits"] {
  const { baseline, candidates } = difference;
  const terms: [Explanation, number, number, number][] = [];
  const add = (kind: Explanation, prior: number, rate: number, inControl: number, inCandidate: number): void => {
    const fit =
      logLikelihood(baseline, rate) + logLikelihood(controls, inControl) + logLikelihood(candidates, inCandidate);
    terms.push([kind, Math.log(prior) + fit, inControl, inCandidate]);
  };
  // The prior of chance is scaled so that, summed over the rates, it predicts the noise that the baseline showed.
  const runs = Math.min(baseline.known, 1 / PRIORS.rates[0]);
  const atEachRate = noise / sum(PRIORS.rates.map((rate) => rate * (1 - rate) ** runs));
  for (const rate of [0, ...PRIORS.rates]) {
    if (rate) add("chance", atEachRate, rate, rate, rate);
    const background = rate === PRIORS.rates[0] && !baseline.shown ? PRIORS.background : 0;
    for (const [scope, frequencies] of [
      ["lone", faults],
      ["shared", PRIORS.sharedFrequencies],
    ] as const) {
      const worsened = !difference.featureRule.isFailure
        ? PRIORS.worsened
        : scope === "lone"
          ? PRIORS.worsenedFailure
          : 1;
      const ofRate = rate ? background + Math.min(1, atEachRate) * worsened : 1;
      for (const [frequency, weight] of frequencies) {
        const [prior, raised] = [weight * ofRate, rate + frequency * (1 - rate)];
        add(`${scope} fault`, prior, rate, rate, raised);
        add(`${scope} drift`, prior * PRIORS.drift, rate, raised, raised);
      }
    }
  }
  const best = Math.max(...terms.map(([, weight]) => weight));
  const fits = {} as FittedDifference["fits"];
  for (const [kind, log, inControl, inCandidate] of terms) {
    const weight = Math.exp(log - best);
    fits[kind] ??= { all: 0, wins: 0, losses: 0 };
    fits[kind].all += weight;
    fits[kind].wins += weight * inCandidate * (1 - inControl);
    fits[kind].losses += weight * inControl * (1 - inCandidate);
  }
  return fits;
}

function logLikelihood({ shown, known }: Tally, rate: number): number {
  return (shown && shown * Math.log(rate)) + (known - shown && (known - shown) * Math.log(1 - rate));
}

/**
 * An edit to a shared prompt brings the same kind of fault to many scenarios. So the prior of a fault in one scenario
 * rises with how much better such an edit explains the other scenarios' runs than chance does.
 */
function sharedFaultPriors(
  suspects: ReadonlyMap<MeasuredScenario, FittedDifference[]>,
): (scenario: MeasuredScenario, code: FindingCode) => number {
  const byCode = new Map(
    [...suspects].map(([scenario, own]) => [scenario, groupBy(own, (one) => one.difference.code)]),
  );
  const logSupport = (scenario: MeasuredScenario, code: FindingCode): number => {
    const unseen = sum(
      PRIORS.sharedFrequencies.map(([frequency, share]) => share * (1 - frequency) ** scenario.candidates.length),
    );
    const seen = (byCode.get(scenario)!.get(code) ?? []).map(
      ({ fits }) => fits["shared fault"].all / (fits.chance.all + fits["lone fault"].all + fits["lone drift"].all),
    );
    return Math.log(1 - PRIORS.reach + PRIORS.reach * Math.max(unseen, ...seen));
  };
  const totals = new Map<FindingCode, number>();
  return (scenario, code) => {
    const total = ensure(totals, code, () => sum([...suspects.keys()].map((one) => logSupport(one, code))));
    const isShared = 1 / (1 + Math.exp(logSupport(scenario, code) - total) / PRIORS.shared);
    return isShared * PRIORS.reach;
  };
}

function suspicionOf({ difference, controls, fits }: FittedDifference, shared: number): Suspicion {
  const of = (kind: "fault" | "drift", key: keyof Fit): number =>
    fits[`lone ${kind}`][key] + shared * fits[`shared ${kind}`][key];
  const total = (key: keyof Fit): number => fits.chance[key] + of("fault", key) + of("drift", key);
  const stake = (total("wins") - total("losses")) / (total("wins") + total("losses")) || 0;
  const [fault, drift] = [of("fault", "all") / total("all"), of("drift", "all") / total("all")];
  return { difference, controls, fault, drift, stake: Math.min(MAX_STAKE, Math.max(0, stake)) };
}
