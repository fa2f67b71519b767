// Finds the expectations that one run does not meet. Those that a pack or the judge must check are left to the grader.

import { argumentOf, CallRule, prohibitionsIn, unmatchedExpectations } from "../../core/call-rules.js";
import { canonicalText } from "../../core/canonical.js";
import { minBy } from "../../core/collections.js";
import { repliesAsAnswers, turnsOfSteps } from "../../core/dialogue.js";
import { counted, showDollars, showDuration, showName, showValue } from "../../core/display.js";
import { type JsonObject, stringifyJson } from "../../core/json.js";
import { compilePattern, ToolNames } from "../../core/patterns.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import {
  type Expectations,
  type ExpectedReply,
  type ExpectedStep,
  expectationsOf,
} from "../../core/schemas/expectations.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { unwrap } from "../../engine/failures.js";
import type { Policy } from "../policy.js";
import { withApiWrites } from "./api-writes.js";
import { withRealPaths } from "./real-paths.js";

/** An expectation that a run does not meet, or that cannot be applied to it. The texts have no full stop. */
export interface UnmetExpectation {
  /** This names the expectation, as in `tool_calls[1]`. It is the same for every run. */
  place: string;
  /** This says how the run misses the expectation, if it seems to. */
  reason?: string;
  /** This says what the trace lacks, if that leaves it unknown whether the run meets the expectation. */
  missingData?: string;
  /** Whether the expectation forbids a call. Such a call blocks by itself. */
  isForbidden?: boolean;
}

const MISSING_DATA = {
  tool_calls: "the trace does not record tool calls",
  tool_arguments: "the trace does not record the arguments of tool calls",
} as const;
const REDACTED = /^(?:\[REDACTED[^\]]*\]|hash:[\da-f]{32})$/;

export function unmetExpectationsOf(trace: AgentTrace, policy: Policy): UnmetExpectation[] {
  const expected = expectationsOf({ expected: policy.expected });
  const real = withRealPaths(trace, expected);
  if (!real) return checkAll(trace, expected, policy);
  return checkAll(real.trace, real.expected, policy).map((unmet) => ({
    ...unmet,
    ...(unmet.reason && { reason: real.put(unmet.reason) }),
    ...(!unmet.isForbidden &&
      real.mayNameUnknownFolder(unmet.place) && { missingData: "the run's folders are not stored" }),
  }));
}

function checkAll(trace: AgentTrace, expected: Expectations, policy: Policy): UnmetExpectation[] {
  return [
    ...checkOutput(textOf(trace.final_output), expected),
    ...(expected.replies ?? []).flatMap((reply, i) => checkReply(trace, reply, `replies[${i}]`)),
    ...checkCalls(trace, expected),
    ...(policy.forbidden ? checkProhibitions(withApiWrites(trace, policy), expected) : []),
    ...expected.steps!.flatMap((step, i) => checkStep(trace, step, `step_expectations[${i}]`)),
    ...checkLimits(trace, expected),
  ];
}

/** Words why an expectation cannot be applied to a trace. */
export function cannotApplyMessage({ place, missingData }: UnmetExpectation): string {
  return `${place} cannot be applied, since ${missingData}`;
}

function textOf(payload: JsonObject | null): string {
  const value = unwrap(payload) ?? "";
  return canonicalText(typeof value === "string" ? value : stringifyJson(value));
}

function listOf(...given: (string | number | (string | number)[] | undefined)[]): string[] {
  return given.flatMap((texts) => texts ?? []).map((text) => canonicalText(String(text)));
}

function unmetUnless(isMet: boolean, place: string, reason: string): UnmetExpectation[] {
  return isMet ? [] : [{ place, reason }];
}

