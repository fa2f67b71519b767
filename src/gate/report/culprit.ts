// Points at the step of a candidate that most likely caused a finding.

import { sameValue } from "../../core/canonical.js";
import { minBy } from "../../core/collections.js";
import { showChange, showName, showNumber } from "../../core/display.js";
import { formatPath, type Json, valueAt } from "../../core/json.js";
import type { Finding, Report } from "../../core/schemas/report.js";
import { type Change, changesBetween, inputChanges, outputChanges } from "../../engine/changes.js";
import { differenceAt } from "../../engine/first-divergence.js";
import type { Pairing } from "../../engine/pairing.js";
import { type Run, sameError, sameOutput } from "../../engine/run.js";
import { type AlignedStep, isMatch } from "../../engine/step-diffs.js";
import { failureText } from "../wording/failures.js";
import { argumentLabel } from "../wording/phrases.js";

/** Finds the step that is most to blame for `finding`, and explains it by what came before it. */
export function findCulprit(
  pairing: Pairing,
  rows: readonly AlignedStep[],
  finding: Finding | undefined,
): Report["culprit"] {
  if (finding?.code === "cost_spike" && rows.length) {
    const costliest = costliestStep(rows);
    if (costliest) return costliest;
  }
  const suspect = culpritRow(pairing, rows, finding);
  if (suspect === -1) return null;
  const at = firstWithSameChange(pairing, rows, suspect);
  const { a, b } = pairing;
  const { status, explanation, i, j } = differenceAt(pairing, rows, at);
  const changes = status === "input_divergence" ? inputChanges(a, i, b, j) : [];
  const sentences = [
    `${status === "missing_steps" ? `Baseline step ${i}` : `Step ${j}`} is the likely cause. ${explanation}`,
  ];
  const change = changes.find(({ path }) => formatPath(path) === finding?.argument) ?? changes[0];
  if (change) sentences.push(describeChange(b.steps[j]!.name, change));
  if (status === "error_divergence" && b.steps[j]!.status !== "success") {
    sentences.push(`With the same arguments it reports ${failureText(b, j)}, so look at the tool or what it reads.`);
  } else if (status !== "output_divergence" && status !== "error_divergence") {
    sentences.push(describeEarlierSteps(pairing, rows.slice(0, at), change));
  }
  return { idx_a: i, idx_b: j, explanation: sentences.join("\n") };
}

/**
 * Finds the first row in which the agent acted differently with the finding's tool. Failing that, it takes the first
 * different action of any kind, and then the first difference of any kind. It returns -1 if every row matches.
 */
function culpritRow({ a, b }: Pairing, rows: readonly AlignedStep[], finding: Finding | undefined): number {
  const isAction = (row: AlignedStep): boolean =>
    !isMatch(row) &&
    (row.candidate_step ?? row.baseline_step)!.step_type !== "llm_call" &&
    (row.diff_status !== "modified" ||
      a.call[row.idx_a!] !== b.call[row.idx_b!] ||
      !sameError(a, row.idx_a!, b, row.idx_b!));
  const tests = [
    (row: AlignedStep) => row.step_name === finding?.tool && isAction(row),
    isAction,
    (row: AlignedStep) => !isMatch(row),
  ];
  return tests.map((test) => rows.findIndex(test)).find((at) => at !== -1) ?? -1;
}

/** A wrong value is often passed on from call to call. The call that first had it is the one to blame. */
function firstWithSameChange({ a, b }: Pairing, rows: readonly AlignedStep[], at: number): number {
  const changesIn = ({ idx_a: i, idx_b: j }: AlignedStep): Change[] =>
    i === null || j === null || a.call[i] === b.call[j] ? [] : inputChanges(a, i, b, j);
  const [change] = changesIn(rows[at]!);
  const isSame = ({ before, after }: Change): boolean =>
    sameValue(before, change?.before) && sameValue(after, change?.after);
  return change ? rows.findIndex((row) => changesIn(row).some(isSame)) : at;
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

function describeEarlierSteps({ a, b }: Pairing, earlier: readonly AlignedStep[], changed: Change | undefined): string {
  const results = earlier
    .filter(
      ({ idx_a, idx_b, diff_status }) =>
        diff_status === "modified" && b.isTool(idx_b!) && !sameOutput(a, idx_a!, b, idx_b!),
    )
    .flatMap((row) => outputChanges(a, row.idx_a!, b, row.idx_b!).map((change) => ({ row, change })));
  const source = results.findLast(({ change }) => changed && sameValue(change.after, changed.after));
  const { row, change } = source ?? results.at(-1) ?? {};
  if (row && change) {
    const lead = source
      ? `The new value came from step ${row.idx_b}`
      : `Before it, step ${row.idx_b} returned something else`;
    return `${lead}:\n${describeChange(row.step_name, change)}`;
  }
  const dropped = earlier.findLast(({ diff_status, idx_a }) => diff_status === "removed" && a.isTool(idx_a!));
  if (dropped)
    return `Before it, the candidate leaves out ${showName(dropped.step_name)}, so it lacks what that returned.`;
  const [prompt] = changesBetween(promptsIn(a, earlier, "idx_a"), promptsIn(b, earlier, "idx_b"));
  if (prompt)
    return `Before it, the tools gave the same results but the ${prompt.path[0]} differs:\n${showChange(prompt.before, prompt.after, 36)}`;
  return "No tool result before it differs, so look at the prompt, the model or chance.";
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
