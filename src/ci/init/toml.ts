// Writes single lines of TOML, so that they can stand between comments.

import { stringify } from "smol-toml";
import { isObject, type Json } from "../../core/json.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { printable } from "../../reporters/safe-text.js";

export function entry(key: string, value: Json): string {
  return `${stringify({ [key]: 0 })
    .trim()
    .slice(0, -1)}${inline(value)}`;
}

/** A file's name may hold a line break, which would end the comment. */
export function comment(text: string): string {
  return `# ${printable(text)}`;
}

/** Words that no shell would change are joined, since a line is easier to edit than a list. */
export function commandLineOf(words: string[]): CommandLine {
  return words.every((word) => /^(?:[\w./:=-]+|\{\{port\}\})$/.test(word)) ? words.join(" ") : words;
}

function inline(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isObject(value)) return stringify({ value }).trim().replace("value = ", "");
  const entries = Object.entries(value).map(([key, item]) => entry(key, item));
  return `{ ${entries.join(", ")} }`;
}
