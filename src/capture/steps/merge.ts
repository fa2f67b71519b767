// Joins two accounts of one run, so that an act which both saw is one step.
import { sameValue } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { mergeUsage } from "../../core/usage.js";

type Test = (known: TraceStep, other: TraceStep) => boolean;

const CLOCK_SLACK_MS = 5;

export function startOf({ metadata }: TraceStep): number | undefined {
  return typeof metadata?.start_ms === "number" ? metadata.start_ms : undefined;
}

const sameCounts: Test = ({ tokens: a }, { tokens: b }) =>
  Boolean(a?.prompt_tokens) && a?.prompt_tokens === b?.prompt_tokens && a?.completion_tokens === b?.completion_tokens;

const encloses: Test = (known, other) =>
  startOf(known)! >= startOf(other)! - CLOCK_SLACK_MS &&
  startOf(known)! <= startOf(other)! + (other.latency_ms ?? 0) + CLOCK_SLACK_MS;

/** One may have the alias and the other the snapshot, or the provider's name in front. */
const mayBeSameModel: Test = (known, other) => {
  const [a, b] = [known, other].map(({ metadata }) => String(metadata?.model ?? "").toLowerCase());
  return a!.includes(b!) || b!.includes(a!);
};

/** The surest first. Each is tried on all steps before the next. */
const MODEL_TESTS: Test[] = [(a, b) => sameCounts(a, b) && encloses(a, b), sameCounts, encloses, mayBeSameModel];
const TOOL_TESTS: Test[] = [
  (a, b) => a.metadata?.call_id !== undefined && a.metadata.call_id === b.metadata?.call_id,
  (a, b) => sameValue(a.input_payload, b.input_payload),
  (a, b) => !(a.metadata?.call_id && b.metadata?.call_id) || a.metadata.call_id === b.metadata.call_id,
];

/** Tracers show a transfer tool as a hand-off, and a call without a span as a request. */
function actOf({ step_type, name }: TraceStep): string {
  if (step_type === "llm_call") return "\rmodel";
  return name === "handoff" || name.startsWith("transfer_to_") ? "\rhandoff" : name.replace(/^request:/, "");
}

/** The steps of `known`, completed from their twins in `others`, with those that have no twin put in by their time. */
export function mergeSteps(known: readonly TraceStep[], others: readonly TraceStep[]): TraceStep[] {
  const twins = pairUp(known, others);
  const paired = new Map([...twins].map(([step, twin]) => [twin.step_id, step.step_id]));
  const extra = others
    .filter(({ step_id }) => !paired.has(step_id))
    .map((step) => ({ ...step, parent_id: paired.get(step.parent_id!) ?? step.parent_id }));
  const merged: TraceStep[] = [];
  let next = 0;
  for (const step of known) {
    const start = startOf(step);
    while (start !== undefined && next < extra.length && !(startOf(extra[next]!)! > start)) merged.push(extra[next++]!);
    merged.push(twins.has(step) ? completed(step, twins.get(step)!) : step);
  }
  return [...merged, ...extra.slice(next)];
}

function pairUp(known: readonly TraceStep[], others: readonly TraceStep[]): Map<TraceStep, TraceStep> {
  const twins = new Map<TraceStep, TraceStep>();
  const byAct = groupBy(known, actOf);
  for (const [act, steps] of groupBy(others, actOf)) {
    const [free, waiting] = [new Set(byAct.get(act)), new Set(steps)];
    for (const test of act === "\rmodel" ? MODEL_TESTS : TOOL_TESTS) {
      for (const other of waiting) {
        for (const step of free) {
          if (!test(step, other)) continue;
          twins.set(step, other);
          free.delete(step);
          waiting.delete(other);
          break;
        }
      }
    }
  }
  return twins;
}

/** A tool's own account has the arguments that it really ran with, and a failure that its result's text may hide. */
function completed(step: TraceStep, twin: TraceStep): TraceStep {
  const merged: TraceStep = { ...step, metadata: { ...twin.metadata, ...step.metadata } };
  if (step.step_type === "llm_call") return { ...merged, tokens: mergeUsage(step.tokens, twin.tokens) };
  if (twin.step_type !== "tool_call") return merged;
  return {
    ...merged,
    input_payload: executedArguments(step.input_payload, twin.input_payload),
    ...(twin.status !== "success" && { status: twin.status, error_message: twin.error_message }),
    ...(twin.latency_ms && { latency_ms: twin.latency_ms }),
    output_payload: step.output_payload ?? twin.output_payload,
  };
}

/** Arguments without their names are added to the model's only if they hold a value that it did not give. */
function executedArguments(asked: JsonObject, executed: JsonObject): JsonObject {
  const [key, ...others] = Object.keys(executed);
  if (key === undefined) return asked;
  if (others.length || key in asked || !/^(?:args|arguments|input)$/.test(key)) return executed;
  const given = [asked, ...Object.values(asked)];
  const isGiven = (value: Json): boolean => given.some((one) => sameValue(one, value));
  const unnamed = executed[key]!;
  return isGiven(unnamed) || [unnamed].flat().every(isGiven) ? asked : { ...asked, ...executed };
}

/** Gives each step of one account an id that no other account has. */
export function labelled(steps: readonly TraceStep[], label: string): TraceStep[] {
  return steps.map((step) => ({
    ...step,
    step_id: `${label} ${step.step_id}`,
    parent_id: step.parent_id && `${label} ${step.parent_id}`,
  }));
}

export function renumbered(steps: readonly TraceStep[]): TraceStep[] {
  const ids = new Map<string | null, string>(steps.map(({ step_id }, i) => [step_id, `step_${i}`]));
  return steps.map((step, i) => ({
    ...step,
    step_id: `step_${i}`,
    step_index: i,
    parent_id: ids.get(step.parent_id) ?? null,
  }));
}
