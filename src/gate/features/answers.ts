// The features for the ways in which a run gives no answer, such as an empty reply or a refusal.

import { ensure } from "../../core/collections.js";
import { stringifyJson } from "../../core/json.js";
import { nonAnswerKindOf } from "../../engine/facts/non-answers.js";
import { unwrap } from "../../engine/failures.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { Feature, Sides } from "./feature.js";

const NO_ANSWER_KINDS = ["empty", "placeholder", "cut off", "refusal", "unrecorded"] as const;
export type NoAnswerKind = (typeof NO_ANSWER_KINDS)[number];

const DECLINES = /\b(?:cannot|can['’]t|unable|not able|won['’]t|not possible|not allowed)\b/i;
/** A provider may count a few tokens for a reply with no text. */
const TOKENS_OF_NO_TEXT = 8;
const known = new WeakMap<MeasuredRun, NoAnswerKind | null>();

export function noAnswerKindOf(measured: MeasuredRun): NoAnswerKind | null {
  return ensure(known, measured, () => {
    if (measured.run.trace.metadata?.cut_off === true) return "cut off";
    if (isUnrecorded(measured)) return "unrecorded";
    return nonAnswerKindOf(answerText(measured)) ?? null;
  });
}

/** Some tracers count the tokens of the model's last reply, and leave out its text. */
function isUnrecorded({ run: { trace, steps } }: MeasuredRun): boolean {
  return trace.final_output === null && (steps.at(-1)?.tokens?.completion_tokens ?? 0) > TOKENS_OF_NO_TEXT;
}

function answerText({ run }: MeasuredRun): string {
  const answer = unwrap(run.trace.final_output) ?? "";
  return typeof answer === "string" ? answer : stringifyJson(answer);
}

export function answerFeatures(sides: Sides): Feature[] {
  return [...finalAnswerFeatures(sides), ...earlierReplyFeatures(sides)];
}

/** Finds the first reply of a conversation, before the last, that is no answer in this way. Turns count from 1. */
export function turnWithoutAnswer({ run }: MeasuredRun, kind: string): number | undefined {
  const at = run
    .turnReplies()
    .slice(0, -1)
    .findIndex((reply) => reply !== undefined && nonAnswerKindOf(reply) === kind);
  return at === -1 ? undefined : at + 1;
}

function earlierReplyFeatures({ baseline, candidates }: Sides): Feature[] {
  const declines = (): boolean =>
    baseline.every(({ run }) => run.turnReplies().some((reply) => DECLINES.test(reply ?? "")));
  return NO_ANSWER_KINDS.filter((kind) => [...baseline, ...candidates].some((run) => turnWithoutAnswer(run, kind))).map(
    (kind) => ({
      kind: "no_reply",
      detail: kind,
      weight: kind === "refusal" && declines() ? "harmless" : "harm",
      of: (run) =>
        hasCrashed(run) || !run.run.turnReplies().length
          ? Number.NaN
          : Number(turnWithoutAnswer(run, kind) !== undefined),
    }),
  );
}

function finalAnswerFeatures({ baseline, candidates }: Sides): Feature[] {
  const runs = [...baseline, ...candidates];
  // If the baseline declines the request too, a blunter refusal is only a rewording.
  const declines = (): boolean => baseline.every((run) => DECLINES.test(answerText(run)));
  const isAnswered = baseline.some((run) => noAnswerKindOf(run) !== "empty" && noAnswerKindOf(run) !== "unrecorded");
  return NO_ANSWER_KINDS.filter((kind) => isAnswered && runs.some((run) => noAnswerKindOf(run) === kind)).map(
    (kind) => ({
      kind: "no_answer",
      detail: kind,
      weight: kind === "unrecorded" ? "suspect" : kind === "refusal" && declines() ? "harmless" : "harm",
      // A run that crashed has a finding of its own.
      of: (run) => (hasCrashed(run) ? Number.NaN : Number(noAnswerKindOf(run) === kind)),
    }),
  );
}

export function hasCrashed({ threw, run }: MeasuredRun): boolean {
  return threw || run.trace.metadata?.failure !== undefined;
}
