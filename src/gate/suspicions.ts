// How likely each difference is to be a fault. This only chooses the runs and the stakes, and never what blocks a good change.
import { ensure, groupBy } from "../model/collections.js";
import { HIGHEST_STAKE, PRIORS } from "../model/thresholds.js";
import { sum } from "../stats/summary.js";
import type { Tally } from "../stats/two-shares.js";
import { type Difference, hasLeastEffect, questionsOn, tallyOf } from "./differences.js";
import { sortOf } from "./noise.js";
import type { Scenario } from "./scenario.js";

export interface Suspicion {
  difference: Difference;
  controls: Tally;
  /** The chance that the change is to blame, and that the agent as it was has drifted in the same way. */
  fault: number;
  drift: number;
  /** The stake on the next pair that makes the evidence grow fastest (Kelly's rule). */
  stake: number;
}

/** The suspicions of each scenario. `evidence` is the suite's e-value so far. */
export function suspicionsIn(scenarios: readonly Scenario[], evidence: number): Suspicion[][] {
  const suspects = scenarios.map(suspectsOf);
  const broken = suspects.flatMap((own) => [...new Set(own.flatMap((one) => (one.breaksHabit ? one.subject : [])))]);
  const alike = groupBy(broken, String);
  const suiteNoise = new Map<string, number>();
  const noiseIn = ({ noise }: Scenario, sort: string): number => {
    const inSuite = ensure(suiteNoise, sort, () => {
      const runs = sum(scenarios.map((scenario) => scenario.noise.runs));
      return runs && sum(scenarios.map((scenario) => scenario.noise.novelties.get(sort) ?? 0)) / runs;
    });
    const seen = (noise.novelties.get(sort) ?? 0) + PRIORS.suiteWeight * inSuite;
    return PRIORS.leastNoise + seen / (noise.runs + PRIORS.suiteWeight);
  };
  return scenarios.map((scenario, i) =>
    suspects[i]!.map((difference) => {
      const sightings = difference.breaksHabit ? alike.get(difference.subject)!.length : 1;
      const boost = Math.min(PRIORS.mostBoost, sightings * Math.max(1, evidence));
      return weigh(difference, tallyOf(difference, scenario.controls), noiseIn(scenario, sortOf(difference)), boost);
    }),
  );
}

/** A replay that failed counts as one more sighting of failure. */
function suspectsOf(scenario: Scenario): Difference[] {
  const failure = scenario.input.replayFailure && scenario.features.find(({ kind }) => kind === "failed");
  const [inReplay] = failure ? questionsOn(failure, scenario) : [];
  const suspects = scenario.differences
    .flat()
    .filter((one) => one.feature !== failure && (!one.feature.spend || hasLeastEffect(one)));
  if (inReplay) {
    const { shown, known } = inReplay.candidates;
    suspects.push({ ...inReplay, candidates: { shown: shown + 1, known: known + 1 } });
  }
  return suspects.filter((difference) => scenario.canBlock(difference));
}

/**
 * Bayes' rule over three stories. By chance, every run shows it at one rate. With a fault, the candidates show it more
 * often. With drift, the controls do too. `noise` is how often a baseline run shows something new of this sort.
 */
function weigh(difference: Difference, controls: Tally, noise: number, boost: number): Suspicion {
  const { baseline, candidates } = difference;
  const stories: { kind: "chance" | "fault" | "drift"; weight: number; inControl: number; inCandidate: number }[] = [];
  const tell = (
    kind: (typeof stories)[number]["kind"],
    prior: number,
    rate: number,
    inControl: number,
    inCandidate: number,
  ): void => {
    const weight =
      Math.log(prior) + logChance(baseline, rate) + logChance(controls, inControl) + logChance(candidates, inCandidate);
    stories.push({ kind, weight, inControl, inCandidate });
  };
  // This is how many things of this sort the agent must do at each rate, for a run to show `noise` new ones.
  const atEachRate =
    noise / sum(PRIORS.rates.map((rate) => rate * (1 - rate) ** Math.min(baseline.known, 1 / PRIORS.rates[0])));
  for (const rate of [0, ...PRIORS.rates]) {
    if (rate) tell("chance", atEachRate, rate, rate, rate);
    for (const [frequency, share] of PRIORS.frequencies) {
      const [prior, raised] = [
        boost * share * (rate ? atEachRate * PRIORS.worsened : PRIORS.fault),
        rate + frequency * (1 - rate),
      ];
      tell("fault", prior, rate, rate, raised);
      tell("drift", prior * PRIORS.drift, rate, raised, raised);
    }
  }
  const likeliest = Math.max(...stories.map(({ weight }) => weight));
  const mean = (value: (story: (typeof stories)[number]) => number): number =>
    sum(stories.map((story) => Math.exp(story.weight - likeliest) * value(story)));
  const [all, wins, losses] = [
    mean(() => 1),
    mean(({ inCandidate, inControl }) => inCandidate * (1 - inControl)),
    mean(({ inCandidate, inControl }) => inControl * (1 - inCandidate)),
  ];
  return {
    difference,
    controls,
    fault: mean(({ kind }) => Number(kind === "fault")) / all,
    drift: mean(({ kind }) => Number(kind === "drift")) / all,
    stake: Math.min(HIGHEST_STAKE, Math.max(0, (wins - losses) / (wins + losses) || 0)),
  };
}

function logChance({ shown, known }: Tally, rate: number): number {
  return (shown && shown * Math.log(rate)) + (known - shown && (known - shown) * Math.log(1 - rate));
}
