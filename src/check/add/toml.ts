// Writes values as TOML on one line. smol-toml's writer has no inline tables and no comments.

import { forEachLeaf, isObject, type Json } from "../../core/json.js";

/** These would end a line, move a terminal's cursor, or turn the text's direction for a reviewer. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069\ufeff]/gu;

export function tomlKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : tomlString(key);
}

/** `value` must be one that `fitsToml`. */
export function tomlValue(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (!isObject(value)) return typeof value === "string" ? tomlString(value) : String(value);
  const entries = Object.entries(value).map(([key, item]) => `${tomlKey(key)} = ${tomlValue(item)}`);
  return entries.length ? `{ ${entries.join(", ")} }` : "{}";
}

/** TOML has no null, and its reader refuses an integer that a double cannot hold. */
export function fitsToml(value: Json): boolean {
  let fits = true;
  forEachLeaf(value, (leaf) => {
    fits &&= typeof leaf === "number" ? Math.abs(leaf) <= Number.MAX_SAFE_INTEGER : typeof leaf !== "object";
  });
  return fits;
}

export function tomlComment(text: string): string {
  return `# ${escaped(text)}`;
}

function tomlString(given: string): string {
  const text = given.replace(/\p{Cs}/gu, "\ufffd");
  // A pattern is easier to read in single quotes, where a backslash stands for itself.
  if (/["\\]/.test(text) && !text.includes("'") && escaped(text) === text) return `'${text}'`;
  return escaped(JSON.stringify(text));
}

function escaped(text: string): string {
  return text.replace(UNPRINTABLE, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
