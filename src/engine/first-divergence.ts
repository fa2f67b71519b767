import { counted, listed, showName } from "../core/display.js";
import type { FirstDivergence, StepSummary } from "../core/schemas/report.js";
import type { TraceStep } from "../core/schemas/trace.js";
import { answerChanges, type Change, inputChanges, outputChanges, toPatch } from "./changes.js";
import { hasFailed } from "./failures.js";
import type { Pairing } from "./pairing.js";
import { type Run, sameError, sameOutput } from "./run.js";
import { type AlignedStep, isMatch } from "./step-diffs.js";

export interface StepDifference {
  status: FirstDivergence["status"];
  explanation: string;
  /** These are its positions in the baseline and the candidate. A run that lacks the step has its next position. */
  i: number;
  j: number;
}

/** Finds where two runs first differ. It uses the alignment, so a skipped call is not mistaken for a changed one. */
export function firstDivergence(pairing: Pairing, rows: readonly AlignedStep[], window: number): FirstDivergence {
  const at = rows.findIndex((row) => !isMatch(row));
  return at === -1 ? answerDivergence(pairing, rows) : divergenceAt(pairing, rows, at, window);
}

/** Describes the difference that row `at` is part of, with its changed values and the steps around it. */
export function divergenceAt(
  pairing: Pairing,
  rows: readonly AlignedStep[],
  at: number,
  window: number,
  { status, explanation, i, j }: StepDifference = differenceAt(pairing, rows, at),
): FirstDivergence {
  const { a, b } = pairing;
  const bothHaveStep = status !== "missing_steps" && status !== "extra_steps";
  return {
    status,
    idx_a: i,
    idx_b: j,
    explanation,
    last_equal_idx: rows.findLast((row, k) => k < at && isMatch(row))?.idx_a ?? -1,
    old_step: status === "extra_steps" ? null : summarise(a, i),
    new_step: status === "missing_steps" ? null : summarise(b, j),
    input_diff: bothHaveStep ? inputChanges(a, i, b, j).map(toPatch) : [],
    output_diff: bothHaveStep ? outcomeChanges(a, i, b, j).map(toPatch) : [],
    context_a: context(a, i, window),
    context_b: context(b, j, window),
  };
}

/** Describes how the final answers differ, if they do. */
export function answerDivergence({ a, b, moved }: Pairing, rows: readonly AlignedStep[]): FirstDivergence {
  const answer = answerChanges(a, b);
  const differs = rows.every(isMatch) ? "The steps match, but the final answer differs." : "The final answer differs.";
  const order = moved.size ? `, apart from ${counted(moved.size, "independent step")} in another order` : "";
  return {
    status: answer.length ? "output_divergence" : "exact_match",
    idx_a: null,
    idx_b: null,
    explanation: answer.length ? differs : `The runs match${order}.`,
    last_equal_idx: a.steps.length - 1,
    old_step: null,
    new_step: null,
    input_diff: [],
    output_diff: answer.map(toPatch),
    context_a: [],
    context_b: [],
  };
}

/** Describes the difference that row `at` is part of. Of the rows beside it, only those for which `counts` holds do. */
export function differenceAt(
  { a, b }: Pairing,
  rows: readonly AlignedStep[],
  at: number,
  counts: (row: AlignedStep) => boolean = () => true,
): StepDifference {
  const { idx_a, idx_b } = rows[at]!;
  if (idx_a !== null && idx_b !== null) return differenceBetween(a, idx_a, b, idx_b);

  let [start, end] = [at, at];
  while (start > 0 && !isMatch(rows[start - 1]!) && rows[start - 1]!.diff_status !== "modified") start--;
  while (rows[end] && (rows[end]!.idx_a === null || rows[end]!.idx_b === null)) end++;
  // The row that was asked about comes first, so that its step is the one described on its side.
  const gap = [...new Set([rows[at]!, ...rows.slice(start, end).filter(counts)])];
  const removed = gap.flatMap((row) => row.idx_a ?? []);
  const added = gap.flatMap((row) => row.idx_b ?? []);
  if (removed.length && added.length) return differenceBetween(a, removed[0]!, b, added[0]!);

  const names = `${counted(gap.length, "step")}: ${listed(gap.map((row) => showName(row.step_name)))}`;
  const resume = (side: "idx_a" | "idx_b", run: Run): number => rows[end]?.[side] ?? run.steps.length;
  return removed.length
    ? {
        status: "missing_steps",
        explanation: `The candidate leaves out ${names}.`,
        i: removed[0]!,
        j: resume("idx_b", b),
      }
    : { status: "extra_steps", explanation: `The candidate adds ${names}.`, i: resume("idx_a", a), j: added[0]! };
}

function differenceBetween(a: Run, i: number, b: Run, j: number): StepDifference {
  const [before, after] = [a.steps[i]!, b.steps[j]!];
  const as = (status: StepDifference["status"], explanation: string): StepDifference => ({ status, explanation, i, j });
  const isModel = after.step_type === "llm_call";
  const subject = isModel ? "The model" : showName(after.name);
  if (before.step_type !== after.step_type || before.name.normalize() !== after.name.normalize()) {
    return as("op_divergence", `The candidate calls ${callee(after)} where the baseline calls ${callee(before)}.`);
  }
  if (a.call[i] !== b.call[j])
    return as("input_divergence", `${subject} gets different ${isModel ? "input" : "arguments"}.`);
  return outcomeDifference(a, i, b, j);
}

/** Describes how two calls of one step end differently, whatever their arguments. */
export function outcomeDifference(a: Run, i: number, b: Run, j: number): StepDifference {
  const [before, after] = [a.steps[i]!, b.steps[j]!];
  const as = (status: StepDifference["status"], explanation: string): StepDifference => ({ status, explanation, i, j });
  const isModel = after.step_type === "llm_call";
  const subject = isModel ? "The model" : showName(after.name);
  if (!sameError(a, i, b, j)) {
    const how = !hasFailed(before) ? "now fails" : hasFailed(after) ? "fails differently" : "no longer fails";
    return as("error_divergence", `${subject} ${how}.`);
  }
  return as("output_divergence", isModel ? "The model's text differs." : `${subject} returns a different result.`);
}

function callee({ step_type, name }: TraceStep): string {
  if (step_type === "llm_call" && name === "llm") return "the model";
  return step_type === "tool_call" ? showName(name) : `${showName(name)} (${step_type})`;
}

/** Lists the changes to a step's result, and then any change to its `status` or `error_message`. */
function outcomeChanges(a: Run, i: number, b: Run, j: number): Change[] {
  const changes = sameOutput(a, i, b, j) ? [] : outputChanges(a, i, b, j);
  const [before, after] = [a.steps[i]!, b.steps[j]!];
  if (before.status !== after.status) changes.push({ path: ["status"], before: before.status, after: after.status });
  if (a.errorMessage(i) !== b.errorMessage(j)) {
    changes.push({ path: ["error_message"], before: before.error_message, after: after.error_message });
  }
  return changes;
}

function context(run: Run, centre: number, window: number): StepSummary[] {
  const first = Math.max(0, centre - window);
  return run.steps.slice(first, centre + window + 1).map((_, k) => summarise(run, first + k));
}

function summarise(run: Run, idx: number): StepSummary {
  const step = run.steps[idx]!;
  return { idx, name: step.name, step_type: step.step_type, has_error: hasFailed(step) };
}
