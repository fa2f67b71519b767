import type { AgentTrace } from "./schemas/trace.js";

/** Returns the reasons why a run fell short of its expectations. Such a run also has `success: false`. */
export function unmetOf({ metadata }: AgentTrace): string[] {
  return Array.isArray(metadata?.unmet) ? metadata.unmet.map(String) : [];
}

/** Tells whether the run itself reported failure, as opposed to only missing an expectation. */
export function hasCrashed({ success, metadata }: AgentTrace): boolean {
  return success === false && !metadata?.unmet;
}

/** Replaces the reasons why a run fell short, and sets `success` to match. A run that crashed is left as it is. */
export function withUnmet(trace: AgentTrace, reasons: readonly string[]): AgentTrace {
  const { unmet, ...metadata } = trace.metadata ?? {};
  if (hasCrashed(trace) || (!unmet && !reasons.length)) return trace;
  return {
    ...trace,
    success: !reasons.length,
    metadata: reasons.length ? { ...metadata, unmet: [...reasons] } : metadata,
  };
}
