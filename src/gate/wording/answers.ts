// Words an answer that is missing or changed, and a changed reply.

import { showChange, showValue } from "../../core/display.js";
import { isObject, type Json } from "../../core/json.js";
import { answerChanges, outputChanges } from "../../engine/changes.js";
import { unwrap } from "../../engine/failures.js";
import { type NoAnswerKind, turnWithoutAnswer } from "../features/answers.js";
import { firstChangedTurn } from "../features/run.js";
import type { Difference } from "../findings/differences.js";
import { type Describer, withCounts } from "./phrases.js";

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

export const describeNoAnswerAgainstOne: Describer = (difference, { run }) => {
  const new_value = unwrap(run.shownAnswer());
  const shown = new_value === null || new_value === "" ? "." : `: ${showValue(new_value, 70)}`;
  return { message: `The answer is now ${noAnswerWords(difference)}${shown}`, new_value };
};

export const describeNoAnswerAgainstSeveral: Describer = (difference, { run }) => {
  const [counts, text] = [
    withCounts(`The answer is ${noAnswerWords(difference)}`, difference),
    unwrap(run.shownAnswer()),
  ];
  return text ? { ...counts, message: `${counts.message}, as with ${showValue(text, 70)}` } : counts;
};

export const describeNoReply: Describer = (difference, run) => {
  const turn = turnWithoutAnswer(run, difference.feature.detail!)!;
  const new_value = run.run.turnReplies()[turn - 1];
  const shown = new_value ? `, as with ${showValue(new_value, 70)}` : "";
  const counts = withCounts(`A reply is ${noAnswerWords(difference)}`, difference);
  const isPair = difference.sides.baseline.length === 1;
  return {
    ...counts,
    hasCounts: !isPair,
    message: isPair ? `The reply in turn ${turn} is now ${noAnswerWords(difference)}${shown}.` : counts.message + shown,
    new_value,
  };
};

export const describeTurnReply: Describer = (_, run) => {
  const at = firstChangedTurn(run)!;
  const [old_value, new_value] = [run.first!.a, run.first!.b].map((side) => side.turnReplies()[at]);
  return {
    message: `The reply in turn ${at + 1} differs: ${showChange(old_value, new_value, 34)}`,
    old_value,
    new_value,
  };
};

export const describeAnswer: Describer = (_, { first }) => {
  const { a, b } = first!;
  const { path, before, after } = answerChanges(a, b)[0]!;
  const bare = (value: Json | undefined): Json | undefined => (!path.length && isObject(value) ? unwrap(value) : value);
  return {
    message: `The answer differs: ${showChange(bare(before), bare(after), 34)}`,
    old_value: a.shownAnswer(),
    new_value: b.shownAnswer(),
  };
};

export const describeReply: Describer = (_, { first, reply: [idx_a, idx_b] = [0, 0] }) => {
  const { before, after } = outputChanges(first!.a, idx_a, first!.b, idx_b)[0]!;
  return {
    message: `The reply at step ${idx_b} differs: ${showChange(before, after, 34)}`,
    old_value: before,
    new_value: after,
    idx_a,
    idx_b,
  };
};
