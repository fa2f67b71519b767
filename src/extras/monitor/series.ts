// One number a run, watched for a rise. Each detector has a job: Kolmogorov-Smirnov holds production to the baseline,
// CUSUM sees a sudden change, and Page-Hinkley a small or slow one.

import { kolmogorovSmirnov } from "../../core/statistics/kolmogorov-smirnov.js";
import {
  countBelow,
  cusumLimit,
  newPageHinkley,
  pageHinkleyLimit,
  placeAmong,
  stepCusum,
  stepPageHinkley,
} from "../../core/statistics/sequential.js";
import type { DriftEvent, SeriesState } from "./schema.js";

/** Production tops the baseline up to this many values. Then the reference is fixed, so no drift is learned. */
const REFERENCE_SIZE = 300;
const WINDOW = 100;
/**
 * The parts of a series' false-alarm chance. They add up to over 1, since the looks overlap and an exact test on ties
 * is cautious. The simulation measures the whole.
 */
const CHANCE_SHARES = { cusum: 0.25, pageHinkley: 0.1, laterTest: 0.015, firstSplit: 0.12 };
/**
 * Testing at every run would spend the chance many times over, so Kolmogorov-Smirnov looks at these counts and then
 * once a window. With a small baseline, the look at 50 is what sees a fall within 60 runs. A larger one needs less.
 */
const EARLY_TESTS = new Map([
  [10, 0.08],
  [25, 0.12],
  [50, 0.7],
  [100, 0.12],
]);
const SMALL_BASELINE = 25;
/** A young reference would learn a change before CUSUM saw it, so the latest values are also held to all before them. */
const SPLIT = { latest: 50, from: 60, to: 150, every: 10 };
/** Far from the level of an alarm, so that a drift near the limit does not come and go. */
const RECOVERED_AT = 1 / 3;

export interface Change {
  /** Undefined for a recovery. */
  detector?: DriftEvent["detector"];
  reference: readonly number[];
  recent: readonly number[];
}

export function newSeries(): SeriesState {
  return { seen: 0, learned: [], recent: [], cusum: { sum: 0, length: 0 }, page_hinkley: newPageHinkley() };
}

function limitsAt(chance: number): Record<"chance" | "cusum" | "pageHinkley", number> {
  return {
    chance,
    cusum: cusumLimit(chance * CHANCE_SHARES.cusum),
    pageHinkley: pageHinkleyLimit(chance * CHANCE_SHARES.pageHinkley),
  };
}

export class Series {
  private reference: number[] = [];
  private limits = limitsAt(1);

  constructor(
    private readonly baseline: readonly number[],
    /** A rise counts only by what is left of it after division by this. */
    private readonly margin: number,
    readonly state: SeriesState,
  ) {
    this.sortReference();
  }

  /** `chance` is that of a false alarm in 1,000 values. */
  add(value: number, chance: number): Change | undefined {
    const { state, reference } = this;
    state.seen++;
    if (state.recent.push(value) > WINDOW) state.recent.shift();
    if (state.drifting_for !== undefined) return ++state.drifting_for % WINDOW ? undefined : this.recovery();

    const place = placeAmong(reference, value / this.margin);
    stepCusum(state.cusum, place);
    stepPageHinkley(state.page_hinkley, place);
    if (reference.length < REFERENCE_SIZE) {
      state.learned.push(value);
      reference.splice(countBelow(reference, value, true), 0, value);
    }

    if (chance !== this.limits.chance) this.limits = limitsAt(chance);
    if (state.cusum.sum > this.limits.cusum) return this.alarm("cusum", state.cusum.length);
    if (state.page_hinkley.sum > this.limits.pageHinkley) return this.alarm("page_hinkley", state.page_hinkley.length);
    return state.seen % 5 ? undefined : this.testDistribution(chance);
  }

  private testDistribution(chance: number): Change | undefined {
    const { baseline } = this;
    const { seen, learned, recent } = this.state;
    const early = (EARLY_TESTS.get(seen) ?? 0) * Math.min(1, SMALL_BASELINE / baseline.length);
    const part = early || (seen % WINDOW ? 0 : CHANCE_SHARES.laterTest);
    if (part && this.isAbove(baseline, recent, chance * part)) return this.alarm("kolmogorov_smirnov", seen);
    if (seen < SPLIT.from || seen > SPLIT.to || seen % SPLIT.every) return undefined;
    const earlier = [...baseline, ...learned.slice(0, seen - SPLIT.latest)];
    const level = chance * CHANCE_SHARES.firstSplit * (SPLIT.from / seen) ** 2;
    return this.isAbove(earlier, recent.slice(-SPLIT.latest), level)
      ? this.alarm("kolmogorov_smirnov", SPLIT.latest)
      : undefined;
  }

  private isAbove(reference: readonly number[], recent: readonly number[], level: number): boolean {
    const reduced = recent.map((value) => value / this.margin);
    return kolmogorovSmirnov(reference, reduced, level) <= level;
  }

  /** What was learned from the last `length` values was drift already, so it leaves the reference. */
  private alarm(detector: Change["detector"], length: number): Change {
    const { state } = this;
    state.learned = state.learned.slice(0, Math.max(this.baseline.length ? 0 : 1, state.seen - length));
    state.drifting_for = 0;
    this.sortReference();
    return { detector, reference: this.reference, recent: state.recent.slice(-length) };
  }

  /** The count goes back to the runs that were learned, as if the drift had never been. */
  private recovery(): Change | undefined {
    const { state, reference } = this;
    if (this.isAbove(reference, state.recent, RECOVERED_AT)) return undefined;
    const change = { reference: [...reference], recent: state.recent };
    const { learned, recent } = state;
    Object.assign(state, newSeries(), { learned, recent: [...recent], seen: learned.length, drifting_for: undefined });
    return change;
  }

  private sortReference(): void {
    this.reference = [...this.baseline, ...this.state.learned].sort((a, b) => a - b);
  }
}
