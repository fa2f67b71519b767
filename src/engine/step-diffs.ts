import { sameValue } from "../core/canonical.js";
import { type JsonObject, valueAt } from "../core/json.js";
import type { KeyChanges, StepDiff } from "../core/schemas/report.js";
import { UNPAIRED } from "./align/align.js";
import type { Pairing } from "./pairing.js";
import { sameOutput, sameWork } from "./run.js";

export type AlignedStep = Omit<StepDiff, "argument_diff" | "output_diff">;

/** Lists every step of both runs once, in order. A moved step is listed where the candidate has it. */
export function alignedSteps(pairing: Pairing): AlignedStep[] {
  const { aToB, bToA, moved } = pairing;
  const rows: AlignedStep[] = [];
  const inPlace = (i: number): boolean => aToB[i] !== UNPAIRED && !moved.has(i);
  let i = 0;
  const listRemoved = (): void => {
    for (; i < aToB.length && !inPlace(i); i++) if (aToB[i] === UNPAIRED) rows.push(row(pairing, i, UNPAIRED));
  };
  for (let j = 0; j < bToA.length; j++) {
    listRemoved();
    rows.push(row(pairing, bToA[j]!, j));
    if (bToA[j] === i) i++;
  }
  listRemoved();
  return rows;
}

function row({ a, b, moved }: Pairing, i: number, j: number): AlignedStep {
  const before = i === UNPAIRED ? null : a.steps[i]!;
  const after = j === UNPAIRED ? null : b.steps[j]!;
  let status: AlignedStep["diff_status"] = before ? "removed" : "added";
  if (before && after) {
    if (!sameWork(a, i, b, j)) status = "modified";
    else status = moved.has(i) ? "matched_commutative" : "matched";
  }
  return {
    step_name: (after ?? before)!.name,
    diff_status: status,
    idx_a: before && i,
    idx_b: after && j,
    baseline_step: before,
    candidate_step: after,
  };
}

export function withKeyChanges({ a, b }: Pairing, step: AlignedStep): StepDiff {
  const diff: StepDiff = { ...step, argument_diff: null, output_diff: null };
  if (step.diff_status !== "modified") return diff;
  const [i, j] = [step.idx_a!, step.idx_b!];
  if (a.call[i] !== b.call[j])
    diff.argument_diff = keyChanges(a.inputs[i]!, b.inputs[j]!, a.shownInput(i), b.shownInput(j));
  if (!sameOutput(a, i, b, j))
    diff.output_diff = keyChanges(a.output(i), b.output(j), a.shownOutput(i), b.shownOutput(j));
  return diff;
}

type Payload = JsonObject | null;

function keyChanges(a: Payload, b: Payload, shownA: Payload, shownB: Payload): KeyChanges {
  const changed = Object.keys({ ...a, ...b }).filter((key) => !sameValue(valueAt(a, [key]), valueAt(b, [key])));
  return Object.fromEntries(
    changed.sort().map((key) => {
      const [before, after] = [valueAt(shownA, [key]), valueAt(shownB, [key])];
      const status = before === undefined ? "added" : after === undefined ? "removed" : "changed";
      return [key, { status, old_value: before ?? null, new_value: after ?? null }];
    }),
  );
}

export function isMatch({ diff_status }: AlignedStep): boolean {
  return diff_status === "matched" || diff_status === "matched_commutative";
}
