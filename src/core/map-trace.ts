import { dialogueOf, repliesAsAnswers } from "./dialogue.js";
import type { Json, JsonObject } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

/** The parts of a run that are compared: each step's arguments, result and error, and the run's replies and answer. */
export type ComparedPart = "input" | "output" | "error" | "answer";

/** Rewrites each compared part of a trace. Unchanged steps are not copied, and neither is an unchanged trace. */
export function mapCompared(
  trace: AgentTrace,
  rewrite: (value: Json, part: ComparedPart, step?: TraceStep) => Json,
): AgentTrace {
  const steps = trace.steps.map((step): TraceStep => {
    const input_payload = rewrite(step.input_payload, "input", step) as JsonObject;
    const output_payload = step.output_payload && (rewrite(step.output_payload, "output", step) as JsonObject);
    const error_message = step.error_message && (rewrite(step.error_message, "error", step) as string);
    const isSame =
      input_payload === step.input_payload &&
      output_payload === step.output_payload &&
      error_message === step.error_message;
    return isSame ? step : { ...step, input_payload, output_payload, error_message };
  });
  const final_output = trace.final_output && (rewrite(trace.final_output, "answer") as JsonObject);
  const isSame = final_output === trace.final_output && steps.every((step, i) => step === trace.steps[i]);
  const mapped = isSame ? trace : { ...trace, steps, final_output };
  const turns = dialogueOf(trace);
  const replies = repliesAsAnswers(trace).map((reply) => reply && (rewrite(reply, "answer") as JsonObject).result);
  if (turns.every(({ reply = null }, i) => reply === replies[i])) return mapped;
  const dialogue = turns.map((turn, i) => (replies[i] === null ? turn : { ...turn, reply: replies[i]! }));
  return { ...mapped, metadata: { ...trace.metadata, dialogue } };
}

/** Returns a name for grouping leaves: those under the same key, in the same part of calls of one tool, share it. */
export function placeOf(key: string, part: ComparedPart, step?: TraceStep): string {
  return `${part}\r${step?.name ?? ""}\r${key}`;
}
