import type { Warn } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { readTrace } from "../core/read-trace.js";
import { ENVELOPE_KIND } from "../core/schemas/envelope.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import type { BuiltInAdapter } from "./adapter.js";
import { fromPythonAdapters } from "./python-baselines.js";

export function isEnvelope(data: unknown): boolean {
  return isObject(data) && data.kind === ENVELOPE_KIND;
}

/** This accepts a damaged trace too, so that the error can name the field that is wrong. */
function looksLikeTrace(data: unknown): boolean {
  if (!isObject(data)) return false;
  const firstStep = Array.isArray(data.steps) ? data.steps[0] : undefined;
  if (isObject(firstStep) && "step_type" in firstStep) return true;
  if (["messages", "spans", "observations"].some((key) => key in data) && !("steps" in data)) return false;
  return "task_input" in data ? "trace_id" in data || "agent_name" in data : "trace_id" in data && "agent_name" in data;
}

export function readStored(data: unknown, warn: Warn): AgentTrace {
  const warnings: string[] = [];
  const stored = readTrace(data, (message) => warnings.push(message));
  const trace = fromPythonAdapters(stored);
  // The Python AgentDiff's adapters left out some spans, so warnings about their missing parents would not help.
  if (trace === stored) for (const message of warnings) warn(message);
  return trace;
}

export const generic: BuiltInAdapter = {
  name: "generic",
  description: "Canonical traces and envelopes, and those that the Python AgentDiff stored",
  detect: looksLikeTrace,
  read: (data, warn) => [readStored(data, warn)],
};
