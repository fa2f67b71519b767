// Marks what a trace knows only from MCP's traffic, so that it can be compared with a trace that recorded none.
import { ALL_ORIGINS, recordedApis } from "./api-requests.js";
import { sameValue } from "./canonical.js";
import { isObject } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

const FIELDS = ["input_payload", "output_payload", "status", "error_message"] as const;

export function markedAsOnlyMcp(step: TraceStep): TraceStep {
  return { ...step, metadata: { ...step.metadata, only_mcp: true } };
}

/** Keeps beside a merged step the fields that were different in `original`, the step that another source gave. */
export function markedAsChangedByMcp(merged: TraceStep, original: TraceStep): TraceStep {
  const changed = FIELDS.filter((field) => !sameValue(merged[field], original[field]));
  const without_mcp = Object.fromEntries(changed.map((field) => [field, original[field]]));
  return changed.length ? { ...merged, metadata: { ...merged.metadata, without_mcp } } : merged;
}

/** Tells whether the run's calls of MCP tools, if it made any, were recorded. */
export function recordsMcp(run: AgentTrace): boolean {
  return Array.isArray(run.metadata?.mcp_servers) || (recordedApis(run)?.includes(ALL_ORIGINS) ?? false);
}

/** Returns the run as it would be if MCP had not been recorded. */
export function withoutMcp(run: AgentTrace): AgentTrace {
  const servers = run.metadata?.mcp_servers;
  if (!Array.isArray(servers)) return run;
  const steps = run.steps
    .filter(({ metadata }) => !metadata?.only_mcp)
    .map((step, step_index) => {
      const original = step.metadata?.without_mcp;
      return { ...step, ...(isObject(original) && original), step_index };
    });
  // The other run may hold the calls of a server in `[capture.upstreams]` as HTTP requests, which would all look gone.
  const recorded_apis = (recordedApis(run) ?? []).filter(
    (api) => !servers.some((one) => `${one}/`.startsWith(`${api}/`)),
  );
  return { ...run, steps, metadata: { ...run.metadata, recorded_apis } };
}
