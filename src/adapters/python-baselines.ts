// The Python AgentDiff's adapters stored a run's steps in shapes of their own. This module turns those steps back into
// the messages or spans that they came from, and reads those again. An old baseline then compares with a new run of the
// same framework.
import { UserError } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import type { AgentTrace, TraceStep } from "../core/schemas/trace.js";
import { type Field, idOf, objectOf, textOf } from "./fields.js";
import { withTextCalls } from "./logs/crewai.js";
import { traceFromTurns } from "./messages/conversation.js";
import { addPiece, type Turn } from "./messages/turns.js";
import { observationSpan } from "./spans/containers/langfuse.js";
import { runSpan } from "./spans/containers/langsmith.js";
import { agentsSpan } from "./spans/containers/openai-agents.js";
import type { Span } from "./spans/span.js";
import { tracesFromSpans } from "./spans/traces.js";
import { contentText, withoutWrapper } from "./values.js";

const FORMAT = "python_agentdiff";
const MESSAGE_STEP = /#(?:decision|result)(?:#\d+)?$|^role_step_\d+/;
const AGENTS_SPAN = /^span_[\da-f]{24}$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;
const SPAN_ID = /^[\da-f]{16}$/;

/**
 * Converts a trace that one of those adapters wrote. Any other trace, or one that fails to convert, is returned as is.
 */
export function fromPythonAdapters(trace: AgentTrace): AgentTrace {
  const { steps } = trace;
  const toSpan = spanMakerFor(steps);
  const isMessages = steps.length > 0 && steps.every(({ step_id }) => MESSAGE_STEP.test(step_id));
  if (!toSpan && !isMessages) return trace;
  try {
    const read = toSpan ? fromSpans(trace, toSpan) : fromMessages(trace);
    const { trace_id, agent_name, agent_version, success, total_latency_ms, metadata } = trace;
    const kept = Object.entries({ trace_id, agent_name, agent_version, success, total_latency_ms, metadata });
    if (!total_latency_ms) delete read.total_latency_ms;
    return { ...read, ...Object.fromEntries(kept.filter(([, value]) => value !== undefined)) };
  } catch (error) {
    if (error instanceof UserError) return trace;
    throw error;
  }
}

/**
 * The Python adapters stored a call as a `routing` step with its arguments, then a `tool_call` step with its result.
 */
