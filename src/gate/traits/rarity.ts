// Behaviour that the baseline shows now and then breaks no habit, yet it is a change when every new run shows it.
import type { FindingCode } from "../../model/codes.js";
import type { Feature } from "../../stats/family.js";
import { rankTest } from "../../stats/null-distribution.js";
import { type Group, type Trait, valuesOf } from "./trait.js";

/** Something is rare if no more than this share of the baseline's runs go as far. */
const RARE_SHARE = 0.25;
/** Their features take many values, so some run is always the highest. They have bands instead. */
const BANDED: readonly FindingCode[] = ["cost_spike", "recovery_cascade", "latency_spike", "step_count_band"];
const FAILURES: readonly FindingCode[] = ["pass_rate", "new_error"];
/** Up to this unadjusted p-value, a rarity that is no failure is worth a finding. */
const STRIKING = 0.05;

/** The features on which all of `fresh` lie where few `usual` runs do. */
export function rareFeatures(trait: Trait, usual: Group, fresh: Group): Feature[] {
  if (BANDED.includes(trait.code)) return [];
  const rare = trait.features.filter(({ values, side }) => {
    const before = valuesOf(values, usual);
    const isRare = (sign: number): boolean => {
      const least = fresh.reduce((lowest, run) => Math.min(lowest, sign * values[run]!), Number.POSITIVE_INFINITY);
      return before.filter((value) => !(sign * value < least)).length <= RARE_SHARE * before.length;
    };
    return isRare(1) || (side === "two-sided" && isRare(-1));
  });
  return rare.length && trait.matters(usual, fresh) ? rare : [];
}

export function isFailure({ code }: Trait): boolean {
  return FAILURES.includes(code);
}

/** A rare feature that all new runs share, if it is a failure or too striking to leave unsaid. */
export function persistentRarity(trait: Trait, usual: Group, fresh: Group): Feature | undefined {
  return rareFeatures(trait, usual, fresh).find(
    ({ values, side }) =>
      isFailure(trait) || rankTest(valuesOf(values, usual), valuesOf(values, fresh), side) <= STRIKING,
  );
}

/** How many runs like the `fresh` ones would bring the feature's p-value down to `threshold`, up to `most`. */
export function runsToReach(threshold: number, feature: Feature, usual: Group, fresh: Group, most: number): number {
  const [before, seen] = [valuesOf(feature.values, usual), valuesOf(feature.values, fresh)];
  const like = (count: number): number[] => Array.from({ length: count }, (_, k) => seen[k % seen.length]!);
  let runs = fresh.length + 1;
  while (runs < most && rankTest(before, like(runs), feature.side) > threshold) runs += Math.ceil(runs / 10);
  return runs;
}
