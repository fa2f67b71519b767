// This module tells whether a length limit cut a reply off, however the provider or tracer says so.
import { decodeIfStructured } from "../core/python-literal.js";
import { type Field, objectOf } from "./fields.js";

/** Python writes Gemini's reason with the name of its enumeration in front. */
const LENGTH_LIMIT = /^(?:FinishReason\.)?(?:(?:model_)?length|max_(?:output_)?tokens|model_context_window_exceeded)$/i;

/**
 * `reason` may be a word, a span's list with a reason for each choice, or the Vercel AI SDK's object, which has its own
 * word under `unified`.
 */
export function isLengthLimit(reason: Field): boolean {
  if (!reason) return false;
  const value = decodeIfStructured(reason);
  const word = Array.isArray(value) ? value[0] : (objectOf(value).unified ?? value);
  return typeof word === "string" && LENGTH_LIMIT.test(word);
}

/** `holder` is the response, choice, message or metadata that says why the reply ended. */
export function endsAtLimit(holder: Field): boolean {
  const { finish_reason, finishReason, stop_reason, stopReason, done_reason, incomplete_details } = objectOf(holder);
  return isLengthLimit(
    finish_reason ?? finishReason ?? stop_reason ?? stopReason ?? done_reason ?? objectOf(incomplete_details).reason,
  );
}
