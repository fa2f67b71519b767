import { choose, tailsBySum } from "../stats/null-distribution.js";

/** The part of `alpha` that the scenarios share. The rest goes to the three pooled tests. */
const SCENARIO_PART = 0.75;
const POOLED_TESTS = 3;
/** Room for the adjustment across a scenario's features. */
const MARGIN = 4;

/** Beyond this many new runs, more baseline runs are the better advice. */
const MOST_ADVISED = 40;

export interface Sample {
  runs: number;
  onEachSide: boolean;
}

/** How a suite's chance of a false block is divided. */
export class AlphaBudget {
  /** `scenarios` counts those with several baseline runs. */
  constructor(
    readonly alpha: number,
    readonly scenarios: number,
  ) {}

  get forScenarios(): number {
    return this.scenarios > 1 ? SCENARIO_PART * this.alpha : this.alpha;
  }

  /** What a scenario's p-value must reach when no other scenario changed. */
  get forOneScenario(): number {
    return this.forScenarios / Math.max(1, this.scenarios);
  }

  /** A lone scenario has only the route's test, which never blocks and so needs no share. */
  get forPooledTest(): number {
    return this.scenarios > 1 ? ((1 - SCENARIO_PART) * this.alpha) / POOLED_TESTS : this.alpha;
  }

  /** The number of new runs that confirm a fault which shows in all of them and in no baseline run. */
  runsToConfirm(baselineRuns: number, margin = MARGIN): number {
    let runs = 1;
    while (smallestP(baselineRuns, runs) > this.forOneScenario / margin) runs++;
    return runs;
  }

  /** The smallest baseline against which that takes at most `newRuns`, if one of a sensible size does. */
  baselineRunsFor(newRuns: number): number | undefined {
    for (let runs = 2; runs < 100; runs++) if (this.runsToConfirm(runs) <= newRuns) return runs;
    return undefined;
  }

  /**
   * The sample that would confirm a new fault which shows in `share` of the runs. A fault that comes and goes can be
   * out of a small baseline's reach however many new runs there are, and then both sides must grow.
   */
  sampleToConfirm(baselineRuns: number, share: number): Sample {
    if (share === 1) return { runs: this.runsToConfirm(baselineRuns), onEachSide: false };
    const confirms = (n: number, m: number): boolean =>
      newFaultP(n, m, Math.floor(share * m)) <= this.forOneScenario / 2;
    for (let runs = 2; runs <= MOST_ADVISED; runs++)
      if (confirms(baselineRuns, runs)) return { runs, onEachSide: false };
    let runs = baselineRuns;
    while (!confirms(runs, runs)) runs += Math.ceil(runs / 10);
    return { runs, onEachSide: true };
  }
}

/** The p-value of a perfect split. Equal sides can be swapped, which doubles it for a two-sided test. */
export function smallestP(baselineRuns: number, newRuns: number): number {
  return (baselineRuns === newRuns ? 2 : 1) / choose(baselineRuns + newRuns, newRuns);
}

/** The p-value of something that `showing` new runs have and no baseline run does. */
export function newFaultP(baselineRuns: number, newRuns: number, showing: number): number {
  const scores = Array.from({ length: baselineRuns + newRuns }, (_, run) => Number(run < showing));
  return tailsBySum(scores, newRuns, "two-sided")[showing]!;
}
