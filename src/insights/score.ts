// The Agent Reliability Score. Every part is a mean over runs and then over scenarios, so more runs do not shift it.
import { hasFailed } from "../engine/failures.js";
import type { Run } from "../engine/run.js";
import type { Evidence } from "../gate/evidence.js";
import { COST, LATENCY, type Spend } from "../gate/spend.js";
import { endsFailed } from "../gate/teamwork.js";
import { UserError } from "../model/errors.js";
import type { ScoreParts, ScoreReport } from "../model/insights.js";
import { REPORT_VERSION } from "../model/versions.js";
import { knownMean, sum } from "../stats/summary.js";

/** Accuracy weighs as much as the last four together, so a failed run never gains by being cheap or short. */
const WEIGHTS = { accuracy: 40, consistency: 20, cost: 10, latency: 10, trajectory: 10, recovery: 10 };
const PARTS = Object.keys(WEIGHTS) as (keyof ScoreParts)[];

/** What a run may use and still get full marks. */
export interface Ceilings {
  cost?: number;
  latency?: number;
}
const DEFAULT_CEILINGS = { cost: 1, latency: 30_000 };

export function scoreReport(suite: ReadonlyMap<string, Evidence>, ceilingsOf: (name: string) => Ceilings): ScoreReport {
  const scenarios = [...suite].map(([name, evidence]) => {
    const parts = partsOf(evidence, ceilingsOf(name));
    return { name, runs: evidence.runs.length, score: scoreOf(parts), parts };
  });
  const means = PARTS.map((part) => [part, knownMean(scenarios.map(({ parts }) => parts[part]))]);
  const parts = Object.fromEntries(means) as ScoreParts;
  const score = scoreOf(parts);
  if (score === null)
    throw new UserError("The runs record no success, cost, latency or step, so there is nothing to score.");
  return { kind: "agentdiff_score", schema_version: REPORT_VERSION, score, parts, weights: WEIGHTS, scenarios };
}

function scoreOf(parts: ScoreParts): number | null {
  const known = PARTS.filter((part) => parts[part] !== null);
  const points = sum(known.map((part) => WEIGHTS[part] * parts[part]!));
  return known.length ? Number(((100 * points) / sum(known.map((part) => WEIGHTS[part]))).toFixed(6)) : null;
}

function partsOf(evidence: Evidence, ceilings: Ceilings): ScoreParts {
  const { runs } = evidence;
  const outcomes = runs.flatMap(({ trace }) => (trace.success === undefined ? [] : Number(trace.success)));
  const accuracy = knownMean(outcomes);
  // A run that failed before it had a figure must not lift the mean by dropping out of it.
  const average = (markOf: (run: Run) => number | null): number | null => {
    const marks = runs.map(markOf);
    const isKnown = marks.some((mark) => mark !== null);
    return knownMean(marks.map((mark, i) => mark ?? (isKnown && runs[i]!.trace.success === false ? 0 : null)));
  };
  const within = (spend: Spend, ceiling: number): number | null =>
    average((run) => spend.of(run) && Math.min(1, ceiling / spend.of(run)!));
  const hasSteps = ({ steps, trace }: Run): boolean => steps.length > 0 && trace.unrecorded !== "tool_calls";
  return {
    accuracy,
    // Agreement between runs would give full marks for always failing.
    consistency: outcomes.length > 1 ? accuracy! ** 2 : null,
    cost: within(COST, ceilings.cost ?? DEFAULT_CEILINGS.cost),
    latency: within(LATENCY, ceilings.latency ?? DEFAULT_CEILINGS.latency),
    trajectory: average((run) => (hasSteps(run) ? 1 - wastedSteps(run, evidence) / run.steps.length : null)),
    recovery: average((run) => (hasSteps(run) ? Number(run.trace.success || !endsFailed(run.steps)) : null)),
  };
}

/** The steps that failed, and each repeat in a loop. */
function wastedSteps(run: Run, evidence: Evidence): number {
  const repeats = new Set(evidence.loops(run).identical.flatMap(({ step_ids }) => step_ids.slice(1)));
  return run.steps.filter((step) => hasFailed(step) || repeats.has(step.step_id)).length;
}
