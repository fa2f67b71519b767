import { showDollars, showDuration, showNumber } from "../../core/display.js";
import type { RunTotals } from "../../core/schemas/report.js";
import { stepCount, totalsOf } from "../../engine/metrics.js";
import type { Run } from "../../engine/run.js";
import type { PreparedRuns } from "./prepared-runs.js";

/** Something that a run uses up: money, tokens, time or steps. */
export interface Resource {
  label: string;
  key: keyof RunTotals;
  of(run: Run): number | null;
  show(amount: number): string;
}

export const COST: Resource = {
  label: "Cost",
  key: "cost_usd",
  of: (run) => totalsOf(run).cost_usd,
  show: showDollars,
};
export const TOKENS: Resource = {
  label: "Token use",
  key: "tokens",
  of: (run) => totalsOf(run).tokens,
  show: (count) => showNumber(count, 0),
};

export const LATENCY: Resource = {
  label: "Latency",
  key: "latency_ms",
  of: (run) => totalsOf(run).latency_ms,
  show: showDuration,
};
export const LENGTH: Resource = {
  label: "Steps",
  key: "steps",
  of: (run) => stepCount(run) || null,
  show: (count) => showNumber(count, 1),
};

export function amountsUsed(resource: Resource, runs: readonly Run[]): number[] {
  return runs.flatMap((run) => resource.of(run) ?? []);
}

/**
 * Chooses how to measure cost: in dollars, or in tokens if more runs record those. It returns undefined if the two
 * sides have neither in common.
 */
export function chooseCostResource({
  baseline,
  candidates,
}: Pick<PreparedRuns, "baseline" | "candidates">): Resource | undefined {
  const known = (resource: Resource): number =>
    amountsUsed(resource, baseline).length * amountsUsed(resource, candidates).length;
  if (known(TOKENS) > known(COST)) return TOKENS;
  return known(COST) ? COST : undefined;
}
