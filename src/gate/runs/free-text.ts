// Models reword free text on every run, so all free text in an argument counts as one value. The facts that the text
// states are compared separately, as features of their own.

import type { Access } from "../../engine/access.js";
import { nonAnswerKindOf } from "../../engine/facts/non-answers.js";
import { isFreeTextKey, isProse, lastWordOf } from "../../engine/facts/prose.js";
import type { Argument } from "./argument.js";

/** This value stands for any free text. Canonical text holds no CR, so no real value equals it. */
export const FREE_TEXT = "\rfree text";

/** The values of these arguments are meant to differ in every call. */
const ONE_TIME_KEY = /idempoten|^nonce$|^(?:correlation|trace)[_-]?id$/i;
/** Words that start with the same few letters are taken for forms of one word, as "refund" and "refunds" are. */
const STEM_LENGTH = 4;
/**
 * After this many free texts in a row in a read's argument, further strings with a space in them are skipped. That
 * keeps long runs quick.
 */
const SURELY_FREE_TEXT = 8;

/** These arguments say which records a write acts on. */
const SELECTOR_KEY = /^(?:q|query|queries|search|keywords?|filter)$/;
const REMOVAL = /^(?:delete|del|remove|rm|cancel|close|archive|drop|purge|erase|destroy|revoke|complete)$/;

export function isFreeText(key: string, value: unknown, { isWrite, word }: Access): boolean {
  if (typeof value !== "string") return false;
  if (ONE_TIME_KEY.test(key)) return true;
  if (!isProse(key, value)) return false;
  if (!isWrite) return true;
  // In a write, words may say what is deleted or ordered. Other words then mean another action, so they are not free
  // text.
  if (SELECTOR_KEY.test(lastWordOf(key)) || (REMOVAL.test(word ?? "") && /title|subject|task|topic/i.test(key)))
    return false;
  return (isFreeTextKey(key) || /[.!?。！？](?:\s|$)/.test(value)) && !nonAnswerKindOf(value);
}

/**
 * Returns the argument with its free text replaced by `FREE_TEXT`. `known` is the same argument in the baseline's runs.
 * It shows when a single word is only a rewording: "refunds" where the baseline has "refund policy", or the reverse.
 */
export function withFreeTextMerged(argument: Argument, access: Access, known: readonly Argument[]): Argument {
  const key = String(argument.path.findLast((part) => typeof part === "string"));
  const wasFreeText = known.some(({ wording }) => wording);
  let knownStems: Map<string, unknown> | undefined;
  const knownValueFor = (text: string): unknown => {
    knownStems ??= stemsOf(known, wasFreeText);
    return stemsIn(text)
      .map((stem) => knownStems!.get(stem))
      .find(Boolean);
  };
  const values = new Map<unknown, number>();
  let [hasFreeText, textsInARow] = [false, 0];
  for (const [value, step] of argument.values) {
    if (textsInARow >= SURELY_FREE_TEXT && typeof value === "string" && value.includes(" ")) continue;
    const isText = isFreeText(key, value, access);
    textsInARow = isText && !access.isWrite ? textsInARow + 1 : 0;
    let meaning = value;
    if (isText) meaning = (!wasFreeText && known.length && knownValueFor(value as string)) || FREE_TEXT;
    else if (wasFreeText && isWord(value) && !known.some((one) => one.values.has(value)))
      meaning = knownValueFor(value) ?? value;
    hasFreeText ||= meaning !== value;
    if (!values.has(meaning)) values.set(meaning, step);
  }
  return hasFreeText ? { ...argument, values, wording: argument } : argument;
}

/**
 * Maps each word stem in the baseline's values to the value that it stands for. With `inFreeText`, the stems come from
 * free text and stand for `FREE_TEXT`. Otherwise each comes from a one-word value and stands for that word.
 */
function stemsOf(known: readonly Argument[], inFreeText: boolean): Map<string, unknown> {
  const stems = new Map<string, unknown>();
  for (const { values, wording } of known)
    for (const value of (inFreeText ? wording?.values : values)?.keys() ?? [])
      if (typeof value === "string" && (inFreeText ? !values.has(value) : isWord(value)))
        for (const stem of stemsIn(value)) stems.set(stem, inFreeText ? FREE_TEXT : value);
  return stems;
}

function isWord(value: unknown): value is string {
  return typeof value === "string" && /^[^\s\d_./@:-]+$/.test(value);
}

function stemsIn(text: string): string[] {
  return text
    .toLowerCase()
    .split(/[\s"'(),.:;!?]+/)
    .flatMap((word) => word.slice(0, STEM_LENGTH) || []);
}
