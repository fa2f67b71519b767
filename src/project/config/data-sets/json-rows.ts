// Reads JSON Lines, or a JSON list of objects.

import { visit } from "jsonc-parser";
import { syntaxError } from "../../../adapters/syntax-error.js";
import { UserError } from "../../../core/errors.js";
import { isObject, type Json, parseJson } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import { describeFound } from "../../../core/validate.js";
import { refuseConflict } from "../conflicts.js";
import type { Sheet } from "./sheet.js";

type Placed = [line: number, value: Json];

export function parseJsonRows(file: string, text: string): Sheet {
  refuseConflict(file, text);
  const headers: Sheet["headers"] = new Map();
  const rows = (/^\s*\[\s*(?:[{\]]|$)/.test(text) ? itemsIn(text) : linesIn(text)).map(([line, value]) => {
    if (!isObject(value))
      throw new UserError(`line ${line} is ${describeFound(value)}. Write an object, as in {"input": "..."}.`);
    const problem = jsonProblem(value);
    if (problem) throw new UserError(`line ${line} ${problem}.`);
    for (const key of Object.keys(value)) if (!headers.has(key)) headers.set(key, line);
    return { line, cells: Object.entries(value) };
  });
  return { headers, rows, isTyped: true };
}

function linesIn(text: string): Placed[] {
  if (/^\s*\{\s*\n/.test(text))
    throw new UserError('its objects take several lines each. Put each on one line, as "jq -c ." does.');
  // Files that were joined may have a byte order mark on any line, which `trim` removes.
  return text.split("\n").flatMap((line, i): Placed[] => (line.trim() ? [[i + 1, parsed(line.trim(), i + 1)]] : []));
}

function itemsIn(text: string): Placed[] {
  const items = parsed(text, 1) as Json[];
  const lines: number[] = [];
  const note = (line: number, path: readonly unknown[]): void => {
    if (path.length === 1) lines.push(line + 1);
  };
  visit(text, {
    onObjectBegin: (_offset, _length, line, _column, pathOf) => note(line, pathOf()),
    onArrayBegin: (_offset, _length, line, _column, pathOf) => note(line, pathOf()),
    onLiteralValue: (_value, _offset, _length, line, _column, pathOf) => note(line, pathOf()),
  });
  return items.map((item, i) => [lines[i]!, item]);
}

function parsed(text: string, firstLine: number): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw error instanceof SyntaxError ? syntaxError(text, firstLine) : error;
  }
}