function fromMessages({ steps, agent_name, task_input, total_tokens, final_output }: AgentTrace): AgentTrace {
  const isCrew = agent_name === "crewai_crew" || steps.every(({ name }) => name.includes("/"));
  const turns: Turn[] = [];
  for (const { step_id, step_type, name, input_payload, output_payload, status, tokens } of steps) {
    const agent = isCrew ? name.slice(0, name.indexOf("/")) : undefined;
    if (step_type === "routing") {
      const id =
        step_id.includes("#decision") && !step_id.startsWith("role_step_")
          ? step_id.replace(/#decision.*/, "")
          : undefined;
      const call = { id, name: textOf(output_payload?.decision) ?? name, arguments: input_payload.arguments };
      // Parallel calls each repeat their reply's tokens.
      Object.assign(addPiece(turns, "", call), { tokens, agent });
    } else if (step_type === "tool_call") {
      turns.push({
        kind: "result",
        callId: idOf(input_payload.tool_call_id),
        content: output_payload?.result ?? "",
        failed: status === "error",
      });
    } else {
      const reply: Turn = { kind: "model", text: contentText(output_payload?.result), calls: [], tokens, agent };
      turns.push(...(isCrew ? withTextCalls(reply) : [reply]));
    }
  }
  return traceFromTurns(turns, {
    format: FORMAT,
    task: task_input.input ?? steps[0]!.input_payload.description,
    answer: isCrew ? final_output?.result : undefined,
    tokens: isCrew ? total_tokens : undefined,
    unrecorded: steps.some(({ input_payload }) => "description" in input_payload) ? "tool_calls" : undefined,
  });
}

type SpanMaker = (step: TraceStep) => Span;

/**
 * Recognises which Python adapter wrote the steps. Those adapters kept each span's own id, and stored a model call's
 * prompt as its arguments.
 */
function spanMakerFor(steps: readonly TraceStep[]): SpanMaker | undefined {
  const first = steps[0];
  if (!first || first.step_id === "step_0") return undefined;
  const all = (pattern: RegExp): boolean => steps.every(({ step_id }) => pattern.test(step_id));
  if (all(AGENTS_SPAN)) return fromAgentsStep;
  if (steps.some(({ metadata }) => metadata && "openinference.span.kind" in metadata)) return fromOpenInferenceStep;
  if (steps.length > 1 && all(UUID) && steps.every(({ step_index }) => step_index === 0)) return fromLangsmithStep;
  const prompts = steps
    .filter(({ step_type }) => step_type === "llm_call")
    .map(({ input_payload }) => Object.keys(input_payload).join());
  const isLangfuse = all(SPAN_ID)
    ? prompts.some(Boolean)
    : all(UUID) && prompts.length > 0 && prompts.every((keys) => keys === "input");
  return isLangfuse ? fromLangfuseStep : undefined;
}

function fromSpans({ steps }: AgentTrace, toSpan: SpanMaker): AgentTrace {
  const starts = startOrder(steps);
  const spans = steps.map((step): Span => {
    const span = toSpan(step);
    const error = step.status === "error" ? (step.error_message ?? "") : undefined;
    const own = { ...span.containerFacts, tokens: span.containerFacts?.tokens ?? step.tokens };
    return {
      ...span,
      containerFacts: own,
      id: step.step_id,
      parentId: step.parent_id ?? undefined,
      traceId: undefined,
      start: starts.get(step),
      error,
    };
  });
  const [trace] = tracesFromSpans(spans, FORMAT, "");
  // Most Python adapters dropped the count of cached tokens. A price without it would be too high, and would hide a
  // real rise in cost.
  const isPriceable = toSpan === fromOpenInferenceStep || trace!.total_tokens?.cached_tokens;
  for (const { metadata = {} } of trace!.steps) {
    delete metadata.start_ms;
    if (!isPriceable) delete metadata.model;
  }
  return trace!;
}

/**
 * Numbers the steps in the order that they started. Start times were not stored, and steps may be in the order that
 * they ended, so a parent is put just before its first child.
 */
function startOrder(steps: readonly TraceStep[]): Map<TraceStep, number> {
  const byId = new Map(steps.map((step) => [step.step_id, step]));
  const starts = new Map<TraceStep, number>();
  for (const step of steps) {
    const ancestors = new Set<TraceStep>();
    for (
      let ancestor: TraceStep | undefined = step;
      ancestor && !starts.has(ancestor) && !ancestors.has(ancestor);
      ancestor = byId.get(ancestor.parent_id ?? "")
    )
      ancestors.add(ancestor);
    for (const one of [...ancestors].reverse()) starts.set(one, starts.size);
  }
  return starts;
}

/** The Python adapters wrapped a value that was not an object, and stored a missing value as an empty object. */
function unwrapped(payload: JsonObject | null, wrapper: string): Field {
  return payload && Object.keys(payload).length ? withoutWrapper(payload, wrapper) : undefined;
}

function fromOpenInferenceStep({ name, metadata = {} }: TraceStep): Span {
  return { name, attributes: metadata, events: [] };
}

function fromAgentsStep({ step_type, name, input_payload, output_payload }: TraceStep): Span {
  const input = withoutWrapper(input_payload, "value");
  const { type } = objectOf(input);
  // A span that had no input was stored whole, in place of its input.
  const isWhole = input !== input_payload && typeof type === "string";
  const data = isWhole
    ? input
    : {
        type: step_type === "tool_call" ? "function" : step_type === "llm_call" ? "generation" : "custom",
        name,
        model: step_type === "llm_call" ? name : null,
        input,
        output: unwrapped(output_payload, "value"),
      };
  return agentsSpan({ span_data: data } as JsonObject);
}

function fromLangsmithStep({ step_type, name, input_payload, output_payload, metadata }: TraceStep): Span {
  const isRetriever = Array.isArray(output_payload?.documents);
  const run_type =
    step_type === "llm_call" ? "llm" : step_type !== "tool_call" ? "chain" : isRetriever ? "retriever" : "tool";
  // Prompt templates were filed as model calls.
  const isTemplate = /PromptTemplate$/.test(name);
  return runSpan({
    run_type: isTemplate ? "prompt" : run_type,
    name,
    inputs: input_payload,
    outputs: output_payload,
    extra: metadata ?? null,
  });
}

function fromLangfuseStep({ step_type, name, input_payload, output_payload, metadata }: TraceStep): Span {
  const attributes = objectOf(objectOf(metadata).attributes);
  // A plain span was taken for a tool if its name had "tool" or "call" in it.
  const isWrapper =
    /^(?:tools?|tools_condition|call_model|running (?:\d+ )?tools?)$/.test(name) && !attributes["gen_ai.tool.name"];
  const input = withoutWrapper(input_payload, "input");
  return observationSpan({
    type: step_type === "llm_call" ? "GENERATION" : step_type === "tool_call" && !isWrapper ? "TOOL" : "SPAN",
    name,
    input: input ?? null,
    output: unwrapped(output_payload, "output") ?? null,
    metadata: isObject(metadata) ? metadata : null,
  });
}
