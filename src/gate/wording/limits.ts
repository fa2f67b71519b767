// Words a limit or a rule that a run breaks.

import { argumentOf, type CallRule, type Prohibition } from "../../core/call-rules.js";
import { mapPair } from "../../core/collections.js";
import { counted, showAgainstLimit, showName, showNumber, showValue } from "../../core/display.js";
import type { FindingCode } from "../../core/rules.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import { percentChange } from "../../engine/metrics.js";
import type { Run } from "../../engine/run.js";
import type { Swap } from "../../engine/tool-calls.js";
import type { FindingDetails } from "../findings/finding.js";
import type { UserSetting } from "../policy.js";
import type { Resource } from "../runs/resources.js";

import { inCandidates } from "./phrases.js";

/** This is wide enough for most commands, in which the forbidden part may come late. */
const ARGUMENT_WIDTH = 160;

export function describeOverLimit(
  code: FindingCode,
  label: string,
  actual: number,
  { value: limit, source }: UserSetting<number>,
): FindingDetails {
  return {
    code,
    message: `${label} is ${showAgainstLimit(actual, limit)}; the limit is ${showNumber(limit, 12)} (${source}).`,
    limit,
    actual,
  };
}

/** Words a rise from `before` to `after`. The limit is given in percent. */
export function describeRise(
  code: FindingCode,
  resource: Resource,
  before: number,
  after: number,
  { value: limit, source }: UserSetting<number>,
): FindingDetails {
  const actual = percentChange(before, after)!;
  const message = `${resource.label} is up ${showAgainstLimit(actual, limit, 1)}% (${resource.show(before)} -> ${resource.show(after)}); the limit is ${showNumber(limit, 1)}% (${source}).`;
  return { code, message, old_value: before, new_value: after, limit, actual };
}

export function describeOutsideBand(actual: number, limit: number, band: string, source: string): FindingDetails {
  return {
    code: "step_count_band",
    message: `The run has ${counted(actual, "step")}; the band is ${band} (${source}).`,
    limit,
    actual,
  };
}

/** Words a rule on calls, as in `bash with command matching "curl"`. */
export function showCallRule({ tool, values, patterns, turn }: CallRule): string {
  const conditions = [
    ...Object.entries(values).map(([key, value]) => `${showName(key)} = ${showValue(value)}`),
    ...Object.entries(patterns).map(([key, source]) => `${showName(key)} matching ${showValue(source)}`),
  ];
  return (
    showName(tool) + (conditions.length ? ` with ${conditions.join(" and ")}` : "") + (turn ? ` in turn ${turn}` : "")
  );
}

/** `step` is the first call that breaks the rule, and `tally` counts the candidates that make such a call. */
export function describeForbiddenCall(
  { place, rule }: Prohibition,
  step: TraceStep,
  index: number,
  tally: Tally,
): FindingDetails {
  const given = rule.keys.map((key) => `${showName(key)} = ${showValue(argumentOf(step, key), ARGUMENT_WIDTH)}`);
  const call = `${showName(step.name)} is called at step ${index}${given.length ? ` with ${given.join(" and ")}` : ""}`;
  return {
    code: "forbidden_tool",
    message: `${call}, and ${place} forbids ${showCallRule(rule)}${tally.known > 1 ? `: ${inCandidates(tally)}` : "."}`,
    tool: step.name,
    detail: showCallRule(rule),
    idx_b: index,
  };
}

export function describeSwap(baseline: Run, { call: [idx_a, idx_b], other, nowBefore }: Swap): FindingDetails {
  const [tool, neighbour] = mapPair([idx_a, other[0]], (step) => baseline.steps[step]!.name);
  const message = `${showName(tool)} now comes ${nowBefore ? "before" : "after"} ${neighbour === tool ? "another call of " : ""}${showName(neighbour)}.`;
  return { code: "tool_order", message, tool, idx_a, idx_b };
}

export function markedCritical(change: FindingDetails): FindingDetails {
  return { ...change, message: `${change.message} [critical tool]` };
}

export function describeInexact(explanation: string): FindingDetails {
  return { code: "not_exact", message: `The runs do not match exactly. ${explanation}` };
}
