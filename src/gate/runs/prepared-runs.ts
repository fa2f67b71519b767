import { ensure, minBy } from "../../core/collections.js";
import { withComparableCosts } from "../../core/pricing/costs.js";
import type { JudgeSummary } from "../../core/schemas/judge.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { findLoops, type Loops } from "../../engine/loops.js";
import { divergenceIndex } from "../../engine/metrics.js";
import { type Pairing, pairSteps } from "../../engine/pairing.js";
import { prepareRuns } from "../../engine/prepare.js";
import type { Run } from "../../engine/run.js";
import type { Policy } from "../policy.js";
import { comparableRuns } from "./comparable.js";
import { type GradedRun, Grading, withComparedSuccess } from "./grading.js";
import { dropUnreliableScores } from "./judge-scores.js";

interface Distance {
  divergence: number;
  /** This counts the paired steps whose arguments or results differ. */
  modified: number;
}

/**
 * Holds one scenario's runs, graded, priced and ready to compare. Alignments are made on demand, and each only once.
 */
export class PreparedRuns {
  /** The baseline's runs, followed by the candidates. */
  readonly runs: Run[];
  /**
   * The traces of `runs`, with the success that is compared. They are as they were before the steps that depend on all
   * runs together: dropping an unreliable judge's scores, and pricing the runs alike.
   */
  readonly traces: readonly AgentTrace[];
  /** The same traces after an unreliable judge's scores are dropped, at the prices that they came with. */
  readonly scored: readonly AgentTrace[];
  readonly grading: Grading;
  /** How each of `runs` fares against the scenario's expectations. */
  readonly graded: readonly GradedRun[];
  readonly baseline: Run[];
  readonly candidates: Run[];
  /** The positions of the baseline's runs in `runs`. */
  readonly baselinePositions: number[];
  readonly pricingNote: string | undefined;
  /** This is set if a judge has scored the runs. */
  readonly judge: JudgeSummary | undefined;
  private readonly knownLoops = new Map<Run, Loops>();
  private readonly knownDistances = new Map<number, Distance>();
  private readonly knownPairings = new Map<number, Pairing>();

  constructor(
    baseline: readonly AgentTrace[],
    candidates: readonly AgentTrace[],
    readonly policy: Policy,
  ) {
    this.grading = new Grading(baseline, policy);
    this.graded = [...baseline, ...candidates].map((run) => this.grading.of(run));
    const graded = this.graded.map(({ trace }) => trace);
    const [before, after] = [graded.slice(0, baseline.length), graded.slice(baseline.length)];
    const all = comparableRuns(before, after, policy);
    this.traces = all.map((run, at) => withComparedSuccess(run, this.graded[at]!));
    const { runs, summary } = dropUnreliableScores(all);
    const { traces, note } = withComparableCosts(runs, policy.pricing);
    this.scored = runs;
    this.judge = summary;
    this.pricingNote = note;
    this.runs = prepareRuns(traces, policy.compare, baseline.length, policy.tools);
    this.baseline = this.runs.slice(0, baseline.length);
    this.candidates = this.runs.slice(baseline.length);
    this.baselinePositions = [...baseline.keys()];
  }

  /**
   * Aligns a run with the nearest run in `group`: the one with the lowest TDI, and then with the fewest modified steps.
   * Runs are given by their positions in `runs`.
   */
  nearestAmong(group: readonly number[], run: number): Pairing {
    const best = group.length === 1 ? group[0]! : this.closest(group, run);
    return ensure(this.knownPairings, this.keyOf(best, run), () => pairSteps(this.runs[best]!, this.runs[run]!));
  }

  /** Returns the TDI between the runs at two positions. */
  distance(a: number, b: number): number {
    return this.distanceBetween(a, b).divergence;
  }

  loops(run: Run): Loops {
    return ensure(this.knownLoops, run, () => findLoops(run, this.policy.allowRepeats));
  }

  private closest(group: readonly number[], run: number): number {
    const identical = group.find((other) => doSameWork(this.runs[other]!, this.runs[run]!));
    const rank = ({ divergence, modified }: Distance): number => divergence + modified * 1e-13;
    return identical ?? minBy(group, (other) => rank(this.distanceBetween(other, run)))!;
  }

  private distanceBetween(i: number, j: number): Distance {
    const [first, second] = i < j ? [i, j] : [j, i];
    return ensure(this.knownDistances, this.keyOf(first, second), () => {
      const [a, b] = [this.runs[first]!, this.runs[second]!];
      if (doSameWork(a, b)) return { divergence: 0, modified: 0 };
      const pairing = pairSteps(a, b);
      const modified = pairing.aToB.reduce(
        (count, k, step) => count + (k >= 0 && a.work[step] !== b.work[k] ? 1 : 0),
        0,
      );
      return { divergence: divergenceIndex(pairing), modified };
    });
  }

  private keyOf(a: number, b: number): number {
    return a * this.runs.length + b;
  }
}

function doSameWork(a: Run, b: Run): boolean {
  return a.work.length === b.work.length && a.work.every((work, i) => work === b.work[i]);
}
