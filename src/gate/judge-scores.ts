// Whether a judge's scores count. That depends on how it scored all the runs, so no run can settle it alone.
import { groupBy, minBy } from "../core/collections.js";
import { showBeside, showNumber } from "../core/display.js";
import {
  HIGHEST_SCORE,
  type JudgeScores,
  type JudgeSummary,
  judgeScoresSchema,
  LOWEST_SCORE,
} from "../core/schemas/judge.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { krippendorffAlpha } from "../core/statistics/agreement.js";
import { tInterval } from "../core/statistics/intervals.js";
import { mean } from "../core/statistics/summary.js";
import { unmetOf, withUnmet } from "../core/unmet.js";

const TOO_LOW = "The judge scores it under";

interface Judged extends JudgeScores {
  run: AgentTrace;
}

export function judgeScoresOf({ metadata }: AgentTrace): JudgeScores | undefined {
  return metadata?.judge_scores ? judgeScoresSchema.safeParse(metadata.judge_scores).data : undefined;
}

/** The run with these scores in place of any that it had, as if the judge were reliable. */
export function withJudgeScores(run: AgentTrace, judged: JudgeScores | undefined): AgentTrace {
  const { judge_scores, ...metadata } = run.metadata ?? {};
  if (!judged && !judge_scores) return run;
  return withVerdict({ ...run, metadata: judged ? { ...metadata, judge_scores: judged } : metadata }, judged);
}

/** The runs with the success that the judge is fit to give them, and the summary if any was judged. */
export function dropUnreliableScores(runs: readonly AgentTrace[]): {
  runs: readonly AgentTrace[];
  summary?: JudgeSummary;
} {
  const judged = runs.flatMap((run): Judged[] => {
    const scores = judgeScoresOf(run);
    return scores ? [{ ...scores, run }] : [];
  });
  if (!judged.length) return { runs };
  const units = [...groupBy(judged, ({ rubric_id, transcript_id }) => rubric_id + transcript_id).values()].map(pooled);
  const summary = summaryOf(units);
  const ruled = new Map(units.flat().map((one) => [one.run, withVerdict(one.run, summary.reliable ? one : undefined)]));
  return { runs: runs.map((run) => ruled.get(run) ?? run), summary };
}

/** A run's success if its judge is reliable. One that did just what a baseline run did gets that run's scores. */
export function successByJudge(run: AgentTrace, baseline: readonly AgentTrace[]): boolean | undefined {
  const own = judgeScoresOf(run);
  if (!own) return run.success;
  const twins = baseline.flatMap((other) => {
    const scores = judgeScoresOf(other);
    return scores?.rubric_id === own.rubric_id && scores.transcript_id === own.transcript_id ? { ...scores, run } : [];
  });
  return withVerdict(run, { ...own, scores: pooled(twins)[0]?.scores ?? own.scores }).success;
}

/** Runs that did just the same get one verdict, or the judge's mood on two days would look like a change in the agent. */
function pooled(alike: readonly Judged[]): Judged[] {
  const scores = [...new Map(alike.map(({ scores }) => [String(scores), scores])).values()].flat();
  return alike.map((one) => ({ ...one, scores }));
}

function withVerdict(run: AgentTrace, judged: JudgeScores | undefined): AgentTrace {
  const others = unmetOf(run).filter((reason) => !reason.startsWith(TOO_LOW));
  const isLow = judged && !passes(mean(judged.scores), judged);
  return withUnmet(run, isLow ? [...others, `${TOO_LOW} ${showNumber(judged.min_score)}`] : others);
}

export function corrected(score: number, bias = 0): number {
  return Math.min(HIGHEST_SCORE, Math.max(LOWEST_SCORE, Number((score - bias).toFixed(9))));
}

function passes(score: number, { calibration, min_score }: JudgeScores): boolean {
  return corrected(score, calibration?.bias) >= min_score;
}

function summaryOf(units: readonly Judged[][]): JudgeSummary {
  const [all, distinct] = [units.flat(), units.map((alike) => alike.at(-1)!)];
  const { model, min_score, min_alpha, calibration, scores } = distinct.at(-1)!;
  const scoreOf = (one: Judged): number => corrected(mean(one.scores), one.calibration?.bias);
  // Copies of one run share their scores, so only the repeats can show its noise.
  const sample = units.length > 1 ? all.map(scoreOf) : scores.map((score) => score - (calibration?.bias ?? 0));
  const { value, lower, upper } = tInterval(sample);
  const alpha = krippendorffAlpha([...distinct.map((one) => one.scores), ...(calibration?.scores ?? [])]);
  const isUnanimous = distinct.every((one) => new Set(one.scores.map((score) => passes(score, one))).size === 1);
  const lowest = minBy(all, scoreOf)!;
  return {
    model,
    score: { value: corrected(value), lower: corrected(lower), upper: corrected(upper) },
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
  least: number,
): Pick<JudgeSummary, "reliable" | "explanation"> {
  const unreliable = (whom: string, actual: number, fix: string): ReturnType<typeof reliability> => ({
    reliable: false,
    explanation: `The judge's scores do not count: it agrees with ${whom} at alpha ${showBeside(actual, least)}, under ${showNumber(least, 3)}. ${fix}`,
  });
  if (agreement !== undefined && agreement < least)
    return unreliable("your labels", agreement, "Sharpen the rubric, or use a stronger model.");
  if (alpha !== null && alpha >= least)
    return { reliable: true, explanation: `The judge agrees with itself at alpha ${showNumber(alpha)}.` };
  // Where all runs are equally bad, alpha is near 0 however sure the judge is.
  if (isUnanimous || alpha === null)
    return { reliable: true, explanation: "The judge's repeats agree, for every run, on whether it passes." };
  return unreliable("itself", alpha, `Sharpen the rubric${agreement === undefined ? ", or add a labelled set" : ""}.`);
}
