// Tells which stored runs one command made.

import type { RunSummary } from "../../core/schemas/stored-run.js";

/** Between two of its runs, a command is seldom idle for longer than this. */
const LONGEST_PAUSE_MS = 60_000;

/**
 * Takes a store's runs with the oldest first, and maps each run's id to a name for its command. A run that an earlier
 * release stored does not name its command. It is taken to have that of the run before it, if it began soon after.
 */
export function batchesOf(runs: readonly RunSummary[]): Map<string, string> {
  const batches = new Map<string, string>();
  let last: { batch: string; end: number } | undefined;
  for (const { id, batch, recorded_at, latency_ms } of runs) {
    const end = Date.parse(recorded_at ?? "");
    const goesOn = last && end - (latency_ms ?? 0) - last.end <= LONGEST_PAUSE_MS;
    if (batch === undefined) last = { batch: goesOn ? last!.batch : id, end };
    batches.set(id, batch ?? last!.batch);
  }
  return batches;
}
