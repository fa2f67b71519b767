// Decides whether a judge's scores count, which depends on how consistently it scored a whole set of runs.
import { groupBy, minBy } from "../../core/collections.js";
import { showAgainstLimit, showNumber } from "../../core/display.js";
import {
  HIGHEST_SCORE,
  type JudgeScores,
  type JudgeSummary,
  judgeScoresSchema,
  LOWEST_SCORE,
} from "../../core/schemas/judge.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { krippendorffAlpha } from "../../core/statistics/agreement.js";
import { tInterval } from "../../core/statistics/intervals.js";
import { mean } from "../../core/statistics/summary.js";
import { unmetOf, withUnmet } from "../../core/unmet.js";

const TOO_LOW = "The judge scores it under";

interface ScoredRun extends JudgeScores {
  run: AgentTrace;
}

export function judgeScoresOf({ metadata }: AgentTrace): JudgeScores | undefined {
  return metadata?.judge_scores ? judgeScoresSchema.safeParse(metadata.judge_scores).data : undefined;
}

/** Replaces the run's scores, and sets its success by them as if the judge were reliable. */
export function withJudgeScores(run: AgentTrace, scores: JudgeScores | undefined): AgentTrace {
  const { judge_scores, ...metadata } = run.metadata ?? {};
  if (!scores && !judge_scores) return run;
  return withJudgeOutcome({ ...run, metadata: scores ? { ...metadata, judge_scores: scores } : metadata }, scores);
}

/** Summarises how the judge scored these runs, with whether it is reliable. It gives nothing if no run was scored. */
export function judgeSummaryOf(runs: readonly AgentTrace[]): JudgeSummary | undefined {
  const groups = byTranscript(runs);
  return groups.length ? summaryOf(groups) : undefined;
}

/** Sets each run's success by its pooled scores. If the judge is unreliable over these runs, a low score fails none. */
export function dropUnreliableScores(runs: readonly AgentTrace[]): {
  runs: readonly AgentTrace[];
  summary?: JudgeSummary;
} {
  const groups = byTranscript(runs);
  if (!groups.length) return { runs };
  const summary = summaryOf(groups);
  const settled = new Map(
    groups.flat().map((one) => [one.run, withJudgeOutcome(one.run, summary.reliable ? one : undefined)]),
  );
  return { runs: runs.map((run) => settled.get(run) ?? run), summary };
}

function byTranscript(runs: readonly AgentTrace[]): ScoredRun[][] {
  const scored = runs.flatMap((run): ScoredRun[] => {
    const scores = judgeScoresOf(run);
    return scores ? [{ ...scores, run }] : [];
  });
  return [...groupBy(scored, ({ rubric_id, transcript_id }) => rubric_id + transcript_id).values()].map(pooled);
}

/** Gives a run's success as if the judge were reliable. A baseline run with the same transcript lends its scores. */
export function successByJudge(run: AgentTrace, baseline: readonly AgentTrace[]): boolean | undefined {
  const own = judgeScoresOf(run);
  if (!own) return run.success;
  const twins = baseline.flatMap((other) => {
    const scores = judgeScoresOf(other);
    return scores?.rubric_id === own.rubric_id && scores.transcript_id === own.transcript_id ? { ...scores, run } : [];
  });
  return withJudgeOutcome(run, { ...own, scores: pooled(twins)[0]?.scores ?? own.scores }).success;
}

/** Runs with the same transcript share their scores, or the judge's noise would look like a change in the agent. */
function pooled(alike: readonly ScoredRun[]): ScoredRun[] {
  const scores = [...new Map(alike.map(({ scores }) => [String(scores), scores])).values()].flat();
  return alike.map((one) => ({ ...one, scores }));
}

function withJudgeOutcome(run: AgentTrace, scores: JudgeScores | undefined): AgentTrace {
  const others = unmetOf(run).filter((reason) => !reason.startsWith(TOO_LOW));
  const isLow = scores && !passes(mean(scores.scores), scores);
  return withUnmet(run, isLow ? [...others, `${TOO_LOW} ${showNumber(scores.min_score)}`] : others);
}

export function biasCorrected(score: number, bias = 0): number {
  return Math.min(HIGHEST_SCORE, Math.max(LOWEST_SCORE, Number((score - bias).toFixed(9))));
}

function passes(score: number, { calibration, min_score }: JudgeScores): boolean {
  return biasCorrected(score, calibration?.bias) >= min_score;
}

function summaryOf(groups: readonly ScoredRun[][]): JudgeSummary {
  const [all, distinct] = [groups.flat(), groups.map((group) => group.at(-1)!)];
  const { model, min_score, min_alpha, calibration, scores } = distinct.at(-1)!;
  const scoreOf = (one: ScoredRun): number => biasCorrected(mean(one.scores), one.calibration?.bias);
  // Copies of one run share their scores, so only the repeats can show its noise.
  const sample = groups.length > 1 ? all.map(scoreOf) : scores.map((score) => score - (calibration?.bias ?? 0));
  const { value, lower, upper } = tInterval(sample);
  const alpha = krippendorffAlpha([...distinct.map((one) => one.scores), ...(calibration?.scores ?? [])]);
  const isUnanimous = distinct.every((one) => new Set(one.scores.map((score) => passes(score, one))).size === 1);
  const lowest = minBy(all, scoreOf)!;
  return {
    model,
    score: { value: biasCorrected(value), lower: biasCorrected(lower), upper: biasCorrected(upper) },
    min_score,
    alpha,
    ...reliability(alpha, calibration?.agreement, isUnanimous, min_alpha),
    calibration: calibration
      ? { examples: calibration.scores.length, bias: calibration.bias, agreement: calibration.agreement }
      : null,
    lowest: { trace_id: lowest.run.trace_id, score: scoreOf(lowest), reason: lowest.reason },
  };
}

function reliability(
  alpha: number | null,
  agreement: number | undefined,
  isUnanimous: boolean,
  minAlpha: number,
): Pick<JudgeSummary, "reliable" | "explanation"> {
  const unreliable = (whom: string, actual: number, fix: string): ReturnType<typeof reliability> => ({
    reliable: false,
    explanation: `The judge's scores do not count: it agrees with ${whom} at alpha ${showAgainstLimit(actual, minAlpha)}, under ${showNumber(minAlpha, 3)}. ${fix}`,
  });
  if (agreement !== undefined && agreement < minAlpha)
    return unreliable("your labels", agreement, "Sharpen the rubric, or use a stronger model.");
  if (alpha !== null && alpha >= minAlpha)
    return { reliable: true, explanation: `The judge agrees with itself at alpha ${showNumber(alpha)}.` };
  // Where all runs are equally bad, alpha is near 0 however sure the judge is.
  if (isUnanimous || alpha === null)
    return { reliable: true, explanation: "The judge's repeats agree, for every run, on whether it passes." };
  return unreliable("itself", alpha, `Sharpen the rubric${agreement === undefined ? ", or add a labelled set" : ""}.`);
}