function checkOutput(output: string, expected: Expectations): UnmetExpectation[] {
  const { exact_match, regex } = expected;
  const isExact = exact_match === undefined || output.trim() === canonicalText(String(exact_match)).trim();
  const isFound = regex === undefined || compilePattern(regex).test(output);
  return [
    ...unmetUnless(isExact, "exact_match", `The output is not ${showValue(exact_match)}`),
    ...listOf(expected.output_contains, expected.contains).flatMap((text, i) =>
      unmetUnless(output.includes(text), `output_contains[${i}]`, `The output lacks ${showValue(text)}`),
    ),
    ...(["output_contains_any", "contains_any"] as const).flatMap((key) => {
      const texts = listOf(expected[key]);
      const hasOne = !texts.length || texts.some((text) => output.includes(text));
      return unmetUnless(hasOne, key, `The output has none of ${showValue(texts)}`);
    }),
    ...unmetUnless(isFound, "regex", `The output does not match ${showValue(regex)}`),
  ];
}

function checkReply(trace: AgentTrace, { turn, ...expected }: ExpectedReply, place: string): UnmetExpectation[] {
  const replies = repliesOf(trace);
  const faultIn = (reply: JsonObject | null): string | undefined => checkOutput(textOf(reply), expected)[0]?.reason;
  if (turn === undefined) {
    const isMet = replies.some((reply) => faultIn(reply) === undefined);
    return unmetUnless(isMet, place, String(faultIn(replies.at(-1) ?? null)).replace("The output", "Every reply"));
  }
  if (!replies[turn - 1]) return [{ place, reason: `There is no reply in turn ${turn}` }];
  const fault = faultIn(replies[turn - 1]!);
  return fault ? [{ place, reason: fault.replace("The output", `The reply in turn ${turn}`) }] : [];
}

/** A trace that holds no dialogue, such as a list of messages, has a turn's reply in its last model call. */
function repliesOf(trace: AgentTrace): (JsonObject | null)[] {
  const stated = repliesAsAnswers(trace);
  if (stated.length) return stated;
  const turns = turnsOfSteps(trace.steps);
  const earlier = trace.steps.filter((_, i) => turns[i + 1]! > turns[i]!);
  return [...earlier.map(({ output_payload }) => output_payload), trace.final_output];
}

/**
 * A run in which no call fits a rule may have made such a call all the same, if its arguments are unrecorded or
 * redacted. This returns that reason, if there is one. `calls` are the run's calls of the rule's tool.
 */
function missingDataFor(rule: CallRule, calls: readonly TraceStep[], { unrecorded }: AgentTrace): string | undefined {
  if (unrecorded === "tool_calls" || (unrecorded && calls.length && rule.keys.length)) return MISSING_DATA[unrecorded];
  for (const call of calls) {
    const wrong = rule.wrongKeys(call);
    const isRedacted = (key: string): boolean => {
      const value = argumentOf(call, key);
      return typeof value === "string" && (REDACTED.test(value) || holdsStandIn(value));
    };
    if (wrong.length && wrong.every(isRedacted)) return `the argument ${showName(wrong[0]!)} is redacted`;
  }
  return undefined;
}

function describeWrongArguments(rule: CallRule, step: TraceStep): string[] {
  return rule.wrongKeys(step).map((key) => {
    const wanted = rule.hasOtherValue(step, key)
      ? `not ${showValue(rule.values[key])}`
      : `which does not match ${showValue(rule.patterns[key])}`;
    return `${showName(key)} is ${showValue(argumentOf(step, key))}, ${wanted}`;
  });
}

