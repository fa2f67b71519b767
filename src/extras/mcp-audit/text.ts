// Collects, normalises and quotes the text that comes from a server.

import { showValue } from "../../core/display.js";
import { isObject, type Json, type JsonPath } from "../../core/json.js";
import { toSnakeCase } from "../../core/redaction/secret-names.js";
import { maskShapes } from "../../core/redaction/secret-shapes.js";

/** A model reads these characters, but a person does not see them. */
export const INVISIBLE = /(?![\t\n\r])[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu;

const QUOTE_WIDTH = 100;
/** Each of these Cyrillic and Greek letters looks like the letter at the same position in `LATIN`. */
const LOOK_ALIKES =
  "\u0430\u0441\u0435\u04bb\u0456\u0458\u043e\u0440\u0455\u0445\u0443\u0501\u03b1\u03b9\u03bd\u03bf\u03c1";
const LATIN = "acehijopsxydaivop";

export interface TextAtPath {
  text: string;
  path: JsonPath;
  isKey?: boolean;
}

/** Returns every string in `value`, keys included. */
export function textsIn(value: Json, path: JsonPath = []): TextAtPath[] {
  if (typeof value === "string") return [{ text: value, path }];
  if (Array.isArray(value)) return value.flatMap((item, i) => textsIn(item, [...path, i]));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    { text: key, path: [...path, key], isKey: true },
    ...textsIn(item, [...path, key]),
  ]);
}

/**
 * Removes accents, invisible characters and look-alike letters. They keep a pattern from matching words that a model
 * still understands.
 */
export function normaliseText(text: string): string {
  return text
    .normalize("NFKD")
    .replace(INVISIBLE, "")
    .replace(/\p{M}/gu, "")
    .replace(/[\u0370-\u052f]/g, (letter) => LATIN[LOOK_ALIKES.indexOf(letter.toLowerCase())] ?? letter)
    .replaceAll("\u2019", "'")
    .replace(/\s+/g, " ");
}

/** Turns `readFile`, `read-file` and `READ_FILE` alike into "read file". */
export function splitName(name: string): string {
  return toSnakeCase(normaliseText(name)).replaceAll("_", " ").trim();
}

/** Uses JSON's escapes, so it is safe to apply to JSON text too. */
export function escapeInvisible(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(INVISIBLE, (character) => character.split("").map(escaped).join(""));
}

/** Secrets are masked before the text is cut short, since half a secret would not be recognised. */
export function quote(text: string): string {
  return showValue(maskShapes(text).trim(), QUOTE_WIDTH);
}
