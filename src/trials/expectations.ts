// Whether a run did its task, by what its scenario expects.

import { objectOf } from "../adapters/fields.js";
import { unwrap } from "../engine/failures.js";
import { judgeScoresOf, withJudgeScores } from "../gate/judge-scores.js";
import { minAlphaOf, rubricOf } from "../judge/rubric.js";
import { canonical, canonicalText, sameValue } from "../model/canonical.js";
import { groupBy, minBy } from "../model/collections.js";
import { digestOf } from "../model/digest.js";
import { UserError } from "../model/errors.js";
import type { Expectations, ExpectedCall, ExpectedStep } from "../model/expectations.js";
import { type Json, type JsonObject, stringifyJson, valueAt } from "../model/json.js";
import { compilePattern } from "../model/patterns.js";
import type { FailureCount } from "../model/report.js";
import type { ScenarioSettings, Settings } from "../model/settings.js";
import type { AgentTrace, TraceStep } from "../model/trace.js";
import { unmetOf, withUnmet } from "../model/unmet.js";
import { counted, showDollars, showDuration, showName, showValue } from "../model/wording.js";

const MOST_FAILURES = 5;

export function expectationsOf({ expected = {}, ...outer }: ScenarioSettings): Expectations {
  const lowest = (key: "max_cost" | "max_latency_ms"): number | undefined =>
    minBy(
      [outer[key], expected[key]].filter((limit) => limit !== undefined),
      Number,
    );
  const lists = [outer.steps, outer.step_expectations, expected.steps, expected.step_expectations];
  const steps = lists.flatMap((list = []) => list.map((step, i) => ({ step_index: i, ...step })));
  return {
    ...expected,
    steps,
    step_expectations: [],
    max_cost: lowest("max_cost"),
    max_latency_ms: lowest("max_latency_ms"),
  };
}

/** The run with its `success`, and why it lacks it, by the expectations that need no pack and no judge. */
export function withExpectations(trace: AgentTrace, expected: Expectations): AgentTrace {
  return trace.success === false ? trace : withUnmet(trace, unmetExpectations(trace, expected));
}

/** It notes which `custom` table they are of, so that they can be kept without running a pack's code. */
export function withCustomFailures(trace: AgentTrace, { custom }: Expectations, reasons: string[]): AgentTrace {
  if (!reasons.length) return trace;
  const metadata = { ...trace.metadata, custom_unmet: { table_id: digestOf(canonical(custom!)), reasons } };
  return withUnmet({ ...trace, metadata }, [...unmetOf(trace), ...reasons]);
}

/**
 * A stored run that failed an expectation which has since been corrected would make failure look normal. One that
 * passed stays so: a new expectation that the agent does not meet must block.
 */
export function reconsidered(trace: AgentTrace, expected: Expectations, settings: Settings): AgentTrace {
  const [stored, rubric] = [judgeScoresOf(trace), rubricOf(expected, settings)];
  const scores = stored &&
    rubric?.id === stored.rubric_id && {
      ...stored,
      min_score: Math.min(stored.min_score, rubric.minScore),
      min_alpha: minAlphaOf(settings),
    };
  if (!trace.metadata?.unmet || trace.unrecorded) return withJudgeScores(trace, scores || undefined);
  const { table_id, reasons } = objectOf(trace.metadata.custom_unmet);
  const stand = Array.isArray(reasons) && table_id === digestOf(canonical(expected.custom ?? {}));
  const unmet = [...unmetExpectations(trace, expected), ...(stand ? reasons.map(String) : [])];
  return withJudgeScores(withUnmet(trace, unmet), scores || undefined);
}

export function failuresOf({ success, metadata }: AgentTrace): string[] {
  if (success !== false) return [];
  if (Array.isArray(metadata?.unmet)) return metadata.unmet.map(String);
  return [metadata?.failure ? `The agent ${metadata.failure}` : "The agent's trace says that it failed"];
}

export function commonFailures(runs: readonly AgentTrace[]): FailureCount[] {
  const groups = [
    ...groupBy(
      runs.flatMap((run) => [...new Set(failuresOf(run))]),
      String,
    ),
  ];
  const counts = groups.map(([message, all]) => ({ message, runs: all.length }));
  return counts.sort((a, b) => b.runs - a.runs).slice(0, MOST_FAILURES);
}

/** Each as a sentence without its full stop. */
export function unmetExpectations(trace: AgentTrace, expected: Expectations): string[] {
  const calls = trace.steps.filter(({ step_type }) => step_type === "tool_call");
  const forbidden = (expected.forbidden_tools ?? []).filter((tool) => calls.some(({ name }) => name === tool));
  return [
    ...unmetByOutput(textOf(trace.final_output), expected),
    ...unmetCalls(expected.tool_calls ?? [], calls, Boolean(expected.in_order)),
    ...forbidden.map((tool) => `${showName(tool)} is called, which is forbidden`),
    ...(expected.steps ?? []).flatMap((step) => unmetByStep(trace.steps, step)),
    ...overLimits(trace, expected),
  ];
}

function textOf(payload: JsonObject | null): string {
  const value = unwrap(payload) ?? "";
  return canonicalText(typeof value === "string" ? value : stringifyJson(value));
}

