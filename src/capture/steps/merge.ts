// Merges the steps that two sources give for one run, so that a call which both saw is one step.
import { sameValue } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { mergeUsage } from "../../core/usage.js";

type MatchRule = (known: TraceStep, other: TraceStep) => boolean;

const CLOCK_SLACK_MS = 5;

export function startOf({ metadata }: Pick<TraceStep, "metadata">): number | undefined {
  return typeof metadata?.start_ms === "number" ? metadata.start_ms : undefined;
}

const sameCounts: MatchRule = ({ tokens: a }, { tokens: b }) =>
  Boolean(a?.prompt_tokens) && a?.prompt_tokens === b?.prompt_tokens && a?.completion_tokens === b?.completion_tokens;

const encloses: MatchRule = (known, other) =>
  startOf(known)! >= startOf(other)! - CLOCK_SLACK_MS &&
  startOf(known)! <= startOf(other)! + (other.latency_ms ?? 0) + CLOCK_SLACK_MS;

/** One source may name the alias and the other the snapshot, or put the provider's name in front. */
const mayBeSameModel: MatchRule = (known, other) => {
  const [a, b] = [known, other].map(({ metadata }) => String(metadata?.model ?? "").toLowerCase());
  return a!.includes(b!) || b!.includes(a!);
};

/** The surest rule comes first. Each rule is tried on all steps before the next one is. */
const MODEL_RULES: MatchRule[] = [(a, b) => sameCounts(a, b) && encloses(a, b), sameCounts, encloses, mayBeSameModel];
const TOOL_RULES: MatchRule[] = [
  (a, b) => a.metadata?.call_id !== undefined && a.metadata.call_id === b.metadata?.call_id,
  (a, b) => sameValue(a.input_payload, b.input_payload),
  (a, b) => !(a.metadata?.call_id && b.metadata?.call_id) || a.metadata.call_id === b.metadata.call_id,
];

/**
 * Returns the key that two steps must share to be merged. Tracers show a transfer tool as `handoff`, and a call without
 * a span as `request:NAME`.
 */
function mergeKeyOf({ step_type, name }: TraceStep): string {
  if (step_type === "llm_call") return "\rmodel";
  return name === "handoff" || name.startsWith("transfer_to_") ? "\rhandoff" : name.replace(/^request:/, "");
}

/**
 * Returns the steps of `known`, each completed from its match in `others`. A step of `others` with no match is inserted
 * by its start time.
 */
export function mergeSteps(known: readonly TraceStep[], others: readonly TraceStep[]): TraceStep[] {
  return mergePairs(known, others, pairUp(known, others), completedStep);
}

/** Works like `mergeSteps`, given the match of each known step that has one. */
export function mergePairs(
  known: readonly TraceStep[],
  others: readonly TraceStep[],
  matches: ReadonlyMap<TraceStep, TraceStep>,
  complete: (step: TraceStep, match: TraceStep) => TraceStep,
): TraceStep[] {
  const paired = new Map([...matches].map(([step, match]) => [match.step_id, step.step_id]));
  const extra = others
    .filter(({ step_id }) => !paired.has(step_id))
    .map((step) => ({ ...step, parent_id: paired.get(step.parent_id!) ?? step.parent_id }));
  const merged: TraceStep[] = [];
  let next = 0;
  for (const step of known) {
    const start = startOf(step);
    while (start !== undefined && next < extra.length && !(startOf(extra[next]!)! > start)) merged.push(extra[next++]!);
    merged.push(matches.has(step) ? complete(step, matches.get(step)!) : step);
  }
  return [...merged, ...extra.slice(next)];
}

export function pairUp(known: readonly TraceStep[], others: readonly TraceStep[]): Map<TraceStep, TraceStep> {
  const byKey = groupBy(known, mergeKeyOf);
  const pairs = [...groupBy(others, mergeKeyOf)].flatMap(([key, steps]) =>
    pairByRules(byKey.get(key) ?? [], steps, key === "\rmodel" ? MODEL_RULES : TOOL_RULES),
  );
  return new Map(pairs);
}

export function pairByRules(
  known: readonly TraceStep[],
  others: readonly TraceStep[],
  rules: readonly MatchRule[],
): [known: TraceStep, other: TraceStep][] {
  const pairs: [TraceStep, TraceStep][] = [];
  const [free, waiting] = [new Set(known), new Set(others)];
  for (const rule of rules) {
    for (const other of waiting) {
      for (const step of free) {
        if (!rule(step, other)) continue;
        pairs.push([step, other]);
        free.delete(step);
        waiting.delete(other);
        break;
      }
    }
  }
  return pairs;
}

/**
 * A tool's span or wrapper knows the arguments that it really ran with, and a failure that its result's text may hide.
 */
export function completedStep(step: TraceStep, match: TraceStep): TraceStep {
  const merged: TraceStep = { ...step, metadata: { ...match.metadata, ...step.metadata } };
  if (step.step_type === "llm_call") return { ...merged, tokens: mergeUsage(step.tokens, match.tokens) };
  if (match.step_type !== "tool_call") return merged;
  return {
    ...merged,
    input_payload: executedArguments(step.input_payload, match.input_payload),
    ...(match.status !== "success" && { status: match.status, error_message: match.error_message }),
    ...(match.latency_ms && { latency_ms: match.latency_ms }),
    output_payload: step.output_payload ?? match.output_payload,
  };
}

/**
 * Returns the arguments that the tool ran with. Some tracers give them without names, as in `{ args: [20] }`. Those are
 * added to the model's arguments only if they hold a value that the model did not give.
 */
export function executedArguments(asked: JsonObject, executed: JsonObject): JsonObject {
  const [key, ...others] = Object.keys(executed);
  if (key === undefined) return asked;
  if (others.length || key in asked || !/^(?:args|arguments|input)$/.test(key)) return executed;
  const given = [asked, ...Object.values(asked)];
  const isGiven = (value: Json): boolean => given.some((one) => sameValue(one, value));
  const unnamed = executed[key]!;
  return isGiven(unnamed) || [unnamed].flat().every(isGiven) ? asked : { ...asked, ...executed };
}

/** Prefixes the ids of one source's steps, so that they clash with no other source's. */
export function withIdPrefix(steps: readonly TraceStep[], label: string): TraceStep[] {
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
