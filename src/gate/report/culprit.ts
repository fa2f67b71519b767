// Points at the step of a candidate that most likely caused a finding.

import { sameValue } from "../../core/canonical.js";
import { minBy } from "../../core/collections.js";
import { showChange, showName, showNumber } from "../../core/display.js";
import { type Json, valueAt } from "../../core/json.js";
import type { Finding, Report } from "../../core/schemas/report.js";
import { type Change, changesBetween, inputChanges } from "../../engine/changes.js";
import type { Run } from "../../engine/run.js";
import { type AlignedStep, isMatch } from "../../engine/step-diffs.js";
import { failureText } from "../wording/failures.js";
import { argumentLabel } from "../wording/phrases.js";
import { argumentsToShow, leadingDifference, rowOf, type ShownRuns } from "./leading-step.js";

/** Finds the step that is most to blame for `finding`, and explains it by what came before it. */
export function findCulprit(finding: Finding | undefined, shown: ShownRuns): Report["culprit"] {
  const { pairing, rows } = shown;
  if (finding?.code === "cost_spike" && rows.length) {
    const costliest = costliestStep(rows);
    if (costliest) return costliest;
  }
  const suspect = rowOf(finding, shown);
  if (suspect === -1) return null;
  const [at, change] = firstWithSameChange(shown, suspect, argumentsToShow(finding, rows[suspect]!, shown)[0]);
  const { b } = pairing;
  const { status, explanation, i, j } = leadingDifference(finding, shown, at, change);
  const sentences = [
    `${status === "missing_steps" ? `Baseline step ${i}` : `Step ${j}`} is the likely cause. ${explanation}`,
  ];
  if (change) sentences.push(describeChange(b.steps[j]!.name, change));
  if (status === "error_divergence" && b.steps[j]!.status !== "success") {
    const how = pairing.a.call[i] === b.call[j] ? "the same arguments" : "arguments like the baseline's";
    sentences.push(`With ${how} it reports ${failureText(b, j)}, so look at the tool or what it reads.`);
  } else if (status !== "output_divergence" && status !== "error_divergence") {
    sentences.push(describeEarlierSteps(shown, rows.slice(0, at), change));
  }
  return { idx_a: i, idx_b: j, explanation: sentences.join("\n") };
}

/** A wrong value is often passed on from call to call. The call that first had it is the one to blame. */
function firstWithSameChange(
  { pairing: { a, b }, rows }: ShownRuns,
  at: number,
  change: Change | undefined,
): [row: number, change: Change | undefined] {
  const isSame = ({ before, after }: Change): boolean =>
    sameValue(before, change?.before) && sameValue(after, change?.after);
  for (const [k, { idx_a: i, idx_b: j }] of change ? rows.slice(0, at).entries() : []) {
    const same = i !== null && j !== null && a.call[i] !== b.call[j] && inputChanges(a, i, b, j).find(isSame);
    if (same) return [k, same];
  }
  return [at, change];
}

function costliestStep(rows: readonly AlignedStep[]): Report["culprit"] {
  const tokens = (row: AlignedStep): number[] =>
    [row.baseline_step, row.candidate_step].map((step) => step?.tokens?.total_tokens ?? 0);
  const row = minBy(rows, (option) => tokens(option)[0]! - tokens(option)[1]!)!;
  const [before, after] = tokens(row) as [number, number];
  if (after <= before) return null;
  const explanation = `Step ${row.idx_b}, ${showName(row.step_name)}, grew the most: ${showNumber(before)} -> ${showNumber(after)} tokens.`;
  return { idx_a: row.idx_a, idx_b: row.idx_b, explanation };
}

function describeEarlierSteps(
  { pairing: { a, b }, usual }: ShownRuns,
  earlier: readonly AlignedStep[],
  changed: Change | undefined,
): string {
  const results = earlier.flatMap((row) => usual.newResults(row).map((change) => ({ row, change })));
  const source = results.findLast(({ change }) => changed && sameValue(change.after, changed.after));
  const { row, change } = source ?? results.at(-1) ?? {};
  if (row && change) {
    const lead = source
      ? `The new value came from step ${row.idx_b}`
      : `Before it, step ${row.idx_b} returned something else`;
    return `${lead}:\n${describeChange(row.step_name, change)}`;
  }
  const dropped = earlier.findLast((row) => row.idx_b === null && a.isTool(row.idx_a!) && !usual.isOptional(row));
  if (dropped)
    return `Before it, the candidate leaves out ${showName(dropped.step_name)}, so it lacks what that returned.`;
  const isUsual = earlier.some(
    (row) => !isMatch(row) && (row.candidate_step ?? row.baseline_step)!.step_type === "tool_call",
  );
  const [prompt] = changesBetween(promptsIn(a, earlier, "idx_a"), promptsIn(b, earlier, "idx_b"));
  if (prompt)
    return `Before it, the tools gave the ${isUsual ? "usual" : "same"} results but the ${prompt.path[0]} differs:\n${showChange(prompt.before, prompt.after, 36)}`;
  return `No tool result before it ${isUsual ? "is unusual" : "differs"}, so look at the prompt, the model or chance.`;
}

/** Collects the model's name, its prompts and the task, as far as the trace records them. */
function promptsIn(run: Run, rows: readonly AlignedStep[], side: "idx_a" | "idx_b"): Json {
  const notes = rows.flatMap((row) => (row[side] === null ? [] : [run.steps[row[side]]!.metadata ?? {}]));
  const prompts = notes.flatMap((metadata) => (Array.isArray(metadata.prompts) ? metadata.prompts : []));
  return {
    model: notes.findLast((metadata) => metadata.model)?.model ?? null,
    prompt: prompts.map((prompt) => valueAt(prompt, ["text"]) ?? prompt),
    task: run.trace.task_input,
  };
}

function describeChange(tool: string, { path, before, after }: Change): string {
  return `${argumentLabel(tool, path)}: ${showChange(before, after, 30)}`;
}
