// Words a change in the commands that a coding agent runs, or in the folders that it writes.

import { clip, showChangeParts } from "../../core/display.js";
import type { Feature } from "../features/feature.js";
import { type Describer, withCounts } from "./phrases.js";

/** Returns a subject and its verb: a command and "run", or a folder and "written". */
export function effectWordsOf({ kind, value }: Feature): [subject: string, done: string] {
  return kind === "folder" ? [clip(String(value), 80), "written"] : [showCommand(value), "run"];
}

/** Puts a command in backticks, unless its name is a description, such as "a test script". */
export function showCommand(text: unknown): string {
  const shown = clip(String(text), 80);
  return shown.startsWith("a ") ? shown : `\`${shown}\``;
}

export const describeEffectAgainstOne: Describer = ({ feature, sign, sides }, run) => {
  const [subject, done] = effectWordsOf(feature);
  const text = String(feature.value);
  return sign > 0
    ? { message: `${subject}: now ${done}, and not in the baseline.`, new_value: text, idx_b: feature.stepIn!(run) }
    : { message: `${subject}: no longer ${done}.`, old_value: text, idx_a: feature.stepIn!(sides.baseline[0]!) };
};

export const describeEffectAgainstSeveral: Describer = (difference) =>
  withCounts(effectWordsOf(difference.feature).join(": "), difference, difference.sign < 0);

export const describeTarget: Describer = ({ feature }, run) => {
  const [old_value, new_value] = feature.targetChangeIn!(run)!;
  const [was, now] = showChangeParts(old_value, new_value);
  const before = old_value === undefined ? " too" : `, where it was at ${was}`;
  const message = `${showCommand(feature.value)}: now aimed at ${now}${before}.`;
  return { message, old_value, new_value, idx_b: feature.stepIn!(run) };
};