function listOf(...given: (string | number | (string | number)[] | undefined)[]): string[] {
  return given.flatMap((texts) => texts ?? []).map((text) => canonicalText(String(text)));
}

function unmetByOutput(output: string, expected: Expectations): string[] {
  const { exact_match, regex } = expected;
  const lacking = listOf(expected.output_contains, expected.contains).filter((text) => !output.includes(text));
  const choices = [expected.output_contains_any, expected.contains_any].map((texts) => listOf(texts));
  const isExact = exact_match === undefined || output.trim() === canonicalText(String(exact_match)).trim();
  return [
    ...(isExact ? [] : [`The output is not ${showValue(exact_match)}`]),
    ...lacking.map((text) => `The output lacks ${showValue(text)}`),
    ...choices.flatMap((texts) =>
      texts.length && !texts.some((text) => output.includes(text)) ? `The output has none of ${showValue(texts)}` : [],
    ),
    ...(regex === undefined || compilePattern(regex).test(output)
      ? []
      : [`The output does not match ${showValue(regex)}`]),
  ];
}

function wrongKeys({ input_payload }: TraceStep, params: JsonObject = {}): string[] {
  const [given, wanted] = [canonical(input_payload), canonical(params) as JsonObject];
  return Object.keys(wanted).filter((key) => !sameValue(valueAt(given, [key]), wanted[key]));
}

function showWrong(step: TraceStep, params: JsonObject | undefined): string[] {
  return wrongKeys(step, params).map(
    (key) =>
      `${showName(key)} is ${showValue(valueAt(step.input_payload, [key]))}, not ${showValue(params![key] as Json)}`,
  );
}

function unmetCalls(expected: readonly ExpectedCall[], calls: readonly TraceStep[], inOrder: boolean): string[] {
  const wanted = expected.map((call) => ({
    tool: (call.tool ?? call.name)!,
    params: { ...call.params, ...call.params_contain },
  }));
  const fitting = wanted.map(({ tool, params }) =>
    [...calls.keys()].filter((k) => calls[k]!.name === tool && !wrongKeys(calls[k]!, params).length),
  );
  const unmet = unmatched(fitting).map((i) => {
    const { tool, params } = wanted[i]!;
    const nearest = minBy(
      calls.filter(({ name }) => name === tool),
      (call) => wrongKeys(call, params).length,
    );
    if (!nearest) return `${showName(tool)} is not called`;
    if (fitting[i]!.length) return `${showName(tool)} is called too few times`;
    return `${showName(tool)} is not called as expected: ${showWrong(nearest, params).join(", ")}`;
  });
  if (unmet.length || !inOrder) return unmet;
  // For a fixed order, the earliest call that fits is always the best choice.
  let last = -1;
  for (const [i, options] of fitting.entries()) {
    last = options.find((k) => k > last) ?? -1;
    if (last === -1) return [`${showName(wanted[i]!.tool)} is not called after ${showName(wanted[i - 1]!.tool)}`];
  }
  return [];
}

/** The expectations that a maximum matching leaves out. Taking the first call that fits could use up another's only one. */
function unmatched(fitting: readonly number[][]): number[] {
  const holders = new Map<number, number>();
  const place = (expectation: number, tried: Set<number>): boolean =>
    fitting[expectation]!.some((call) => {
      if (tried.size === tried.add(call).size) return false;
      return (!holders.has(call) || place(holders.get(call)!, tried)) && holders.set(call, expectation);
    });
  return [...fitting.keys()].filter((expectation) => !place(expectation, new Set()));
}

function unmetByStep(steps: readonly TraceStep[], expected: ExpectedStep): string[] {
  const { step_index = 0, name, expected_tool: tool = expected.tool_name, params_contain } = expected;
  const step = steps[step_index];
  if (!step) return [`There is no step ${step_index}: the run has ${counted(steps.length, "step")}`];
  const is = step.step_type === "llm_call" ? "a model call" : showName(step.name);
  if (tool !== undefined && (step.step_type !== "tool_call" || step.name !== tool))
    return [`Step ${step_index} is ${is}, not a call of ${showName(tool)}`];
  if (name !== undefined && step.name !== name && step.metadata?.name !== name)
    return [`Step ${step_index} is ${is}, not ${showName(name)}`];
  const lacking = listOf(expected.output_contains).filter((text) => !textOf(step.output_payload).includes(text));
  return [...showWrong(step, params_contain), ...lacking.map((text) => `its result lacks ${showValue(text)}`)].map(
    (problem) => `In step ${step_index}, ${problem}`,
  );
}

function overLimits(
  { total_tokens, total_latency_ms, steps }: AgentTrace,
  { max_cost, max_latency_ms }: Expectations,
): string[] {
  const cost = total_tokens?.estimated_cost_usd;
  const callsModel = total_tokens || steps.some(({ step_type }) => step_type === "llm_call");
  if (max_cost !== undefined && cost === undefined && callsModel)
    throw new UserError(
      "max_cost is set, but the run's cost is unknown. Add its model to [pricing], or have it report usage.",
    );
  return [
    ...(max_cost !== undefined && cost! > max_cost ? [`The cost is over ${showDollars(max_cost)}`] : []),
    ...(max_latency_ms !== undefined && total_latency_ms! > max_latency_ms
      ? [`It takes over ${showDuration(max_latency_ms)}`]
      : []),
  ];
}
