import type { Json, JsonObject } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

/** What is compared of a run: a step's arguments, result and error, and the answer, which has no step. */
export type Part = "input" | "output" | "error" | "answer";

/** The trace with each compared part rewritten. What `rewrite` leaves alone is shared, down to the trace itself. */
export function mapCompared(
  trace: AgentTrace,
  rewrite: (value: Json, part: Part, step?: TraceStep) => Json,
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
  return isSame ? trace : { ...trace, steps, final_output };
}

/** One name for the leaves that have a key in common, in the same part of every call of one tool. */
export function placeOf(key: string, part: Part, step?: TraceStep): string {
  return `${part}\r${step?.name ?? ""}\r${key}`;
}
