import { dialogueOf } from "../dialogue.js";
import { isObject, type Json, type JsonObject, mapLeaves } from "../json.js";
import type { AgentTrace, TraceStep } from "../schemas/trace.js";
import { holdsMask } from "./align-masks.js";
import type { Redactor } from "./redactor.js";

/**
 * Redacts a trace. Masks that it already had may stand for anything, so it is marked with the redactor's version only
 * if it had none.
 */
export function redactTrace(trace: AgentTrace, redactor: Redactor): AgentTrace {
  return redactor.inOneRun(() => redactParts(trace, redactor));
}

function redactParts(trace: AgentTrace, redactor: Redactor): AgentTrace {
  const task = redactor.payload(trace.task_input);
  const redacted = {
    ...trace,
    task_input: redactor.hashesPrompts ? (hashed(task, redactor) as JsonObject) : task,
    final_output: redactor.payload(trace.final_output),
    steps: trace.steps.map((step) => redactStep(step, redactor)),
    ...(trace.metadata && { metadata: redactRunMetadata(trace.metadata, redactor) }),
  };
  const isSame =
    redacted.final_output === trace.final_output && redacted.steps.every((one, i) => one === trace.steps[i]);
  return isSame || holdsMask(trace) ? redacted : withRedactionVersion(redacted, redactor);
}

/** Marks a run that has masks with the redactor's version. All those masks must have been made by that redactor. */
export function withRedactionVersion(trace: AgentTrace, { version }: Redactor): AgentTrace {
  return version && holdsMask(trace)
    ? { ...trace, metadata: { ...trace.metadata, redaction_version: version } }
    : trace;
}

function redactStep(step: TraceStep, redactor: Redactor): TraceStep {
  const input_payload = redactor.payload(step.input_payload);
  const output_payload = redactor.payload(step.output_payload);
  const error_message = step.error_message && redactor.text(step.error_message);
  const metadata = step.metadata && redactMetadata(step.metadata, redactor);
  const isSame =
    input_payload === step.input_payload &&
    output_payload === step.output_payload &&
    error_message === step.error_message &&
    metadata === step.metadata;
  return isSame ? step : { ...step, input_payload, output_payload, error_message, ...(metadata && { metadata }) };
}

function redactRunMetadata(metadata: JsonObject, redactor: Redactor): JsonObject {
  const redacted = redactor.payload(metadata);
  const dialogue = redactor.hashesPrompts ? dialogueOf({ metadata: redacted }) : [];
  if (!dialogue.length) return redacted;
  return { ...redacted, dialogue: dialogue.map((turn) => ({ ...turn, user: redactor.hash(turn.user) })) };
}

function redactMetadata(metadata: JsonObject, redactor: Redactor): JsonObject {
  const redacted = redactor.protocol(metadata);
  if (!redactor.hashesPrompts || !Array.isArray(redacted.prompts)) return redacted;
  const prompts = redacted.prompts.map((prompt) =>
    isObject(prompt) ? { ...prompt, text: hashed(prompt.text ?? null, redactor) } : hashed(prompt, redactor),
  );
  return { ...redacted, prompts };
}

function hashed(value: Json, redactor: Redactor): Json {
  return mapLeaves(value, (leaf) => (typeof leaf === "string" ? redactor.hash(leaf) : leaf));
}
