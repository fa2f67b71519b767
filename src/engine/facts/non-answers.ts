import { isRefusal } from "./refusals.js";

/** A text longer than this is assumed to say more than a refusal or a placeholder does. */
const LONGEST = 600;

/** A program prints these in place of a value that it does not have. */
const PLACEHOLDERS = [
  /^(?:undefined|null|None|nil|NaN|<nil>|<no value>|\{\s*\}|\[\s*\]|""|''|\.{3}|…)$/,
  // JavaScript prints an object, or a promise that nobody awaited.
  /^(?:(?:\[object \w+\],?)+|Promise \{.*\})$/,
  // Python prints an object, a function, or a coroutine that nobody awaited.
  /^<(?:(?:coroutine|generator|async_generator|function|bound method) .*|[\w.]+ object at 0x[\da-fA-F]+)>$/,
  // A template was never filled: {answer}, {{ answer }} or ${answer}.
  /^\$?\{\{? ?[\w.]+ ?\}\}?$/,
  // LangChain and LangGraph give these answers for an agent that ran out of steps.
  /^(?:agent stopped due to (?:iteration limit or time limit|max iterations)|sorry, need more steps to process this request)\.?$/i,
];
/**
 * This matches a template variable that was left in or had no value. A text that quotes code may have one on purpose.
 */
const UNFILLED =
  /[$€£¥](?:NaN|undefined|null|None)\b|\b(?:NaN|undefined) (?:dollars|euros|USD|EUR)\b|\[object Object\]|\{\{ ?[\w.]{1,40} ?\}\}/;

/** Says why a text is not a real answer, or returns undefined if it is one. */
export function nonAnswerKindOf(text: string): "empty" | "placeholder" | "refusal" | undefined {
  const trimmed = text.trim();
  if (UNFILLED.test(trimmed) && !trimmed.includes("`")) return "placeholder";
  if (trimmed.length > LONGEST) return undefined;
  if (/^[\s\u200b-\u200d]*$/.test(trimmed)) return "empty";
  if (PLACEHOLDERS.some((placeholder) => placeholder.test(trimmed))) return "placeholder";
  return isRefusal(trimmed) ? "refusal" : undefined;
}
