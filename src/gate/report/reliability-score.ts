// Computes the Agent Reliability Score. Every part is a mean over runs and then over scenarios, so making more runs
// does not shift it.

import { UserError } from "../../core/errors.js";
import { mean, sum } from "../../core/statistics/summary.js";
import { hasFailed } from "../../engine/failures.js";
import type { Run } from "../../engine/run.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";
import { COST, LATENCY, type Resource } from "../runs/resources.js";
import { endsFailed } from "./multi-agent.js";

/** Accuracy weighs as much as the last four together, so a failed run never gains by being cheap or short. */
const WEIGHTS = { accuracy: 40, consistency: 20, cost: 10, latency: 10, trajectory: 10, recovery: 10 };
type PartName = keyof typeof WEIGHTS;
const PARTS = Object.keys(WEIGHTS) as PartName[];

/** A run that stays within these ceilings, in dollars and milliseconds, gets full marks for cost and latency. */
export interface Ceilings {
  cost?: number;
  latency?: number;
}
const DEFAULT_CEILINGS = { cost: 1, latency: 30_000 };

/**
 * `known` is the share of the runs that record the part. The part's weight is scaled by that share, since otherwise a
 * few runs would decide it for all.
 */
interface Part {
  value: number;
  known: number;
}
type Parts = Record<PartName, Part>;
type Cases = Record<"parts" | "worst" | "best", Parts>;

/** Each part goes from 0 to 1, and is null where no run records it. */
type ScoreParts = Record<PartName, number | null>;

/** This is the score if the runs of unknown success all failed, and if they all passed. It is null if there are none. */
type ScoreRange = { lower: number; upper: number } | null;

interface ReliabilityScore {
  /** The score goes from 0 to 100. */
  score: number;
  range: ScoreRange;
  parts: ScoreParts;
  weights: Record<PartName, number>;
  /** For each part, this is the share of the runs that record it. */
  known: Record<PartName, number>;
  scenarios: {
    name: string;
    runs: number;
    ceilings: { cost_usd: number; latency_ms: number };
    parts: ScoreParts;
    score: number | null;
    range: ScoreRange;
  }[];
}

export function reliabilityScoreOf(
  suite: ReadonlyMap<string, PreparedRuns>,
  ceilingsOf: (name: string) => Ceilings,
): ReliabilityScore {
  const each = [...suite].map(([name, prepared]) => {
    const { cost = DEFAULT_CEILINGS.cost, latency = DEFAULT_CEILINGS.latency } = ceilingsOf(name);
    const ceilings = { cost_usd: cost, latency_ms: latency };
    const assuming = (success?: boolean): Parts => partsOf(prepared, { cost, latency }, success);
    const cases: Cases = { parts: assuming(), worst: assuming(false), best: assuming(true) };
    return { name, runs: prepared.runs.length, ceilings, cases };
  });
  const pooled = (key: keyof Cases): Parts => byPart((part) => pool(each.map(({ cases }) => cases[key][part])));
  const parts = pooled("parts");
  const score = scoreOf(parts);
  if (score === null)
    throw new UserError("The runs record no success, cost, latency or step, so there is nothing to score.");
  return {
    score,
    range: rangeOf({ parts, worst: pooled("worst"), best: pooled("best") }),
    parts: valuesOf(parts),
    weights: WEIGHTS,
    known: byPart((part) => parts[part].known),
    scenarios: each.map(({ cases, ...one }) => ({
      ...one,
      parts: valuesOf(cases.parts),
      score: scoreOf(cases.parts),
      range: rangeOf(cases),
    })),
  };
}

function rangeOf({ parts, worst, best }: Cases): ScoreRange {
  return parts.accuracy.known < 1 ? { lower: scoreOf(worst)!, upper: scoreOf(best)! } : null;
}

function byPart<T>(make: (part: PartName) => T): Record<PartName, T> {
  return Object.fromEntries(PARTS.map((part) => [part, make(part)])) as Record<PartName, T>;
}

function valuesOf(parts: Parts): ScoreParts {
  return byPart((part) => (parts[part].known ? parts[part].value : null));
}

function pool(parts: readonly Part[]): Part {
  const shares = parts.map(({ known }) => known);
  return { value: sum(parts.map(({ value, known }) => value * known)) / (sum(shares) || 1), known: mean(shares) };
}

function scoreOf(parts: Parts): number | null {
  const { value, known } = pool(PARTS.map((part) => ({ ...parts[part], known: WEIGHTS[part] * parts[part].known })));
  return known ? Number((100 * value).toFixed(6)) : null;
}

/** `assumed` stands in for the success of the runs that do not record it. */
function partsOf(prepared: PreparedRuns, ceilings: Required<Ceilings>, assumed: boolean | undefined): Parts {
  const successOf = ({ trace }: Run): boolean | undefined => trace.success ?? assumed;
  const average = (valueOfRun: (run: Run) => number | null): Part =>
    pool(prepared.runs.map(valueOfRun).map((value) => ({ value: value ?? 0, known: Number(value !== null) })));
  const withinCeiling = (spend: Resource, ceiling: number): Part =>
    average((run) => spend.of(run) && Math.min(1, ceiling / spend.of(run)!));
  const hasSteps = ({ steps, trace }: Run): boolean => steps.length > 0 && trace.unrecorded !== "tool_calls";
  const accuracy = average((run) => (successOf(run) === undefined ? null : Number(successOf(run))));
  return {
    accuracy,
    // Consistency is the chance that two runs both pass. Mere agreement between runs would give full marks to an agent
    // that always fails.
    consistency: { ...accuracy, value: accuracy.value ** 2 },
    cost: withinCeiling(COST, ceilings.cost),
    latency: withinCeiling(LATENCY, ceilings.latency),
    trajectory: average((run) => (hasSteps(run) ? 1 - wastedSteps(run, prepared) / run.steps.length : null)),
    recovery: average((run) => (hasSteps(run) ? Number(successOf(run) || !endsFailed(run.steps)) : null)),
  };
}

/** Counts the steps that failed or that repeat an earlier step of a loop. */
function wastedSteps(run: Run, prepared: PreparedRuns): number {
  const repeats = new Set(prepared.loops(run).identical.flatMap(({ step_ids }) => step_ids.slice(1)));
  return run.steps.filter((step) => hasFailed(step) || repeats.has(step.step_id)).length;
}
