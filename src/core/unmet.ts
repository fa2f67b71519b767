// A run that falls short of what is expected has `success: false`, and the reasons in `metadata.unmet`.
import type { AgentTrace } from "./schemas/trace.js";

export function unmetOf({ metadata }: AgentTrace): string[] {
  return Array.isArray(metadata?.unmet) ? metadata.unmet.map(String) : [];
}

/** Whether it failed by its own account, and not only by what was expected of it. */
export function hasCrashed({ success, metadata }: AgentTrace): boolean {
  return success === false && !metadata?.unmet;
}

/** The run with these reasons in place of those that it had. One that crashed has failed already. */
export function withUnmet(trace: AgentTrace, reasons: readonly string[]): AgentTrace {
  const { unmet, ...metadata } = trace.metadata ?? {};
  if (hasCrashed(trace) || (!unmet && !reasons.length)) return trace;
  return {
    ...trace,
    success: !reasons.length,
    metadata: reasons.length ? { ...metadata, unmet: [...reasons] } : metadata,
  };
}
