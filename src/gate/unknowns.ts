// What one side records and the other does not cannot be judged. Saying so keeps a lost measurement from passing unseen.
import type { Run } from "../engine/run.js";
import { counted } from "../model/wording.js";
import type { Evidence } from "./evidence.js";
import { judgeScoresOf } from "./judge-scores.js";
import type { Judgement } from "./judgement.js";
import { COST, chooseSpend, TOKENS } from "./spend.js";

export function judgeUnknowns(evidence: Evidence, judgement: Judgement): void {
  const [cost, success] = [unknownCost(evidence), unknownSuccess(evidence) ?? unknownScores(evidence)];
  const calls = unknownCalls(evidence);
  if (calls) {
    judgement.declare("calls_unknown", "Tool calls that a trace does not record", "warns", "default");
    judgement.add({ code: "calls_unknown", message: calls }, false);
  }
  if (cost) {
    judgement.declare("cost_unknown", "A cost that cannot be compared", "warns", "default");
    judgement.add({ code: "cost_unknown", message: cost }, false);
  }
  if (evidence.judge?.reliable === false) {
    judgement.declare("unreliable_judge", "A judge whose scores cannot be trusted", "is inconclusive", "default");
    judgement.addUnsettled({ code: "unreliable_judge", message: evidence.judge.explanation });
  }
  if (success) {
    judgement.declare("success_unknown", "Success that cannot be compared", "warns", "default");
    judgement.add({ code: "success_unknown", message: success }, false);
  }
}

function unknownCalls({ baseline, candidates }: Evidence): string | undefined {
  const [before, after] = [baseline, candidates].map(
    (runs) => runs.find(({ trace }) => trace.unrecorded)?.trace.unrecorded,
  );
  if (!before && !after) return undefined;
  const side = before && after ? "Neither side records" : `The ${after ? "candidate" : "baseline"} does not record`;
  const what = (after ?? before) === "tool_calls" ? "tool calls" : "the arguments of tool calls";
  return `${side} ${what}, so a change in them cannot be seen. Turn on the tracer's capture of content.`;
}

function unknownCost(evidence: Evidence): string | undefined {
  const { baseline, candidates, policy } = evidence;
  const spend = chooseSpend(evidence);
  if (spend) {
    const [before, after] = [baseline, candidates].map((runs) => runs.filter(spend.of).length) as [number, number];
    return 2 * after <= candidates.length && 2 * before > baseline.length
      ? `${spend.label} is judged on only ${after} of ${counted(candidates.length, "new run")}: the others do not record it in full.`
      : undefined;
  }
  if (baseline.some((run) => COST.of(run) ?? TOKENS.of(run)))
    return "Cost is not judged: the candidate lacks, for some or all model calls, the cost or token counts that the baseline has.";
  return policy.maxCostIncrease && "Cost is not judged: the baseline has no complete cost or token counts.";
}

function unknownSuccess({ baseline, candidates }: Evidence): string | undefined {
  const count = (runs: readonly Run[], success: boolean | undefined): number =>
    runs.filter(({ trace }) => trace.success === success).length;
  const of = (part: number): string =>
    candidates.length > 1 ? `${part} of ${counted(candidates.length, "new run")}` : "the new run";
  const [silent, failed] = [count(candidates, undefined), count(candidates, false)];
  if (count(baseline, undefined) === baseline.length) {
    return failed
      ? `The task is not done in ${of(failed)}, and the baseline does not record success. Record it again.`
      : undefined;
  }
  return silent && !count(baseline, undefined)
    ? `Success is not judged in ${of(silent)}: the baseline records it, and that is missing now.`
    : undefined;
}

/** A rubric that only the new runs have is a new expectation, which may block. One that they lack hides a worse answer. */
function unknownScores({ baseline, candidates, judge }: Evidence): string | undefined {
  if (!judge) return undefined;
  const rubrics = new Set(baseline.flatMap(({ trace }) => judgeScoresOf(trace)?.rubric_id ?? []));
  const unscored = candidates.filter(({ trace }) => !rubrics.has(judgeScoresOf(trace)?.rubric_id ?? "")).length;
  return rubrics.size && unscored
    ? `A judge scored the baseline, but not ${unscored} of ${counted(candidates.length, "new run")} by the same rubric and model.`
    : undefined;
}
