// Finds the step at which the leading finding shows. The first difference between two runs is often only wording, an
// optional read or a session id.

import { formatPath } from "../../core/json.js";
import { ruleOf } from "../../core/rules.js";
import type { Finding, FirstDivergence } from "../../core/schemas/report.js";
import { type Change, inputChanges, toPatch } from "../../engine/changes.js";
import { hasFailed } from "../../engine/failures.js";
import {
  answerDivergence,
  differenceAt,
  divergenceAt,
  outcomeDifference,
  type StepDifference,
} from "../../engine/first-divergence.js";
import type { Pairing } from "../../engine/pairing.js";
import { type AlignedStep, isMatch } from "../../engine/step-diffs.js";
import type { UsualVariation } from "./usual-variation.js";

/** The two runs that a report shows. */
export interface ShownRuns {
  pairing: Pairing;
  rows: readonly AlignedStep[];
  usual: UsualVariation;
}

/** A finding on the clock, on the baseline's age or on what was not recorded has no step. */
function hasNoStep({ code }: Finding): boolean {
  return code === "latency_spike" || code === "stale_baseline" || ruleOf(code).nature === "gap";
}

/**
 * Gives the row of the finding's own step. If it has none, as when the task fails, it gives the first row in which the
 * agent or a tool does what no baseline run does. It returns -1 if there is no such row.
 */
export function rowOf(finding: Finding | undefined, shown: ShownRuns): number {
  const { rows, usual } = shown;
  if (finding && hasNoStep(finding)) return -1;
  const tests = [
    ...(finding ? testsFor(finding, shown) : []),
    (row: AlignedStep) => usual.isNewAction(row),
    (row: AlignedStep) => usual.newResults(row).length > 0,
  ];
  for (const test of tests) {
    const at = rows.findIndex((row) => !isMatch(row) && test(row));
    if (at !== -1) return at;
  }
  return -1;
}

/** Gives the tests of whether a row shows the finding, with the surest first. */
function testsFor(finding: Finding, shown: ShownRuns): ((row: AlignedStep) => boolean)[] {
  const { code, tool, idx_b } = finding;
  if (code === "not_exact") return [() => true];
  const isItsStep = (row: AlignedStep): boolean => row.idx_b === idx_b;
  const isItsTool = (row: AlignedStep): boolean => row.step_name === tool;
  const showsIt = (row: AlignedStep): boolean => {
    if (finding.argument !== undefined) return changeOf(finding, row, shown.pairing) !== undefined;
    if (code === "new_error") return row.candidate_step !== null && hasFailed(row.candidate_step);
    if (code === "changed_result") return shown.usual.newResults(row).length > 0;
    return code === "changed_fact" ? row.diff_status === "modified" : row.diff_status !== "modified";
  };
  // A loop's step is its first call, and a skipped check's is the write. The difference is in a step that is added or gone.
  if (code === "skipped_check") return [(row) => row.idx_b === null && shown.usual.isNewAction(row)];
  if (code === "loops") return [(row) => row.idx_a === null && row.idx_b! >= (idx_b ?? 0)];
  if (tool === undefined) return [isItsStep];
  return [
    (row) => isItsStep(row) && showsIt(row),
    (row) => isItsTool(row) && showsIt(row),
    (row) => isItsTool(row) && shown.usual.isNewAction(row),
    isItsStep,
  ];
}

function changeOf({ argument }: Finding, { idx_a: i, idx_b: j }: AlignedStep, { a, b }: Pairing): Change | undefined {
  if (argument === undefined || i === null || j === null || a.call[i] === b.call[j]) return undefined;
  // A change of a whole list or object has a shorter path than the finding's argument in it.
  const isWithin = (path: string): boolean =>
    argument.startsWith(path) && /^(?:[.[]|$)/.test(argument.slice(path.length));
  return inputChanges(a, i, b, j).find(({ path }) => isWithin(formatPath(path)));
}

/** Lists the arguments that are worth showing in a row, with the finding's own first. */
export function argumentsToShow(finding: Finding | undefined, row: AlignedStep, shown: ShownRuns): Change[] {
  const own = finding && changeOf(finding, row, shown.pairing);
  const others = shown.usual.newArguments(row).filter(({ path }) => !own || formatPath(path) !== formatPath(own.path));
  return own ? [own, ...others] : others;
}

export function leadingDivergence(
  finding: Finding | undefined,
  shown: ShownRuns,
  window: number,
): FirstDivergence | null {
  if (!finding || hasNoStep(finding)) return null;
  const { pairing, rows } = shown;
  const at = rowOf(finding, shown);
  if (at === -1) {
    const isAboutAnswer = ["changed_fact", "lost_answer", "changed_answer", "pass_rate", "not_exact"].includes(
      finding.code,
    );
    const answer = isAboutAnswer ? answerDivergence(pairing, rows) : undefined;
    return answer?.output_diff.length ? answer : null;
  }
  const inputs = argumentsToShow(finding, rows[at]!, shown);
  const found = divergenceAt(pairing, rows, at, window, leadingDifference(finding, shown, at, inputs[0]));
  const showsInputs = inputs.length > 0 || found.status !== "input_divergence";
  return showsInputs && found.status !== "op_divergence" ? { ...found, input_diff: inputs.map(toPatch) } : found;
}

/** Describes row `at`, without the usual variation in it or beside it. `change` is its first argument worth showing. */
export function leadingDifference(
  finding: Finding | undefined,
  { pairing, rows, usual }: ShownRuns,
  at: number,
  change: Change | undefined,
): StepDifference {
  const row = rows[at]!;
  const found = differenceAt(pairing, rows, at, (other) => other === row || usual.isNewAction(other));
  // Where no argument is new, what is new is in the step's outcome. A changed fact is in free text, which is never new.
  const isInOutcome =
    found.status === "input_divergence" &&
    !change &&
    finding?.code !== "changed_fact" &&
    (usual.isNewAction(row) || usual.newResults(row).length > 0);
  return isInOutcome ? outcomeDifference(pairing.a, found.i, pairing.b, found.j) : found;
}
