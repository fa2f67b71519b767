// Words the grounds for a finding, which follow the difference in its message.

import { counted, showName, showNumber, showP } from "../../core/display.js";
import { SUGGESTIVE_P } from "../../core/thresholds.js";
import { type Difference, tallyOf } from "../findings/differences.js";
import type { FindingDetails } from "../findings/finding.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import type { SampleSize } from "../verdict/plan.js";
import { describeDifference } from "./differences.js";

/** The grounds for a finding, apart from the runs that show it. */
export interface Basis {
  p?: number;
  /** How many runs would settle the finding. */
  needed?: SampleSize;
  /** The scenario in which a test confirmed the same finding, or "" for the whole suite. */
  confirmedIn?: string;
  hasDrifted?: boolean;
}

/** Words a difference together with its grounds: the controls, the p-value, and the runs that would settle it. */
export function describeWithBasis(difference: Difference, scenario: MeasuredScenario, basis: Basis): FindingDetails {
  const { p, needed, confirmedIn, hasDrifted } = basis;
  const found = describeDifference(difference);
  const { shown, known } = tallyOf(difference, scenario.controls);
  if (known && scenario.canBlock(difference))
    found.message = `${found.message.replace(/\.$/, "")}; ${showNumber(shown)} of ${counted(known, "control run")} showed the change`;
  if (hasDrifted)
    return {
      ...found,
      code: "baseline_drift",
      message: `${found.message}. The agent does this without the change too, so look at the provider, or record the baseline again`,
    };
  const tested = p === undefined ? found : withPValue(found, p, scenario.policy.alpha);
  const extended = (clause: string): string => `${tested.message.replace(/\.$/, "")}; ${clause}`;
  if (confirmedIn !== undefined)
    return {
      ...tested,
      message: extended(
        `the same is confirmed ${confirmedIn ? `in the scenario ${showName(confirmedIn)}` : "for the suite"}`,
      ),
    };
  if (!needed) return tested;
  const sample = `${showNumber(needed.runs)} ${needed.onEachSide ? "runs on each side" : "new runs"}`;
  return { ...tested, message: extended(`${sample} would settle it`), runs_needed: needed.runs };
}

export function withPValue(found: FindingDetails, p: number, alpha: number): FindingDetails {
  return { ...found, message: p > SUGGESTIVE_P ? found.message : `${found.message} (${showP(p, alpha)})`, p_value: p };
}
