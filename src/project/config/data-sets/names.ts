// Names a row. The name is also that of its baseline, so it must not change when rows are added or sorted.

import { sha256 } from "../../../core/digest.js";
import { UserError } from "../../../core/errors.js";
import { forEachLeaf, type Json, sortedJson } from "../../../core/json.js";
import { describeFound } from "../../../core/validate.js";
import { fileStemFor } from "../../store/folders.js";
import type { ColumnCell } from "./row.js";
import { isFilled } from "./sheet.js";
import { bare } from "./templates.js";

/** A file's name has at most 255 bytes, and Windows allows 260 for a whole path. */
const MAX_NAME_BYTES = 80;
const MAX_WORD_BYTES = 32;
const DIGEST_LENGTH = 8;
/** A token with a digit or an inner mark may be an address, a number or a key, and a name is shown everywhere. */
const PLAIN_WORD = /^\p{P}*([\p{L}\p{M}]{1,15})(?:['\u2019]\p{L}{1,2})?\p{P}*$/u;

export function givenName(cell: Json): string {
  if (typeof cell === "object" && !(cell && "digits" in cell))
    throw new UserError(`the name is ${describeFound(cell)}. It must be text.`);
  const name = String(cell)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/(?!\p{Join_Control})[\p{Cf}\p{Cs}]/gu, "")
    .trim()
    .normalize();
  const fits = (text: string): boolean => Buffer.byteLength(fileStemFor(text)) <= MAX_NAME_BYTES;
  if (fits(name)) return name;
  const [letters, end] = [[...name].slice(0, MAX_NAME_BYTES), `-${sha256(name).slice(0, DIGEST_LENGTH)}`];
  while (!fits(letters.join("") + end)) letters.pop();
  return letters.join("").trimEnd() + end;
}

/**
 * Gives the first words of the row's task and a digest of all of it, or nothing if it has no task. The row's own cells
 * are used, so that an edit of a template renames no row.
 */
export function derivedName(cells: readonly ColumnCell[], showsWords: boolean): string | undefined {
  const parts = cells.flatMap(([{ header, path, isTask }, value]) =>
    isTask && isFilled(value) ? [[bare(path?.join(".") ?? header), value] as const] : [],
  );
  if (!parts.length) return undefined;
  // A space of a special kind cannot be seen, so mending one must not rename the row.
  const task = sortedJson(Object.fromEntries(parts)).replace(/\p{Zs}/gu, " ");
  const texts: string[] = [];
  for (const [key, value] of parts.sort(([a], [b]) => (a < b ? -1 : 1)))
    if (showsWords && !key.startsWith("env"))
      forEachLeaf(JSON.parse(sortedJson(value)), (leaf) => typeof leaf === "string" && texts.push(leaf));
  return [...firstWords(texts.join(" ")), sha256(task.normalize()).slice(0, DIGEST_LENGTH)].join("-");
}

function firstWords(text: string): string[] {
  const words: string[] = [];
  for (const token of text.normalize().toLowerCase().split(/\s+/, 20)) {
    const word = PLAIN_WORD.exec(token)?.[1];
    if (word && Buffer.byteLength([...words, word].join("-")) > MAX_WORD_BYTES) break;
    if (word) words.push(word);
  }
  return words;
}
