import { counted, showName, showNumber, showValue } from "../core/display.js";
import type { JudgeSummary } from "../core/schemas/judge.js";

export function judgeRows({ score, min_score, model, alpha, calibration }: JudgeSummary): string[][] {
  const range = `${showNumber(score.value)} (${showNumber(score.lower)} to ${showNumber(score.upper)})`;
  const rows = [
    ["judge's score", `${range} of 5 by ${showName(model)}; a run needs ${showNumber(min_score)}`],
    ["judge's alpha", alpha === null ? "none, since every score is the same" : showNumber(alpha)],
  ];
  if (!calibration) return rows;
  const { agreement, examples, bias } = calibration;
  return [
    ...rows,
    ["calibration", `alpha ${showNumber(agreement)} with ${counted(examples, "label")}, bias ${showNumber(bias)}`],
  ];
}

export function lowestScoreLine({ lowest: { score, trace_id, reason } }: JudgeSummary): string {
  return `The judge's lowest score is ${showNumber(score)}, for run ${trace_id}${reason ? `: ${showValue(reason, 420)}` : "."}`;
}
