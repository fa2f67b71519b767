// This module normalises arguments and results, however a format encoded them.

import { showName } from "../core/display.js";
import { UserError } from "../core/errors.js";
import { isObject, type Json, type JsonObject, parseJson } from "../core/json.js";
import { jsonProblem } from "../core/payload.js";
import { decodeIfStructured } from "../core/python-literal.js";
import { type Field, objectOf } from "./fields.js";

/** Parses a field that holds JSON text even when its value is a string or a number. Other text is returned as it is. */
export function fromJsonText(value: Field): Field {
  if (typeof value !== "string" || !/^[[{"\d-]|^(?:true|false|null)$/.test(value)) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}

/**
 * Returns a call's arguments as an object. Models do write broken JSON, and such text is kept whole under `arguments`,
 * so that a change in it still shows.
 */
export function argumentsOf(tool: string, raw: Field): JsonObject {
  if (raw === undefined || raw === null || (typeof raw === "string" && !raw.trim())) return {};
  const value = decodeIfStructured(raw);
  const problem = jsonProblem(value);
  if (problem) throw new UserError(`a call of ${showName(tool)} ${problem}.`);
  return isObject(value) ? value : { arguments: value };
}

/** Normalises a result. A list of text blocks becomes their text, and text that encodes an object or list is parsed. */
export function resultOf(tool: string, raw: Json): Json {
  const content = joinedText(raw);
  const value = decodeIfStructured(content);
  const problem = jsonProblem(value, 2);
  if (!problem) return value;
  if (typeof content === "string") return content;
  throw new UserError(`a result of ${showName(tool)} ${problem}.`);
}

function isTextBlock(part: Json): part is { text: string } {
  const { type, text } = objectOf(part);
  return typeof text === "string" && (type === "text" || type === "input_text" || type === "output_text");
}

function joinedText(content: Json): Json {
  if (!Array.isArray(content)) return isTextBlock(content) ? content.text : content;
  return content.length && content.every(isTextBlock) ? content.map((part) => part.text).join("") : content;
}

/** Returns the text of a message's content, which is a string or a list of parts. Reasoning is left out. */
export function contentText(content: Field): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  let words = "";
  for (const part of content) {
    const { type, text = part, refusal, thought } = objectOf(part);
    if (typeof (refusal ?? text) === "string" && type !== "reasoning" && !thought) words += refusal ?? text;
  }
  return words;
}

/** Unwraps `{ key: value }` if its only key is one of `keys`. Any other value is returned as it is. */
export function withoutWrapper(value: Field, ...keys: string[]): Field {
  if (!isObject(value)) return value;
  const key = keys.find((name) => name in value);
  return key !== undefined && Object.keys(value).length === 1 ? value[key] : value;
}
