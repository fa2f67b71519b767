// A data set may have thousands of rows, and the figures of each take several lines.

import { showNumber } from "../../core/display.js";
import type { Results, ScenarioResult } from "../../core/schemas/results.js";
import { MAX_TOLD_SCENARIOS } from "../running/progress.js";

const WORST_FIRST = ["error", "fail", "inconclusive", "pass"];

/** Keeps only the worst scenarios of a large suite, for a person to read. */
export function abridged(results: Results): Results {
  const { scenarios, summary } = results;
  if (scenarios.length <= MAX_TOLD_SCENARIOS) return results;
  const rankOf = ({ status }: ScenarioResult): number => WORST_FIRST.indexOf(status);
  const rateOf = ({ runs }: ScenarioResult): number =>
    runs.filter(({ success }) => success).length / (runs.length || 1);
  return {
    ...results,
    summary: `${summary} The worst ${showNumber(MAX_TOLD_SCENARIOS)} follow. --out and --format json have all.`,
    scenarios: scenarios
      .toSorted((a, b) => rankOf(a) - rankOf(b) || rateOf(a) - rateOf(b))
      .slice(0, MAX_TOLD_SCENARIOS),
  };
}
