// Measures how much an agent varies by chance. Each baseline run in turn is held out and compared with the others, as
// if it were a candidate. Any difference that it shows is noise.

import type { FindingCode } from "../../core/rules.js";
import { MAX_HELD_OUT_RUNS } from "../../core/thresholds.js";
import type { Sides } from "../features/feature.js";
import type { MeasuredRun } from "../runs/measure.js";
import { type Difference, gravityOf } from "./differences.js";

export interface BaselineNoise {
  /** How many runs were held out. */
  runs: number;
  /** For each finding code, the gravity of the worst habit that a held-out run breaks. */
  worstBreaks: Map<FindingCode, number>;
  /**
   * This is `worstBreaks` for grave differences alone. An agent may vary in its reads, and still always write the same.
   */
  worstGraveBreaks: Map<FindingCode, number>;
  /**
   * How often a held-out run shows something that no other baseline run does. Each such difference is counted under two
   * keys: its `categoryOf` and its `identityOf`.
   */
  newDifferences: Map<string, number>;
}

export function baselineNoiseOf(
  baseline: readonly MeasuredRun[],
  differencesOf: (sides: Sides) => Difference[],
): BaselineNoise {
  const heldOut = baseline.length > 1 ? baseline.slice(-MAX_HELD_OUT_RUNS) : [];
  const noise: BaselineNoise = {
    runs: heldOut.length,
    worstBreaks: new Map(),
    worstGraveBreaks: new Map(),
    newDifferences: new Map(),
  };
  for (const run of heldOut) {
    for (const difference of differencesOf({
      baseline: baseline.filter((other) => other !== run),
      candidates: [run],
    })) {
      const { code, breaksHabit, featureRule } = difference;
      const tables =
        featureRule.severity === "grave" ? [noise.worstBreaks, noise.worstGraveBreaks] : [noise.worstBreaks];
      for (const worst of breaksHabit ? tables : [])
        worst.set(code, Math.max(worst.get(code) ?? 0, gravityOf(difference)));
      for (const key of difference.baseline.shown ? [] : [categoryOf(difference), identityOf(difference)])
        noise.newDifferences.set(key, (noise.newDifferences.get(key) ?? 0) + 1);
    }
  }
  return noise;
}

/** Returns, for each finding code, the gravity of the worst habit that a run breaks in any of a suite's baselines. */
export function worstBreaksInSuite(noises: readonly BaselineNoise[], onlyGrave: boolean): Map<FindingCode, number> {
  const worst = new Map<FindingCode, number>();
  for (const noise of noises)
    for (const [code, gravity] of onlyGrave ? noise.worstGraveBreaks : noise.worstBreaks)
      worst.set(code, Math.max(worst.get(code) ?? 0, gravity));
  return worst;
}

/**
 * A category is, for example, "a new tool" or "a new value in free text". Differences of one category come by chance
 * about equally often.
 */
export function categoryOf({ feature, sign, breaksHabit }: Difference): string {
  return `${feature.kind} ${feature.weight} ${sign} ${breaksHabit}`;
}

/**
 * The very same difference, such as the same new tool or the same wrong amount, has the same identity in every
 * scenario.
 */
export function identityOf({ feature, sign, subject }: Difference): string {
  return `${subject} ${feature.kind} ${sign} ${String(feature.value)}`;
}