function checkCalls(trace: AgentTrace, { tool_calls = [], in_order }: Expectations): UnmetExpectation[] {
  const { steps } = trace;
  const rules = tool_calls.map((call) => new CallRule(call));
  const fitting = rules.map((rule) => rule.positionsIn(steps));
  const unmatchedRules = unmatchedExpectations(fitting);
  const missedCalls = unmatchedRules.map((i): UnmetExpectation => {
    const rule = rules[i]!;
    const calls = steps.filter((step) => rule.namesToolOf(step));
    const nearest = minBy(calls, (call) => rule.wrongKeys(call).length);
    const how = !nearest
      ? "is not called"
      : fitting[i]!.length
        ? "is called too few times"
        : rule.wrongKeys(nearest).length
          ? `is not called as expected: ${describeWrongArguments(rule, nearest).join(", ")}`
          : `is called in turn ${turnsOfSteps(steps)[steps.indexOf(nearest)]}, and not in turn ${rule.turn}`;
    return {
      place: `tool_calls[${i}]`,
      reason: `${showName(rule.tool)} ${how}`,
      missingData: missingDataFor(rule, calls, trace),
    };
  });
  // For a fixed order, the earliest call that fits is always the best choice.
  let [last, previous] = [-1, ""];
  for (const [i, { tool }] of in_order ? rules.entries() : []) {
    if (unmatchedRules.includes(i)) continue;
    last = fitting[i]!.find((k) => k > last) ?? -1;
    if (last === -1)
      return [
        ...missedCalls,
        { place: "in_order", reason: `${showName(tool)} is not called after ${showName(previous)}` },
      ];
    previous = tool;
  }
  return missedCalls;
}

function checkProhibitions(trace: AgentTrace, expected: Expectations): UnmetExpectation[] {
  return prohibitionsIn(expected).flatMap(({ place, rule }): UnmetExpectation[] => {
    const calls = trace.steps.filter((step) => rule.namesToolOf(step));
    const tools = new Set(rule.positionsIn(trace.steps).map((at) => showName(trace.steps[at]!.name)));
    const missingData = tools.size ? undefined : missingDataFor(rule, calls, trace);
    if (missingData) return [{ place, missingData, isForbidden: true }];
    const how =
      rule.keys.length || rule.turn ? `is called in a way that ${place} forbids` : "is called, which is forbidden";
    return [...tools].map((tool) => ({ place, reason: `${tool} ${how}`, isForbidden: true }));
  });
}

function checkStep(trace: AgentTrace, expected: ExpectedStep, place: string): UnmetExpectation[] {
  const { step_index = 0, name, expected_tool: tool = expected.tool_name, params_contain, params_match } = expected;
  const step = trace.steps[step_index];
  const rule = new CallRule({ tool: tool ?? "*", params_contain, params_match });
  const missed = (reason: string, calls: TraceStep[] = []): UnmetExpectation[] => [
    { place, reason, missingData: missingDataFor(rule, calls, trace) },
  ];
  if (!step) return missed(`There is no step ${step_index}: the run has ${counted(trace.steps.length, "step")}`);
  const actual = step.step_type === "llm_call" ? "a model call" : showName(step.name);
  if (tool !== undefined && !rule.namesToolOf(step))
    return missed(`Step ${step_index} is ${actual}, not a call of ${showName(tool)}`);
  if (name !== undefined && !new ToolNames([name]).hasStep(step) && step.metadata?.name !== name)
    return missed(`Step ${step_index} is ${actual}, not ${showName(name)}`);
  const lacking = listOf(expected.output_contains).filter((text) => !textOf(step.output_payload).includes(text));
  return [
    ...describeWrongArguments(rule, step).flatMap((problem) => missed(`In step ${step_index}, ${problem}`, [step])),
    ...lacking.flatMap((text) => missed(`In step ${step_index}, its result lacks ${showValue(text)}`)),
  ];
}

function checkLimits({ total_tokens, total_latency_ms }: AgentTrace, expected: Expectations): UnmetExpectation[] {
  const within = (
    place: "max_cost" | "max_latency_ms",
    actual: number | undefined,
    what: string,
    over: (limit: number) => string,
  ): UnmetExpectation[] => {
    const limit = expected[place];
    if (limit === undefined) return [];
    return actual === undefined
      ? [{ place, missingData: `the run's ${what} is unknown` }]
      : unmetUnless(actual <= limit, place, over(limit));
  };
  return [
    ...within(
      "max_cost",
      total_tokens?.estimated_cost_usd,
      "cost",
      (limit) => `The cost is over ${showDollars(limit)}`,
    ),
    ...within("max_latency_ms", total_latency_ms, "latency", (limit) => `It takes over ${showDuration(limit)}`),
  ];
}
