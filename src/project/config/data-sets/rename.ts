// Renames a row in its data file, and leaves every other byte as it is.

import { undefinedIfUserError } from "../../../core/errors.js";
import { stringifyJson } from "../../../core/json.js";
import { headerKindOf, nameKeyOf } from "./columns.js";
import { parseSheet } from "./read.js";
import type { Sheet } from "./sheet.js";
import { bare, usedColumnsOf } from "./templates.js";

/**
 * Gives nothing if the row has no name of its own to edit. The CSV parser keeps no offsets, so each place at which the
 * row spells its name is tried, and an edit counts only if the file then reads as before but for that name.
 */
export function renamedRow(
  file: string,
  text: string,
  line: number,
  [oldName, newName]: [string, string],
): string | undefined {
  const used = usedColumnsOf({});
  const read = (content: string): Sheet | undefined => {
    try {
      return parseSheet(
        file,
        Buffer.from(content),
        (header) => headerKindOf(header, used),
        () => {},
      );
    } catch (error) {
      return undefinedIfUserError(error);
    }
  };
  const sheet = read(text);
  const index = sheet?.rows.findIndex((row) => row.line === line) ?? -1;
  const cell = sheet?.rows[index]?.cells.find(([header]) => bare(header) === nameKeyOf(sheet));
  if (!sheet || !cell || String(cell[1]) !== oldName) return undefined;
  cell[1] = newName;
  const wanted = stringifyJson(sheet.rows);
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((match) => match.index + match[0].length)];
  const [start, end] = [starts[line - 1]!, starts[(sheet.rows[index + 1]?.line ?? 0) - 1] ?? text.length];
  const quoted = (name: string): string => (sheet.isTyped ? JSON.stringify(name) : `"${name.replaceAll('"', '""')}"`);
  const spellings = [
    [quoted(oldName), quoted(newName)],
    [oldName, newName],
    [oldName, quoted(newName)],
  ] as const;
  for (const [from, to] of spellings) {
    for (let at = text.indexOf(from, start); at !== -1 && at < end; at = text.indexOf(from, at + 1)) {
      const edited = text.slice(0, at) + to + text.slice(at + from.length);
      if (stringifyJson(read(edited)?.rows ?? null) === wanted) return edited;
    }
  }
  return undefined;
}
