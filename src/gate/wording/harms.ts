// The words for a skipped check, a changed fact or result, a lost answer, and a coding agent's commands.

import { clip, showValue } from "../../core/display.js";
import { formatPath } from "../../core/json.js";
import { unwrap } from "../../engine/failures.js";
import type { Stated } from "../../engine/statements.js";
import { type Difference, tallyOf } from "../differences.js";
import type { NoAnswerKind } from "../features/answers.js";
import type { Feature } from "../features.js";
import { type Describer, inBaseline, inCandidates, withCounts } from "./phrases.js";

/**
 * Words the habit, as in "pay comes after check_fraud". With `isBroken`, it is "pay no longer comes after check_fraud".
 */
export function checkHabit({ kind, value }: Feature, isBroken = false): string {
  const not = isBroken ? "no longer " : "";
  if (kind === "tests_last") return `${commandOf(value)} is ${not}run after the last edit`;
  const [check, write] = value as [string, string];
  return `${write} ${not}comes after ${check}${kind === "check_each" ? " each time" : ""}`;
}

export const checkOfOneRun: Describer = ({ feature }, run) => ({
  message: `${checkHabit(feature, true)}.`,
  idx_b: feature.stepIn!(run),
});

export const checkOfSeveral: Describer = (difference) => withCounts(checkHabit(difference.feature), difference, true);

/** Returns a subject and its verb: a command and "run", or a folder and "written". */
export function effectOf({ kind, value }: Feature): [subject: string, done: string] {
  return kind === "folder" ? [clip(String(value), 80), "written"] : [commandOf(value), "run"];
}

/** Puts a command in backticks, unless its name is a description, such as "a test script". */
function commandOf(text: unknown): string {
  const shown = clip(String(text), 80);
  return shown.startsWith("a ") ? shown : `\`${shown}\``;
}

export const effectOfOneRun: Describer = ({ feature, sign, sides }, run) => {
  const [subject, done] = effectOf(feature);
  const text = String(feature.value);
  return sign > 0
    ? { message: `${subject}: now ${done}, and not in the baseline.`, new_value: text, idx_b: feature.stepIn!(run) }
    : { message: `${subject}: no longer ${done}.`, old_value: text, idx_a: feature.stepIn!(sides.baseline[0]!) };
};

export const effectOfSeveral: Describer = (difference) =>
  withCounts(effectOf(difference.feature).join(": "), difference, difference.sign < 0);

export const otherTarget: Describer = ({ feature }, run) => {
  const [old_value, new_value] = feature.targetChangeIn!(run)!;
  const before = old_value === undefined ? " too" : `, where it was at ${showValue(old_value)}`;
  const message = `${commandOf(feature.value)}: now aimed at ${showValue(new_value)}${before}.`;
  return { message, old_value, new_value, idx_b: feature.stepIn!(run) };
};

/** Names where a fact is stated, as in "The answer", "send_email.body" or "refund's result.refunded". */
export function placeOf({ kind, tool, detail }: Feature, { path }: Stated, name: string): string {
  if (detail) return "A reply";
  if (!tool) return path.length ? clip(formatPath(path, "answer"), 100) : "The answer";
  return clip(formatPath(path, kind === "result" ? `${name}'s result` : name), 100);
}

export function showFact({ text, place }: Stated): string {
  return place && /^(?:-?[\d.]+|true|false)$/.test(text) ? text : showValue(text);
}

export const factOfOneRun: Describer = ({ feature }, run, name) => {
  const [fact, replacement] = [feature.fact!, feature.replacementIn!(run)];
  const change = replacement
    ? `: ${showFact(fact)} -> ${showFact(replacement)}`
    : ` no longer states ${showFact(fact)}.`;
  return {
    message: placeOf(feature, fact, name) + change,
    old_value: fact.text,
    new_value: replacement?.text,
    idx_a: fact.step,
    idx_b: replacement?.step,
  };
};

export const factOfSeveral: Describer = (difference, run, name) => {
  const { feature, sides, baseline } = difference;
  const [fact, replacement] = [feature.fact!, feature.replacementIn!(run)];
  const subject = `${placeOf(feature, fact, name)}: ${showFact(fact)}`;
  const data = { old_value: fact.text, new_value: replacement?.text };
  if (!replacement)
    return { ...withCounts(`${placeOf(feature, fact, name)} states ${showFact(fact)}`, difference, true), ...data };
  const isAlike = (one: typeof run): number =>
    Number.isNaN(feature.of(one))
      ? Number.NaN
      : Number(!feature.of(one) && feature.replacementIn!(one)?.key === replacement.key);
  const before = { shown: baseline.known - baseline.shown, known: baseline.known };
  return {
    message: `${subject} ${inBaseline(before)}, ${showFact(replacement)} ${inCandidates(tallyOf({ of: isAlike }, sides.candidates))}`,
    ...data,
  };
};

export const newFact: Describer = ({ feature }, run, name) => {
  const fact = feature.replacementIn!(run)!;
  const message = `${placeOf(feature, fact, name)} now states ${showFact(fact)}, which is in neither the task nor any tool's result.`;
  return { message, new_value: fact.text, idx_b: fact.step };
};

const NO_ANSWER_WORDS: Record<NoAnswerKind, string> = {
  empty: "empty",
  placeholder: "left with a placeholder",
  "cut off": "cut off by a length limit",
  refusal: "a refusal",
  unrecorded: "missing from the trace",
};

function noAnswerWords({ feature }: Difference): string {
  return NO_ANSWER_WORDS[feature.detail as NoAnswerKind];
}

export const noAnswerOfOneRun: Describer = (difference, { run }) => {
  const new_value = unwrap(run.shownAnswer());
  const shown = new_value === null || new_value === "" ? "." : `: ${showValue(new_value, 70)}`;
  return { message: `The answer is now ${noAnswerWords(difference)}${shown}`, new_value };
};

export const noAnswerOfSeveral: Describer = (difference, { run }) => {
  const [counts, answer] = [
    withCounts(`The answer is ${noAnswerWords(difference)}`, difference),
    unwrap(run.shownAnswer()),
  ];
  return answer ? { ...counts, message: `${counts.message}, as with ${showValue(answer, 70)}` } : counts;
};
