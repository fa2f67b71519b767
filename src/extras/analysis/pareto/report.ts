// Compares cost with pass rate, for several models or agents on the same scenarios.

import { minBy } from "../../../core/collections.js";
import { listed, showName } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { isFree } from "../../../core/pricing/costs.js";
import { bootstrapMeanOfMeans, clusteredRate, type Estimate } from "../../../core/statistics/intervals.js";
import { REPORT_VERSION } from "../../../core/versions.js";
import type { PreparedRuns } from "../../../gate/runs/prepared-runs.js";
import { COST } from "../../../gate/runs/resources.js";
import type { ParetoReport } from "../schema.js";

export interface ComparedAgent {
  name: string;
  suite: ReadonlyMap<string, PreparedRuns>;
  /** If the agent could not run, this is the reason. */
  error?: string;
}

type Point = ParetoReport["points"][number];
type PlottedPoint = Point & { pass_rate: Estimate; cost_usd: Estimate };

export function paretoReport(agents: readonly ComparedAgent[]): ParetoReport {
  const completed = agents.filter(({ error }) => !error);
  requireSameScenarios(completed);
  const points = agents.map(pointOf);
  const plotted = points.filter((point): point is PlottedPoint => Boolean(point.pass_rate && point.cost_usd));
  for (const point of plotted) {
    const dominators = plotted.filter((other) => dominates(other, point));
    const clearDominators = dominators.filter((other) => isClearlyBetter(other, point, completed[0]!.suite.size));
    point.on_frontier = !dominators.length;
    point.dominated_by =
      minBy(clearDominators.length ? clearDominators : dominators, ({ cost_usd }) => cost_usd.value)?.name ?? null;
    point.is_clear = clearDominators.length > 0;
  }
  const frontier = plotted.filter(({ on_frontier, pass_rate }) => on_frontier && pass_rate.value > 0);
  const costOf = ({ cost_usd }: Point): number => cost_usd?.value ?? Number.MAX_VALUE;
  return {
    kind: "agentdiff_pareto",
    schema_version: REPORT_VERSION,
    scenarios: [...(completed[0]?.suite.keys() ?? [])],
    points: points.sort((a, b) => costOf(a) - costOf(b)),
    best: minBy(frontier, ({ pass_rate }) => -pass_rate.value)?.name ?? null,
    cheapest: minBy(frontier, costOf)?.name ?? null,
  };
}

/**
 * Figures from different scenarios cannot be compared, so every agent must have run the same ones. If each has only one
 * scenario, the names may differ.
 */
function requireSameScenarios(agents: readonly ComparedAgent[]): void {
  if (agents.every(({ suite }) => suite.size === 1)) return;
  const all = new Set(agents.flatMap(({ suite }) => [...suite.keys()]));
  for (const { name, suite } of agents) {
    const missing = [...all].filter((scenario) => !suite.has(scenario)).map(showName);
    if (missing.length)
      throw new UserError(
        `${name} has no run of ${listed(missing)}, which another has. Run the same scenarios, or name one with --scenario.`,
      );
  }
}

function pointOf({ name, suite, error }: ComparedAgent): Point {
  const groups = error ? [] : [...suite.values()];
  const outcomes = groups.map(({ runs }) =>
    runs.flatMap(({ trace }) => (trace.success === undefined ? [] : Number(trace.success))),
  );
  const costs = groups.map(costsOf);
  // A figure that lacks a scenario would describe other tasks than the figures of the other agents do.
  const coversEveryScenario = (values: number[][]): boolean =>
    values.length > 0 && values.every(({ length }) => length);
  return {
    name,
    runs: groups.flatMap(({ runs }) => runs).length,
    pass_rate: coversEveryScenario(outcomes) ? clusteredRate(outcomes) : null,
    cost_usd: coversEveryScenario(costs) ? bootstrapMeanOfMeans(costs) : null,
    on_frontier: null,
    dominated_by: null,
    is_clear: false,
    error,
  };
}

/**
 * Returns the cost of each run. A failed run may lack one, since it can fail before its first model call. If any other
 * run lacks one, the known costs are not a fair sample, and the list is empty.
 */
function costsOf({ runs, policy }: PreparedRuns): number[] {
  const costs = runs.map((run) => COST.of(run) ?? (isFree(run.trace, policy.pricing) ? 0 : null));
  return costs.some((cost, i) => cost === null && runs[i]!.trace.success !== false)
    ? []
    : costs.flatMap((cost) => cost ?? []);
}

function dominates(one: PlottedPoint, other: PlottedPoint): boolean {
  const gains = [one.pass_rate.value - other.pass_rate.value, other.cost_usd.value - one.cost_usd.value];
  return gains.every((gain) => gain > -1e-12) && gains.some((gain) => gain > 1e-12);
}

/**
 * Tells whether the intervals of the two are apart. With one run of each scenario, the interval of a cost has no width,
 * so only the pass rate counts then.
 */
function isClearlyBetter(one: PlottedPoint, other: PlottedPoint, scenarios: number): boolean {
  const isCheaper = Math.min(one.runs, other.runs) > scenarios && one.cost_usd.upper < other.cost_usd.lower;
  return isCheaper || one.pass_rate.lower > other.pass_rate.upper;
}
