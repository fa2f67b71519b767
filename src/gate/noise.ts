// What an agent does by chance: each baseline run is judged against its siblings, as if it were a new one.
import type { FindingCode } from "../core/rules.js";
import { MOST_HELD_OUT } from "../core/thresholds.js";
import { type Difference, gravityOf } from "./differences.js";
import type { Sides } from "./features.js";
import type { MeasuredRun } from "./measure.js";

export interface Noise {
  /** How many runs were judged. */
  runs: number;
  /** By code, the gravity of the worst habit that one of them breaks. */
  worstBreaks: Map<FindingCode, number>;
  /** The same for grave differences alone. An agent may read as it likes, and still always write the same. */
  worstGraveBreaks: Map<FindingCode, number>;
  /** By sort, and by identity, how often one of them shows something that no sibling does. */
  novelties: Map<string, number>;
}

export function noiseOf(baseline: readonly MeasuredRun[], differencesOf: (sides: Sides) => Difference[]): Noise {
  const heldOut = baseline.length > 1 ? baseline.slice(-MOST_HELD_OUT) : [];
  const noise: Noise = {
    runs: heldOut.length,
    worstBreaks: new Map(),
    worstGraveBreaks: new Map(),
    novelties: new Map(),
  };
  for (const run of heldOut) {
    for (const difference of differencesOf({
      baseline: baseline.filter((other) => other !== run),
      candidates: [run],
    })) {
      const { code, breaksHabit, watch } = difference;
      const tables = watch.severity === "grave" ? [noise.worstBreaks, noise.worstGraveBreaks] : [noise.worstBreaks];
      for (const worst of breaksHabit ? tables : [])
        worst.set(code, Math.max(worst.get(code) ?? 0, gravityOf(difference)));
      for (const key of difference.baseline.shown ? [] : [sortOf(difference), identityOf(difference)])
        noise.novelties.set(key, (noise.novelties.get(key) ?? 0) + 1);
    }
  }
  return noise;
}

/** The worst breaks in any of a suite's baselines. */
export function worstInSuite(noises: readonly Noise[], areGrave: boolean): Map<FindingCode, number> {
  const worst = new Map<FindingCode, number>();
  for (const noise of noises)
    for (const [code, gravity] of areGrave ? noise.worstGraveBreaks : noise.worstBreaks)
      worst.set(code, Math.max(worst.get(code) ?? 0, gravity));
  return worst;
}

/** Differences of one sort come by chance about equally often: a new tool, say, or a new value in free text. */
export function sortOf({ feature, sign, breaksHabit }: Difference): string {
  return `${feature.kind} ${feature.weight} ${sign} ${breaksHabit}`;
}

/** This is equal for the very same difference in two scenarios, such as the same new tool or the same wrong amount. */
export function identityOf({ feature, sign, subject }: Difference): string {
  return `${subject} ${feature.kind} ${sign} ${String(feature.value)}`;
}
