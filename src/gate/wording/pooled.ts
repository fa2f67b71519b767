// Words the findings about a suite as a whole.

import { counted, showNumber, showPercentChange } from "../../core/display.js";
import { COST_BAND } from "../../core/thresholds.js";
import type { FindingDetails } from "../findings/finding.js";

export function describePooledFailures(old_value: number, new_value: number, scenarios: number): FindingDetails {
  const message = `The pass rate across ${counted(scenarios, "scenario")}: ${showNumber(100 * old_value, 1)}% -> ${showNumber(100 * new_value, 1)}%`;
  return { code: "pass_rate", message, old_value, new_value };
}

export function describePooledCost(factor: number, scenarios: number): FindingDetails {
  const actual = 100 * (factor - 1);
  const message = `Cost across ${counted(scenarios, "scenario")}: ${showPercentChange(actual)} in the geometric mean`;
  return { code: "cost_spike", message, actual, limit: Math.round(100 * (COST_BAND.minRise - 1)) };
}

export function describePooledRoutes(scenarios: number): FindingDetails {
  const across = scenarios > 1 ? ` across ${counted(scenarios, "scenario")}` : "";
  return {
    code: "path_drift",
    message: `The routes differ from the baseline's by more than they do among themselves${across}`,
  };
}
