// What the gate measures on a run. Each result depends on that run and the baseline alone, so later runs never change it.

import { type Costs, costsOf } from "../core/pricing/costs.js";
import type { Loop } from "../core/schemas/report.js";
import { UNPAIRED } from "../engine/align/align.js";
import { answerChanges } from "../engine/changes.js";
import { endsInError, hasFailed } from "../engine/failures.js";
import { divergence, recoveryRatio, totalsOf } from "../engine/metrics.js";
import type { Pairing } from "../engine/pairing.js";
import { NO_PARENT, type Run, sameOutput, sameWork } from "../engine/run.js";
import { type CallPair, pairToolCalls } from "../engine/tool-calls.js";
import type { Evidence } from "./evidence.js";
import { successByJudge, withJudgeScores } from "./judge-scores.js";
import { failuresIn, type ToolFailures } from "./tool-failures.js";
import { type ToolUse, toolUses } from "./tool-use.js";

export interface MeasuredRun extends ToolFailures {
  run: Run;
  /** The runs that it was prepared with. It can be aligned only with those. */
  evidence: Evidence;
  /** Its alignment with the nearest baseline run. A baseline run has none. */
  nearest?: Pairing;
  /** The TDI of that alignment, or 0. */
  distance: number;
  uses: Map<string, ToolUse>;
  /** By name, the longest loop of identical calls, and the longest repeating sequence. */
  loops: Map<string, Loop>;
  sequences: Map<string, Loop>;
  /** Whether it did its task, if it says: with a judge's scores taken into account, and without. */
  success: { scored?: boolean; unscored?: boolean };
  threw: boolean;
  recoveryRatio: number;
  stepsWhileFailing: number;
  costs: Costs;
  /** The rest compare it with the baseline's first run. They are habits only if the baseline's other runs agree with that. */
  first?: Pairing;
  distanceFromFirst: number;
  hasOtherAnswer: boolean;
  /** Steps that align and still differ: calls in another order or another routing, and a reply to the user. */
  order?: CallPair;
  reply?: CallPair;
}

/** It gives the baseline's runs, then the new ones. `baseline` spares measuring the former again. */
export function measureRuns(evidence: Evidence, baseline: readonly MeasuredRun[] = []): MeasuredRun[] {
  const usesOf = toolUses(
    evidence,
    baseline.map(({ uses }) => uses),
  );
  const baselineTraces = evidence.given.slice(0, evidence.baseline.length);
  const measure = (at: number): MeasuredRun => {
    const [run, trace, isNew] = [evidence.runs[at]!, evidence.given[at]!, at >= evidence.baseline.length];
    const { identical, sequences } = evidence.loops(run);
    const hasFailure = run.steps.some(hasFailed);
    const siblings = evidence.baselineAt.filter((other) => other !== at);
    const nearest = isNew || (hasFailure && siblings.length) ? evidence.nearestAmong(siblings, at) : undefined;
    const first = at ? evidence.nearestAmong([0], at) : undefined;
    const distanceFromFirst = first ? divergence(first) : 0;
    const { cost_usd } = totalsOf(run);
    return {
      run,
      evidence,
      nearest: isNew ? nearest : undefined,
      distance: !isNew ? 0 : nearest === first ? distanceFromFirst : divergence(nearest!),
      uses: usesOf(at),
      ...failuresIn(run),
      loops: longestByName(identical),
      sequences: longestByName(sequences),
      success: { scored: successByJudge(trace, baselineTraces), unscored: withJudgeScores(trace, undefined).success },
      threw: endsInError(trace) && !trace.success,
      recoveryRatio: nearest && hasFailure && !endsFailed(nearest.a) ? recoveryRatio(nearest) : 0,
      stepsWhileFailing: hasFailure ? stepsWhileFailing(run) : 0,
      costs: cost_usd ? costsOf(trace, evidence.policy.pricing) : {},
      first,
      distanceFromFirst,
      hasOtherAnswer: first !== undefined && answerChanges(first.a, run).length > 0,
      order: first && !distanceFromFirst ? hiddenDrift(first) : undefined,
      reply: first && otherReply(first),
    };
  };
  return evidence.runs.map((_, at) => baseline[at] ?? measure(at));
}

function longestByName(loops: readonly Loop[]): Map<string, Loop> {
  const ascending = loops.toSorted((a, b) => a.iterations - b.iterations || b.start_index - a.start_index);
  return new Map(ascending.flatMap((loop) => loop.steps.map((name) => [name, loop] as const)));
}

/** A run that stopped at its failure took no steps to recover, so a run that does recover is no worse. */
function endsFailed(run: Run): boolean {
  const last = run.steps.findLast((step) => step.step_type !== "llm_call");
  return last !== undefined && hasFailed(last) && run.trace.success !== true;
}

/** The steps taken while some tool has failed and not yet succeeded again. */
function stepsWhileFailing({ steps }: Run): number {
  const failing = new Set<string>();
  let count = 0;
  for (const step of steps) {
    if (failing.size) count++;
    if (hasFailed(step)) failing.add(step.name);
    else failing.delete(step.name);
  }
  return count;
}

/** Calls of one tool align whatever their arguments, so TDI is blind to their order, and to a router's other choice. */
function hiddenDrift(pairing: Pairing): CallPair | undefined {
  const { a, b, aToB, moved } = pairing;
  const hasCompany = (i: number): boolean =>
    a.issuer(i) !== NO_PARENT && [i - 1, i + 1].some((k) => a.steps[k] && a.issuer(k) === a.issuer(i));
  const isReordered = ([i, j]: CallPair): boolean =>
    a.call[i] === b.call[j] && (aToB[i] !== j || (moved.has(i) && !sameWork(a, i, b, j) && !hasCompany(i)));
  return (
    pairToolCalls(pairing).find(isReordered) ??
    findPair(pairing, (i, j) => a.call[i] !== b.call[j] && a.steps[i]!.step_type === "routing")
  );
}

function otherReply(pairing: Pairing): CallPair | undefined {
  const { a, b } = pairing;
  const isReply = (j: number): boolean =>
    b.steps[j]!.step_type === "llm_call" && b.steps[j + 1]?.step_type !== "tool_call" && !hasFailed(b.steps[j]!);
  return findPair(pairing, (i, j) => isReply(j) && !sameOutput(a, i, b, j));
}

function findPair({ aToB }: Pairing, test: (i: number, j: number) => boolean): CallPair | undefined {
  const i = aToB.findIndex((j, step) => j !== UNPAIRED && test(step, j));
  return i === -1 ? undefined : [i, aToB[i]!];
}
