import { isInsertedStep } from "../core/api-requests.js";
import type { RunTotals } from "../core/schemas/report.js";
import { UNPAIRED } from "./align/align.js";
import { hasFailed } from "./failures.js";
import type { Pairing } from "./pairing.js";
import type { Run } from "./run.js";

/** Counts the run's own steps, without the HTTP requests that agentdiff spliced in among them. */
export function stepCount({ steps }: Pick<Run, "steps">): number {
  return steps.reduce((count, step) => count + Number(!isInsertedStep(step)), 0);
}

/** The Trajectory Divergence Index (TDI) is the share of both runs' steps that have no partner. */
export function divergenceIndex({ a, b, aToB }: Pairing): number {
  const total = stepCount(a) + stepCount(b);
  const pairs = aToB.reduce(
    (count, j, i) => count + (j === UNPAIRED || isInsertedStep(a.steps[i]!) || isInsertedStep(b.steps[j]!) ? 0 : 1),
    0,
  );
  return total && (total - 2 * pairs) / total;
}

/** The Wasted Effort Index (WEI) is the share of steps that did not succeed. */
export function wastedEffort({ steps }: Pick<Run, "steps">): number {
  const total = stepCount({ steps });
  return total && stepCount({ steps: steps.filter(hasFailed) }) / total;
}

/** Counts the successful steps after each failure, up to and including the first that the other run has too. */
export function recoverySteps(run: Run, partners: Int32Array): number {
  let count = 0;
  let recovering = false;
  run.steps.forEach((step, i) => {
    if (isInsertedStep(step)) return;
    if (hasFailed(step)) recovering = true;
    else if (recovering) {
      count++;
      recovering = partners[i] === UNPAIRED;
    }
  });
  return count;
}

/**
 * The Recovery Step Ratio is the candidate's recovery steps over the baseline's, or over 1 if the baseline has none.
 */
export function recoveryRatio({ a, b, aToB, bToA }: Pairing): number {
  return recoverySteps(b, bToA) / Math.max(1, recoverySteps(a, aToB));
}

export function totalsOf(run: Run): RunTotals {
  const { total_tokens, total_latency_ms } = run.trace;
  const usage = run.hasPartialUsage() ? undefined : total_tokens;
  return {
    steps: stepCount(run),
    tokens: usage?.total_tokens || null,
    cost_usd: usage?.estimated_cost_usd || null,
    latency_ms: total_latency_ms || null,
  };
}

/** The result is rounded, so that floating-point error cannot put a rise of exactly 10% over a limit of 10. */
export function percentChange(before: number | null, after: number | null): number | null {
  return before && after ? Number((((after - before) / before) * 100).toFixed(9)) : null;
}

export function toolCounts(run: Pick<Run, "steps">): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { step_type, name } of run.steps) {
    if (step_type === "tool_call") counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}
