import { groupBy } from "../../core/collections.js";
import type { FailureCount } from "../../core/schemas/report.js";
import type { AgentTrace } from "../../core/schemas/trace.js";

const MAX_LISTED = 5;

/** Gives the reasons why a run failed, each a sentence without its full stop. A run that did not fail has none. */
export function failuresOf({ success, metadata }: AgentTrace): string[] {
  if (success !== false) return [];
  if (Array.isArray(metadata?.unmet)) return metadata.unmet.map(String);
  return [metadata?.failure ? `The agent ${metadata.failure}` : "The agent's trace says that it failed"];
}

/** Gives the most frequent reasons, each with the number of runs that it failed. */
export function commonFailures(runs: readonly AgentTrace[]): FailureCount[] {
  const reasons = runs.flatMap((run) => [...new Set(failuresOf(run))]);
  const counts = [...groupBy(reasons, String)].map(([message, all]) => ({ message, runs: all.length }));
  return counts.sort((a, b) => b.runs - a.runs).slice(0, MAX_LISTED);
}
