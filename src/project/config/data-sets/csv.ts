// Reads CSV as spreadsheets save it: with any usual separator, and with a title or blank rows around the table.

import { createRequire } from "node:module";
import type * as CsvParse from "csv-parse/sync";
import { minBy } from "../../../core/collections.js";
import { showValue } from "../../../core/display.js";
import { UserError, type Warn } from "../../../core/errors.js";
import { refuseConflictAt } from "../conflicts.js";
import type { Cell, Sheet, SheetRow } from "./sheet.js";

const SEPARATORS = [",", ";", "\t", "|"];
/** Excel takes the separator from a first line of this form. */
const SEPARATOR_LINE = /^"?sep=(.)"?[,;\t ]*$/i;
/** No text has this separator, so with it each line is one cell. */
const NO_SEPARATOR = "\0";
/** The header is looked for among this many rows. */
const TOP_ROWS = 30;
const QUOTING = 'Put the whole cell in double quotes, and write each quote inside it twice, as "".';

/** Tells whether a cell could be the name of a column that gives the task, or of another known column. */
export type HeaderTest = (cell: string) => "task" | "known" | undefined;

interface CsvRecord {
  line: number;
  cells: string[];
}

export function parseCsv(file: string, whole: string, kindOf: HeaderTest, warn: Warn): Sheet {
  const [first = ""] = whole.split("\n", 1);
  const stated = SEPARATOR_LINE.exec(first)?.[1];
  const text = stated ? whole.slice(first.length) : whole;
  const found = findHeader(text, stated ? [stated] : SEPARATORS, kindOf);
  if (!found) return { headers: new Map(), rows: [], isTyped: false };
  const { header, separator } = found;
  const records: CsvRecord[] = [];
  // In a file of one column, a comma is part of the text, and a spreadsheet that separates by semicolons leaves it bare.
  const problem = readRecords(text, header.cells.length > 1 ? separator : NO_SEPARATOR, records);
  for (const { line, cells } of records) refuseConflictAt(file, cells[0]!, line);
  if (problem) throw problem;
  refuseRowsAbove(header, records, warn);
  const rows = records.filter((record) => record.line > header.line && !isAside(record, header));
  return {
    headers: new Map(header.cells.filter(Boolean).map((name) => [name, header.line])),
    rows: rows.map((record) => rowOf(record, header, separator)),
    isTyped: false,
  };
}

/** The header is the first row with the most known names, and the separator is the one that brings them out. */
function findHeader(
  text: string,
  separators: readonly string[],
  kindOf: HeaderTest,
): { header: CsvRecord; separator: string } | undefined {
  const options = separators.flatMap((separator) => {
    const records: CsvRecord[] = [];
    readRecords(text, separator, records, TOP_ROWS);
    return records.map((header) => ({ header, separator }));
  });
  options.sort((a, b) => a.header.line - b.header.line || b.header.cells.length - a.header.cells.length);
  return minBy(options, ({ header: { cells } }) => {
    const kinds = cells.map(kindOf).filter(Boolean);
    // A line such as "Name, Refund cases" above the table must not beat a header whose only known name is the task's.
    return -kinds.length - (kinds.includes("task") ? 1.5 : 0);
  });
}

/** Adds the records that are not blank to `records`, and returns the problem at which it stopped, if there is one. */
function readRecords(text: string, delimiter: string, records: CsvRecord[], to?: number): UserError | undefined {
  // Only a project with a CSV file pays for loading the parser.
  const { parse, CsvError } = createRequire(import.meta.url)("csv-parse/sync") as typeof CsvParse;
  const options = { delimiter, record_delimiter: "\n", relax_column_count: true, trim: true };
  let line = 1;
  const take = (parsed: unknown): undefined => {
    const { record, raw } = parsed as { record: string[]; raw: string };
    const breaks = record.join("").split("\n").length - 1;
    // A stray quote is forgiven within one line. Over several, a quote that is not closed would swallow whole rows.
    if (breaks) parse(raw, options);
    const cells = record.map((cell) => cell.trim());
    if (cells.some(Boolean)) records.push({ line, cells });
    line += breaks + 1;
  };
  try {
    parse(text, { ...options, relax_quotes: true, raw: true, to, on_record: take });
    return undefined;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return new UserError(`line ${line}: a quote in this row is not closed, or text follows it. ${QUOTING}`);
  }
}

/** A sort can move the header down among the rows, and those above it must not be dropped unseen. */
function refuseRowsAbove(header: CsvRecord, records: readonly CsvRecord[], warn: Warn): void {
  const widthOf = ({ cells }: CsvRecord): number => cells.filter(Boolean).length;
  const above = records.filter(({ line, cells }) => line < header.line && !cells[0]!.startsWith("#"));
  const widest = minBy(above, (record) => -widthOf(record));
  if (!widest || widthOf(widest) < Math.min(2, widthOf(header))) return;
  const problem = `line ${widest.line} is above the header on line ${header.line}`;
  const fix = "If it is a case, move it down. If it is not, start it with #.";
  if (widthOf(widest) >= Math.max(3, widthOf(header))) throw new UserError(`${problem}. ${fix}`);
  warn(`${problem}, so it is not read. ${fix}`);
}

/** Files that were joined repeat their header, and a line of one cell that starts with # is a comment. */
function isAside({ cells }: CsvRecord, header: CsvRecord): boolean {
  if (header.cells.every((name, i) => name === (cells[i] ?? ""))) return true;
  return /^(?:name|id)$/i.test(header.cells[0]!) && cells[0]!.startsWith("#") && !cells.slice(1).some(Boolean);
}

function rowOf({ line, cells }: CsvRecord, header: CsvRecord, separator: string): SheetRow {
  // pandas and R write each row's number in a first column that has no name.
  const extra = cells.find((cell, i) => cell && !header.cells[i] && (i > 0 || !/^\d+$/.test(cell)));
  if (extra !== undefined)
    throw new UserError(
      `line ${line}: ${showValue(extra)} is in no named column. Put a cell that holds ${showValue(separator)} in double quotes, or name the column on line ${header.line}.`,
    );
  return { line, cells: header.cells.flatMap((name, i): Cell[] => (name ? [[name, textOf(cells[i] ?? "")]] : [])) };
}

/** Exports write ="007" so that a spreadsheet keeps the zeros. */
function textOf(cell: string): string {
  return /^="([^"]*)"$/.exec(cell)?.[1] ?? cell;
}
