// Measures runs. Each result depends on that run and the baseline alone, so later runs never change it.

import { type Costs, costsOf } from "../../core/pricing/costs.js";
import type { Loop } from "../../core/schemas/report.js";
import { UNPAIRED } from "../../engine/align/align.js";
import { answerChanges } from "../../engine/changes.js";
import { endsInError, hasFailed } from "../../engine/failures.js";
import { divergenceIndex, recoveryRatio, totalsOf } from "../../engine/metrics.js";
import type { Pairing } from "../../engine/pairing.js";
import { NO_PARENT, type Run, sameOutput, sameWork } from "../../engine/run.js";
import { type CallPair, pairToolCalls } from "../../engine/tool-calls.js";
import { successByJudge, withJudgeScores } from "./judge-scores.js";
import type { PreparedRuns } from "./prepared-runs.js";
import { failuresIn, type ToolFailures } from "./tool-failures.js";
import { type ToolUse, toolUses } from "./tool-use.js";

export interface MeasuredRun extends ToolFailures {
  run: Run;
  /** The runs that this one was prepared with. It can be aligned only with those. */
  prepared: PreparedRuns;
  /** A candidate's alignment with the nearest baseline run. A baseline run has none. */
  nearest?: Pairing;
  /** The TDI of `nearest`, or 0 for a baseline run. */
  distance: number;
  uses: Map<string, ToolUse>;
  /** The longest loop of identical calls, by the name of the step. */
  loops: Map<string, Loop>;
  /** The longest repeating sequence that each step is part of, by the name of the step. */
  sequences: Map<string, Loop>;
  /**
   * Whether the run did its task, if that is known. `scored` takes a judge's scores into account, and `unscored` does
   * not.
   */
  success: { scored?: boolean; unscored?: boolean };
  threw: boolean;
  recoveryRatio: number;
  stepsWhileFailing: number;
  costs: Costs;
  /**
   * The alignment with the baseline's first run. The fields below compare with that run too, so they show a habit only
   * if the baseline's other runs agree with it.
   */
  first?: Pairing;
  distanceFromFirst: number;
  hasOtherAnswer: boolean;
  /** Two steps that show a difference which TDI misses: calls in another order, or a router's other choice. */
  order?: CallPair;
  /** The first two aligned replies to the user that differ. */
  reply?: CallPair;
}

/** Returns the baseline's runs followed by the candidates. Pass `baseline` if its runs have been measured already. */
export function measureRuns(prepared: PreparedRuns, baseline: readonly MeasuredRun[] = []): MeasuredRun[] {
  const usesOf = toolUses(
    prepared,
    baseline.map(({ uses }) => uses),
  );
  const baselineTraces = prepared.traces.slice(0, prepared.baseline.length);
  const measure = (at: number): MeasuredRun => {
    const [run, trace, isCandidate] = [prepared.runs[at]!, prepared.traces[at]!, at >= prepared.baseline.length];
    const { identical, sequences } = prepared.loops(run);
    const hasFailure = run.steps.some(hasFailed);
    const otherBaselineRuns = prepared.baselinePositions.filter((other) => other !== at);
    const nearest =
      isCandidate || (hasFailure && otherBaselineRuns.length)
        ? prepared.nearestAmong(otherBaselineRuns, at)
        : undefined;
    const first = at ? prepared.nearestAmong([0], at) : undefined;
    const distanceFromFirst = first ? divergenceIndex(first) : 0;
    const { cost_usd } = totalsOf(run);
    return {
      run,
      prepared,
      nearest: isCandidate ? nearest : undefined,
      distance: !isCandidate ? 0 : nearest === first ? distanceFromFirst : divergenceIndex(nearest!),
      uses: usesOf(at),
      ...failuresIn(run),
      loops: longestByName(identical),
      sequences: longestByName(sequences),
      success: { scored: successByJudge(trace, baselineTraces), unscored: withJudgeScores(trace, undefined).success },
      threw: endsInError(trace) && !trace.success,
      recoveryRatio: nearest && hasFailure && !stoppedAtFailure(nearest.a) ? recoveryRatio(nearest) : 0,
      stepsWhileFailing: hasFailure ? stepsWhileFailing(run) : 0,
      costs: cost_usd ? costsOf(trace, prepared.policy.pricing) : {},
      first,
      distanceFromFirst,
      hasOtherAnswer: first !== undefined && answerChanges(first.a, run).length > 0,
      order: first && !distanceFromFirst ? driftThatTdiMisses(first) : undefined,
      reply: first && firstChangedReply(first),
    };
  };
  return prepared.runs.map((_, at) => baseline[at] ?? measure(at));
}

function longestByName(loops: readonly Loop[]): Map<string, Loop> {
  const ascending = loops.toSorted((a, b) => a.iterations - b.iterations || b.start_index - a.start_index);
  return new Map(ascending.flatMap((loop) => loop.steps.map((name) => [name, loop] as const)));
}

/**
 * Whether the run stopped at a failure. It then took no steps to recover, and a run that does recover must not look
 * worse beside it.
 */
function stoppedAtFailure(run: Run): boolean {
  const last = run.steps.findLast((step) => step.step_type !== "llm_call");
  return last !== undefined && hasFailed(last) && run.trace.success !== true;
}

/** Counts the steps that are taken while some tool has failed and has not yet succeeded again. */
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

/**
 * Finds calls that changed order, or a router that chose differently. TDI sees neither, because the calls of one tool
 * align whatever their arguments are.
 */
function driftThatTdiMisses(pairing: Pairing): CallPair | undefined {
  const { a, b, aToB, moved } = pairing;
  const isParallelCall = (i: number): boolean =>
    a.requestingModelCall(i) !== NO_PARENT &&
    [i - 1, i + 1].some((k) => a.steps[k] && a.requestingModelCall(k) === a.requestingModelCall(i));
  const isReordered = ([i, j]: CallPair): boolean =>
    a.call[i] === b.call[j] && (aToB[i] !== j || (moved.has(i) && !sameWork(a, i, b, j) && !isParallelCall(i)));
  return (
    pairToolCalls(pairing).find(isReordered) ??
    findPair(pairing, (i, j) => a.call[i] !== b.call[j] && a.steps[i]!.step_type === "routing")
  );
}

function firstChangedReply(pairing: Pairing): CallPair | undefined {
  const { a, b } = pairing;
  const isReply = (j: number): boolean =>
    b.steps[j]!.step_type === "llm_call" && b.steps[j + 1]?.step_type !== "tool_call" && !hasFailed(b.steps[j]!);
  return findPair(pairing, (i, j) => isReply(j) && !sameOutput(a, i, b, j));
}

function findPair({ aToB }: Pairing, test: (i: number, j: number) => boolean): CallPair | undefined {
  const i = aToB.findIndex((j, step) => j !== UNPAIRED && test(step, j));
  return i === -1 ? undefined : [i, aToB[i]!];
}
