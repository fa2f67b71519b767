import * as z from "zod";
import { counted, showNumber, showValue } from "./display.js";
import { UserError, type Warn } from "./errors.js";
import { isObject } from "./json.js";
import { MAX_STEPS } from "./limits.js";
import { asSaved } from "./payload.js";
import {
  type AgentTrace,
  type StoredStep,
  type StoredTrace,
  stepSchema,
  type TraceStep,
  tokensSchema,
  traceSchema,
} from "./schemas/trace.js";
import { StrayKeys } from "./stray-keys.js";
import { knownUsage, storable, totalUsage } from "./usage.js";
import { describeFound, validate } from "./validate.js";
import { TRACE_VERSION } from "./versions.js";

const headerSchema = traceSchema.extend({
  steps: z.custom<unknown[]>(Array.isArray, { error: ({ input }) => `is ${describeFound(input)}. It must be a list` }),
});
/**
 * A long trace's steps are checked this many at a time by a compiled schema, and one by one only if that fails. A trace
 * with fewer steps is not worth compiling the schema for.
 */
const BATCH_SIZE = 500;
let cleanBatchSchema: z.ZodType<StoredStep[]> | undefined;

/** Checks a trace in the canonical format, and fills in its defaults and totals. */
export function readTrace(data: unknown, warn: Warn): AgentTrace {
  const strayKeys = new StrayKeys(warn);
  if (isObject(data)) {
    checkVersion(data.schema_version, TRACE_VERSION, "trace");
    if (Array.isArray(data.steps)) checkStepCount(data.steps.length);
    strayKeys.checkTrace(data);
  }
  const stored = headerSchema.safeParse(data).data ?? validate(headerSchema, asSaved(data, 3));
  const steps = readSteps(stored.steps, strayKeys);
  checkIds(steps, warn);
  steps.sort((a, b) => a.step_index - b.step_index);
  return completeTrace(stored, steps);
}

/** Fills in a trace's defaults and totals. */
export function completeTrace(stored: Omit<StoredTrace, "steps">, steps: TraceStep[]): AgentTrace {
  const latency = stored.total_latency_ms || steps.reduce((total, step) => total + (step.latency_ms ?? 0), 0);
  const usage = totalUsage(stored.total_tokens, steps);
  return {
    schema_version: TRACE_VERSION,
    trace_id: stored.trace_id,
    agent_name: stored.agent_name,
    ...(stored.agent_version != null && { agent_version: stored.agent_version }),
    task_input: stored.task_input,
    final_output: stored.final_output ?? null,
    ...(stored.success != null && { success: stored.success }),
    ...(stored.unrecorded && { unrecorded: stored.unrecorded }),
    steps,
    ...(latency > 0 && { total_latency_ms: storable(latency, "total_latency_ms") }),
    ...(usage && { total_tokens: usage }),
    ...(stored.metadata && { metadata: stored.metadata }),
  };
}

/**
 * Refuses a file of another major version, whose fields may mean something else. A minor version only adds optional
 * fields, so any is accepted.
 */
export function checkVersion(version: unknown, supported: string, format: string): void {
  if (typeof version !== "string" || Number.parseInt(version, 10) === Number.parseInt(supported, 10)) return;
  throw new UserError(
    `schema_version is ${showValue(version)}, but this agentdiff reads ${format} format ${supported}. ` +
      "If a newer agentdiff wrote the file, upgrade.",
  );
}

export function checkStepCount(count: number): void {
  if (count <= MAX_STEPS) return;
  throw new UserError(`steps has more than ${showNumber(MAX_STEPS)} entries, which is the limit. Split the run.`);
}

function readSteps(stored: readonly unknown[], strayKeys: StrayKeys): TraceStep[] {
  const steps: TraceStep[] = [];
  for (let start = 0; start < stored.length; start += BATCH_SIZE) {
    const batch = stored.slice(start, start + BATCH_SIZE);
    const checkOne = (step: unknown, i: number): StoredStep => {
      strayKeys.checkStep(step, start + i);
      return stepSchema.safeParse(step).data ?? validate(stepSchema, asSaved(step, 1), ["steps", start + i]);
    };
    const clean = stored.length >= BATCH_SIZE ? cleanBatch(batch) : undefined;
    for (const step of clean ?? batch.map(checkOne)) steps.push(completeStep(step));
  }
  return steps;
}

function cleanBatch(batch: readonly unknown[]): StoredStep[] | undefined {
  cleanBatchSchema ??= z.compile(z.array(stepSchema.extend({ tokens: tokensSchema.strict().nullish() }).strict()));
  return cleanBatchSchema.safeParse(batch).data;
}

function completeStep(stored: StoredStep): TraceStep {
  const step: TraceStep = {
    step_id: stored.step_id,
    parent_id: stored.parent_id || null,
    step_index: stored.step_index,
    step_type: stored.step_type,
    name: stored.name,
    input_payload: stored.input_payload ?? {},
    output_payload: stored.output_payload ?? null,
    status: stored.status ?? (stored.error_message ? "error" : "success"),
    error_message: stored.error_message || null,
  };
  const tokens = knownUsage(stored.tokens);
  if (stored.latency_ms) step.latency_ms = stored.latency_ms;
  if (tokens) step.tokens = tokens;
  if (stored.metadata) step.metadata = stored.metadata;
  return step;
}

function checkIds(steps: TraceStep[], warn: Warn): void {
  const ids = new Set<string>();
  steps.forEach(({ step_id }, i) => {
    if (ids.add(step_id).size > i) return;
    const first = steps.findIndex((step) => step.step_id === step_id);
    throw new UserError(
      `steps[${i}].step_id is ${showValue(step_id)}, a duplicate of steps[${first}]. Give each step its own id.`,
    );
  });
  const orphans = steps.filter((step) => step.parent_id !== null && !ids.has(step.parent_id));
  if (!orphans[0]) return;
  const others = orphans.length > 1 ? `, like that of ${counted(orphans.length - 1, "other step")}` : "";
  warn(
    `steps[${steps.indexOf(orphans[0])}].parent_id is ${showValue(orphans[0].parent_id)}, which names no step${others}. ` +
      "The step keeps its place and counts as having no parent.",
  );
}
