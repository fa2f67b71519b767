// Words a loop of identical calls, a repeating sequence, and a cycle of parent ids.

import { listed, showName, showNumber } from "../../core/display.js";
import type { Loop } from "../../core/schemas/report.js";
import type { FindingDetails } from "../findings/finding.js";
import type { MeasuredRun } from "../runs/measure.js";
import { type Describer, withCounts } from "./phrases.js";

export function loopDescribers(does: string, loopsOf: (run: MeasuredRun) => Map<string, Loop>): [Describer, Describer] {
  return [
    ({ feature, bound }, run) => ({ ...describeLoop(loopsOf(run).get(feature.tool!)!, bound / 2), tool: feature.tool }),
    (difference, run, name) => ({
      ...withCounts(`${name}: ${does} ${showNumber(Math.ceil(difference.bound))} or more times`, difference),
      actual: difference.feature.of(run),
      limit: Math.ceil(difference.bound) - 1,
    }),
  ];
}

/** `longest` is the length of the baseline's longest loop on the same step. */
export function describeLoop({ type, steps, iterations, start_index: idx_b }: Loop, longest = 1): FindingDetails {
  const [names, data] = [listed(steps.map(showName)), { actual: iterations, limit: 2 * longest - 1, idx_b }];
  const baseline = longest > 1 ? ` (the baseline's longest is ${showNumber(longest)})` : "";
  if (type === "graph_cycle") return { code: "loops", message: `The parent ids of ${names} form a cycle.`, idx_b };
  if (!type)
    return {
      code: "loops",
      message: `The sequence [${names}] runs ${showNumber(iterations)} times in a row with no progress${baseline}.`,
      ...data,
    };
  const message = `${names} is called ${showNumber(iterations)} times with the same arguments and the same result${baseline}.`;
  return { code: "tool_loop", message, tool: steps[0], ...data };
}
