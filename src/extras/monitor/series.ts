// Watches one number per run for a rise, with three detectors. Kolmogorov-Smirnov compares production with the
// baseline, CUSUM sees a sudden change, and Page-Hinkley sees a small or slow one.

import { kolmogorovSmirnov } from "./kolmogorov-smirnov.js";
import type { DriftEvent, SeriesState } from "./schema.js";
import {
  countBelow,
  cusumLimit,
  newPageHinkley,
  pageHinkleyLimit,
  rankAmong,
  stepCusum,
  stepPageHinkley,
} from "./sequential.js";

/**
 * The reference is the baseline plus the first production values, up to this size. It is then fixed, so that it does
 * not absorb a drift.
 */
const REFERENCE_SIZE = 300;
const WINDOW = 100;
/**
 * Each detector gets a share of the series' false-alarm chance. With the early tests, the shares add up to more than 1,
 * since the tests overlap and an exact test is cautious on tied values. bench/monitor.mjs measures the overall rate.
 */
const CHANCE_SHARES = { cusum: 0.25, pageHinkley: 0.1, laterTest: 0.015, firstSplit: 0.12 };
/**
 * Testing at every run would spend the false-alarm chance many times over. So Kolmogorov-Smirnov is applied at these
 * counts, each with its share of the chance, and then once per window. With a small baseline, the test at 50 is the one
 * that sees a fall within 60 runs. A larger baseline needs smaller shares.
 */
const EARLY_TESTS = new Map([
  [10, 0.08],
  [25, 0.12],
  [50, 0.7],
  [100, 0.12],
]);
const SMALL_BASELINE = 25;
/**
 * While the reference is still growing, it could absorb a change before CUSUM saw it. So between these counts, the
 * latest values are also compared with all the values before them.
 */
const SPLIT = { latest: 50, from: 60, to: 150, every: 10 };
/**
 * An alarm closes when the p-value rises above this. It is far from the level that raises one, so that a borderline
 * drift does not come and go.
 */
const RECOVERED_AT = 1 / 3;

export interface Change {
  /** A recovery has no detector. */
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
    readonly baseline: readonly number[],
    /** New values are divided by this before they are compared, so that a smaller rise is ignored. */
    private readonly margin: number,
    readonly state: SeriesState,
  ) {
    this.sortReference();
  }

  /** `chance` is the accepted chance of a false alarm in 1,000 values. */
  add(value: number, chance: number): Change | undefined {
    const { state, reference } = this;
    state.seen++;
    if (state.recent.push(value) > WINDOW) state.recent.shift();
    if (state.drifting_for !== undefined) return ++state.drifting_for % WINDOW ? undefined : this.recovery();

    const place = rankAmong(reference, value / this.margin);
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

  /** The last `length` values were already part of the drift, so they are removed from the reference. */
  private alarm(detector: Change["detector"], length: number): Change {
    const { state } = this;
    state.learned = state.learned.slice(0, Math.max(this.baseline.length ? 0 : 1, state.seen - length));
    state.drifting_for = 0;
    this.sortReference();
    return { detector, reference: this.reference, recent: state.recent.slice(-length) };
  }

  /**
   * Closes the alarm if the recent values match the reference again. The count goes back to the number of learned
   * values, as if there had been no drift.
   */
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
