import * as z from "zod";
import type { JsonObject } from "../json.js";
import { payloadSchema } from "../payload.js";
import { wordSchema } from "../validate.js";

const STEP_TYPES = ["tool_call", "llm_call", "routing", "thought"] as const;
const STEP_STATUSES = ["success", "error", "retry", "abandoned"] as const;
const UNRECORDED = ["tool_calls", "tool_arguments"] as const;
export type Unrecorded = (typeof UNRECORDED)[number];

const amount = z.number().min(0).nullish();

export const tokensSchema = z.object({
  prompt_tokens: amount.describe("Includes cached tokens."),
  completion_tokens: amount,
  total_tokens: amount,
  cached_tokens: amount.describe("The part of prompt_tokens that was read from a cache."),
  cache_write_tokens: amount.describe("The part of prompt_tokens that was written to one."),
  estimated_cost_usd: amount.describe("Absent or 0 means unknown."),
});

export const stepSchema = z.object({
  step_id: z.string().describe("Unique within the trace."),
  parent_id: z.string().nullish(),
  step_index: z.int().describe("Steps are read in this order; ties keep the order of the list."),
  step_type: wordSchema(STEP_TYPES),
  name: z.string(),
  input_payload: payloadSchema.nullish().describe("A tool call's arguments."),
  output_payload: payloadSchema.nullish(),
  status: wordSchema(STEP_STATUSES).nullish(),
  error_message: z.string().nullish(),
  latency_ms: amount,
  tokens: tokensSchema.nullish(),
  metadata: payloadSchema.nullish(),
});

/** This is a trace as a file may hold it. Once its defaults and totals are filled in, it is an `AgentTrace`. */
export const traceSchema = z.object({
  schema_version: z.string().nullish(),
  trace_id: z.string(),
  agent_name: z.string(),
  agent_version: z.string().nullish(),
  task_input: payloadSchema,
  final_output: payloadSchema.nullish(),
  success: z.boolean().nullish().describe("Whether the run did its task."),
  unrecorded: z.enum(UNRECORDED).nullish().describe("What the source of the trace does not record."),
  steps: z.array(stepSchema),
  total_latency_ms: amount.describe("Summed from the steps when absent."),
  total_tokens: tokensSchema.nullish().describe("Summed from the steps when absent."),
  metadata: payloadSchema.nullish(),
});

export type StoredTrace = z.infer<typeof traceSchema>;
export type StoredStep = z.infer<typeof stepSchema>;
export type StoredTokens = z.infer<typeof tokensSchema>;

/** A figure that is unknown is absent, never 0. */
export interface TokenUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  cached_tokens?: number;
  cache_write_tokens?: number;
  estimated_cost_usd?: number;
}

export interface TraceStep {
  step_id: string;
  parent_id: string | null;
  step_index: number;
  step_type: (typeof STEP_TYPES)[number];
  name: string;
  input_payload: JsonObject;
  output_payload: JsonObject | null;
  status: (typeof STEP_STATUSES)[number];
  error_message: string | null;
  latency_ms?: number;
  tokens?: TokenUsage;
  metadata?: JsonObject;
}

/** One run of an agent, with its steps in start order. */
export interface AgentTrace {
  schema_version: string;
  trace_id: string;
  agent_name: string;
  agent_version?: string;
  task_input: JsonObject;
  final_output: JsonObject | null;
  success?: boolean;
  unrecorded?: Unrecorded;
  steps: TraceStep[];
  total_latency_ms?: number;
  total_tokens?: TokenUsage;
  metadata?: JsonObject;
}

export function isAnsweredModelCall({ step_type, status }: TraceStep): boolean {
  return step_type === "llm_call" && status === "success";
}

/**
 * Returns the model call whose text ends the run's answer, or else the last successful one. The last call is not always
 * the answer, since a program may call the model again for a title or a guardrail.
 */
export function answeringCall({
  steps,
  final_output,
}: Pick<AgentTrace, "steps" | "final_output">): TraceStep | undefined {
  const answer = typeof final_output?.result === "string" ? final_output.result.trimEnd() : "";
  const endsAnswer = (step: TraceStep): boolean => {
    const text = isAnsweredModelCall(step) && step.output_payload?.result;
    return typeof text === "string" && text.trim() !== "" && answer.endsWith(text.trim());
  };
  return (answer && steps.findLast(endsAnswer)) || steps.findLast(isAnsweredModelCall);
}

/** Tells whether a length limit cut off the reply that gave the run's answer. */
export function isAnswerCutOff(run: Pick<AgentTrace, "steps" | "final_output">): boolean {
  return run.steps.some(({ metadata }) => metadata?.cut_off) && answeringCall(run)?.metadata?.cut_off === true;
}
