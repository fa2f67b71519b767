import { hashOf } from "../core/canonical.js";
import type { Json, JsonObject } from "../core/json.js";
import { checkStepCount, completeTrace } from "../core/read-trace.js";
import {
  type AgentTrace,
  isAnswerCutOff,
  type StoredTrace,
  type TokenUsage,
  type TraceStep,
  type Unrecorded,
} from "../core/schemas/trace.js";
import { storable } from "../core/usage.js";
import { type Field, objectOf } from "./fields.js";
import { ToolHints } from "./tool-facts.js";
import { argumentsOf, resultOf } from "./values.js";

/** The agent that took a step, and when, for the formats that record it. */
export interface StepContext {
  agent?: string;
  /** The start time, in milliseconds since 1970. */
  start?: number;
  duration?: number;
}

export interface Outcome {
  content: Field;
  failed: boolean;
  /** The failure's text, where the format keeps it apart from the result. */
  message?: string;
}

export interface ToolRequest {
  id: string | undefined;
  name: string;
  /** The tool's namespace or MCP server. */
  namespace?: string;
  /** Whether the tool only reads, according to an MCP annotation. */
  readOnly?: boolean;
  /** The arguments, as an object or as text that encodes one. */
  arguments: Field;
  /** The result, if it comes together with the call, as it does for a tool that the provider ran. */
  outcome?: Outcome;
  /** Whether the model only asked for the call, and nothing shows that it ran. */
  isUnrun?: boolean;
}

export interface ModelCall extends StepContext {
  text: string;
  tokens?: TokenUsage;
  model?: string;
  error?: string;
  /** Whether a length limit cut the reply off. */
  isCutOff?: boolean;
}

/** What a file says about a run as a whole. */
export interface RunFacts {
  format: string;
  id?: string;
  agent?: string;
  task?: Field;
  answer?: Field;
  success?: boolean;
  tokens?: TokenUsage;
  duration?: number;
  unrecorded?: Unrecorded;
  /** Whether a length limit cut the run's last reply off, for formats in which the reply itself does not say. */
  isCutOff?: boolean;
}

/** Google ADK hands over to another agent by calling a tool of this name. */
const TRANSFER_TOOL = "transfer_to_agent";
const STEPS_IN_FINGERPRINT = 200;

/** Builds a trace, so that a run has the same steps whichever format it came in. */
export class StepList {
  readonly steps: TraceStep[] = [];
  readonly hints = new ToolHints();

  addModelCall(call: ModelCall, prompts?: JsonObject[]): TraceStep {
    const step = this.add("llm_call", "llm", {}, call);
    step.output_payload = { result: call.text };
    if (call.tokens) step.tokens = call.tokens;
    if (call.model) step.metadata!.model = call.model;
    if (call.isCutOff) step.metadata!.cut_off = true;
    if (prompts?.length) step.metadata!.prompts = prompts;
    if (call.error !== undefined) setOutcome(step, { content: undefined, failed: true, message: call.error });
    return step;
  }

  addToolCall(request: ToolRequest, issuer: TraceStep | undefined, context: StepContext): TraceStep {
    const input = argumentsOf(request.name, request.arguments);
    if (request.isUnrun) return this.add("routing", `request:${request.name}`, input, context);
    const step = this.add("tool_call", request.name, input, context, request.id ? { call_id: request.id } : {});
    step.parent_id = issuer?.step_id ?? null;
    if (request.namespace) step.metadata!.namespace = request.namespace;
    if (request.readOnly !== undefined) step.metadata!.read_only = request.readOnly;
    if (request.name === TRANSFER_TOOL && input.agent_name) step.metadata!.handoff_to = input.agent_name;
    if (request.outcome) setOutcome(step, request.outcome);
    return step;
  }

  /** `input` holds the arguments that the model passed with the hand-off. */
  addHandoff(to: string, context: StepContext, input?: Field): TraceStep {
    const step = this.add("routing", "handoff", { ...argumentsOf("handoff", input), to }, context);
    step.metadata!.handoff_to = to;
    return step;
  }

  /** Adds a search that the program made by itself, and not through a tool that the model chose. */
  addRetrieval(query: Field, context: StepContext): TraceStep {
    return this.addRouting("retrieval", query, context);
  }

  /** Adds a step that is neither a model call nor a tool call. */
  addRouting(name: string, input: Field, context: StepContext): TraceStep {
    return this.add("routing", name, argumentsOf(name, input), context);
  }

  toTrace({ format, id, agent, task, answer, success, tokens, duration, unrecorded, isCutOff }: RunFacts): AgentTrace {
    const header: Omit<StoredTrace, "steps"> = {
      trace_id: id ?? `${format}-${this.fingerprint()}`,
      agent_name: agent ?? format,
      task_input: task ? { input: resultOf("the task", task) } : {},
      final_output: answer === undefined || answer === null || answer === "" ? null : { result: answerOf(answer) },
      success,
      total_tokens: tokens,
      total_latency_ms: duration,
      unrecorded,
    };
    this.hints.mark(this.steps);
    const trace = completeTrace(header, this.steps);
    return isCutOff || isAnswerCutOff(trace) ? { ...trace, metadata: { cut_off: true } } : trace;
  }

  private add(
    type: TraceStep["step_type"],
    name: string,
    input: JsonObject,
    context: StepContext,
    metadata: JsonObject = {},
  ): TraceStep {
    const index = this.steps.length;
    checkStepCount(index + 1);
    if (context.agent) metadata.agent = context.agent;
    if (context.start !== undefined) metadata.start_ms = context.start;
    const step: TraceStep = {
      step_id: `step_${index}`,
      parent_id: null,
      step_index: index,
      step_type: type,
      name,
      input_payload: input,
      output_payload: null,
      status: "success",
      error_message: null,
      metadata,
    };
    if (context.duration) step.latency_ms = storable(context.duration, "a duration");
    this.steps.push(step);
    return step;
  }

  /** Derives an id from the steps, so that a run without one gets the same id each time that it is read. */
  private fingerprint(): string {
    const parts = this.steps
      .slice(0, STEPS_IN_FINGERPRINT)
      .map(({ name, input_payload, metadata }) => [name, input_payload, objectOf(metadata).call_id ?? null]);
    const last = this.steps.at(-1)?.output_payload ?? null;
    return (hashOf([...parts, this.steps.length, last]) >>> 0).toString(16).padStart(8, "0");
  }
}

function answerOf(answer: Json): Json {
  return typeof answer === "string" ? answer : resultOf("the answer", answer);
}

/** Records a call's result or failure on its step. */
export function setOutcome(step: TraceStep, { content, failed, message }: Outcome): void {
  if (content !== undefined) step.output_payload = { result: resultOf(step.name, content) };
  if (!failed) return;
  step.status = "error";
  // The stack trace is cut off, because its paths and line numbers would make every failure look like a new one.
  step.error_message =
    message?.replace(/(?<=.)Traceback \(most recent call last\):.*|\n {2,8}at .*/s, "").trim() || null;
}
