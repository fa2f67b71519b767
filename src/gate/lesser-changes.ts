// Changes between two aligned runs that no count or argument shows. Each only ever warns.

import { UNPAIRED } from "../engine/align/align.js";
import { answerChanges, inputChanges, outputChanges } from "../engine/changes.js";
import { hasFailed, unwrap } from "../engine/failures.js";
import { divergence } from "../engine/metrics.js";
import type { Pairing } from "../engine/pairing.js";
import { NO_PARENT, sameOutput, sameWork } from "../engine/run.js";
import type { CallPair } from "../engine/tool-calls.js";
import { isObject, type Json } from "../model/json.js";
import { showChange, showName } from "../model/wording.js";
import { argumentLabel, failureText } from "./call-findings.js";
import type { Observation } from "./judgement.js";

/** The first aligned pair that passes `test`. */
function findPair({ aToB }: Pairing, test: (i: number, j: number) => boolean): CallPair | undefined {
  const i = aToB.findIndex((j, step) => j !== UNPAIRED && test(step, j));
  return i === -1 ? undefined : [i, aToB[i]!];
}

export function pathDrift(pairing: Pairing, calls: readonly CallPair[]): Observation[] {
  const actual = divergence(pairing);
  const message = actual ? `The route differs (TDI ${Number(actual.toPrecision(2))}).` : hiddenDrift(pairing, calls);
  return message ? [{ code: "path_drift", message, actual }] : [];
}

/** Calls of one tool align whatever their arguments, so TDI is blind to their order, and to a router's other choice. */
export function hiddenDrift(pairing: Pairing, calls: readonly CallPair[]): string | undefined {
  const { a, b, aToB, moved } = pairing;
  const hasCompany = (i: number): boolean =>
    a.issuer(i) !== NO_PARENT && [i - 1, i + 1].some((k) => a.steps[k] && a.issuer(k) === a.issuer(i));
  const reordered = calls.find(
    ([i, j]) => a.call[i] === b.call[j] && (aToB[i] !== j || (moved.has(i) && !sameWork(a, i, b, j) && !hasCompany(i))),
  );
  if (reordered)
    return `The calls of ${showName(a.steps[reordered[0]]!.name)} come in another order, which may matter to their results.`;

  const [i, j] = findPair(pairing, (k, l) => a.call[k] !== b.call[l] && a.steps[k]!.step_type === "routing") ?? [];
  if (i === undefined || j === undefined) return undefined;
  const { path, before, after } = inputChanges(a, i, b, j)[0]!;
  return `The routing differs: ${argumentLabel(a.steps[i]!.name, path)}: ${showChange(before, after, 28)}`;
}

/** The first step that succeeded and now fails or has no result, among those whose name is not in `reported`. */
export function lostResult(pairing: Pairing, reported: ReadonlySet<string | undefined>): Observation[] {
  const { a, b } = pairing;
  const isLost = (i: number, j: number): boolean => {
    const [before, after] = [a.steps[i]!, b.steps[j]!];
    const isSilent = after.output_payload === null && before.output_payload !== null && b.isTool(j);
    return (hasFailed(after) || isSilent) && !hasFailed(before) && !reported.has(after.name);
  };
  const [i, j] = findPair(pairing, isLost) ?? [];
  if (i === undefined || j === undefined) return [];
  const step = b.steps[j]!;
  const how = hasFailed(step) ? `fails where it succeeded: ${failureText(b, j)}` : "has no result where it had one.";
  return [{ code: "new_error", message: `${showName(step.name)} now ${how}`, tool: step.name, idx_a: i, idx_b: j }];
}

/** The final answer or, if that is the same, the first other reply to the user that differs. */
export function changedAnswer(pairing: Pairing): Observation[] {
  const { a, b } = pairing;
  const [change] = answerChanges(a, b);
  if (change) {
    const bare = (value: Json | undefined): Json | undefined =>
      !change.path.length && isObject(value) ? unwrap(value) : value;
    const message = `The answer differs: ${showChange(bare(change.before), bare(change.after), 34)}`;
    return [{ code: "changed_answer", message, old_value: a.shownAnswer(), new_value: b.shownAnswer() }];
  }
  const isReply = (j: number): boolean =>
    b.steps[j]!.step_type === "llm_call" && b.steps[j + 1]?.step_type !== "tool_call";
  const [i, j] = findPair(pairing, (k, l) => isReply(l) && !hasFailed(b.steps[l]!) && !sameOutput(a, k, b, l)) ?? [];
  if (i === undefined || j === undefined) return [];
  const { before, after } = outputChanges(a, i, b, j)[0]!;
  const message = `The reply at step ${j} differs: ${showChange(before, after, 34)}`;
  return [{ code: "changed_answer", message, old_value: before, new_value: after, idx_a: i, idx_b: j }];
}
