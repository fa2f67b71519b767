// This module redacts values that get their name from their position: from a table's header, from the columns of an
// INSERT, or from the item before them.

import { isObject, type Json, type JsonLeaf, type JsonObject } from "../json.js";
import { isDistinctive } from "./echoes.js";
import { isState } from "./secret-values.js";

/** Redacts a cell as if it were the value of its column's name. It is undefined if the name suggests no secret. */
type Column = ((value: JsonLeaf) => JsonLeaf) | undefined;
/** `others` are the names of the neighbouring columns, which may show that a `pin` is part of an address. */
export type ColumnOf = (name: string, others: readonly string[]) => Column;

const NAME = /^(?!(?:import|from|return|def|for) )[A-Za-z_#][\w.#()/-]{0,40}(?: [\w.#()/-]{1,20}){0,3}$/;
const BORDER_LINE = /^[\s|:+=-]+$/;
const CELL = /^(\s*(?:\*\*|["'`])?)(.*?)((?:\*\*|["'`])?\s*)$/s;
/** A PostgreSQL dump separates the names of its columns with commas, and its cells with tabs. */
const DUMP = /^COPY [^\s(]+ \(([^()]+)\) FROM stdin;/;
const LONGEST_CELL = 5000;
const DELIMITERS = ["\t", "|", "│", ",", ";"];
/**
 * Each pattern matches a separator, or a quoted cell, which may contain one. Two or more spaces separate the cells of a
 * table that is aligned for reading.
 */
const SEPARATORS = new Map([
  ...DELIMITERS.map((delimiter): [string, RegExp] => {
    const quoted = String.raw`(?<=^|[${delimiter}] ?)"(?:[^"]|""){0,${LONGEST_CELL}}"(?=[${delimiter}]|\r?$)`;
    return [delimiter, new RegExp(`(${quoted}|[${delimiter}])`)];
  }),
  ["  ", /(?<=\S)( {2,})(?=\S)/],
]);
/** A data frame's header starts with the blank above its index, and a single space may separate its names. */
const DATA_FRAME_SEPARATOR = /(?<! )( +)(?=\S)/;

/** Splits a line into cells, at the even indexes, and the separators between them, at the odd ones. */
function partsOf(line: string, separator: RegExp): string[] {
  const parts = [""];
  for (const [i, piece] of line.split(separator).entries()) {
    if (i % 2 && piece[0] !== '"') parts.push(piece, "");
    else parts[parts.length - 1] += piece;
  }
  return parts;
}

function separatorsOf(header: string, next: string): RegExp[] {
  if (DUMP.test(header)) return [SEPARATORS.get("\t")!];
  const found = [...SEPARATORS].flatMap(([delimiter, separator]) => (header.includes(delimiter) ? separator : []));
  return header.startsWith("  ") && /^\d+ {2}/.test(next) ? [DATA_FRAME_SEPARATOR, ...found] : found;
}

function rewriteCell(cell: string, column: Column): string {
  if (!column || cell.length > LONGEST_CELL) return cell;
  const [, open, value, close] = CELL.exec(cell.trim())!;
  if (!value || isState(value) || /^(?:-+|\\N|NaN)$/.test(value)) return cell;
  return cell.replace(open! + value + close, () => open! + column(value) + close);
}

function unquoted(cell: string): string {
  return cell.trim().replace(/^(?:\*\*|["'`[\uFEFF]{1,2})|(?:\*\*|["'`\]])$/g, "");
}

/**
 * Reads `names` as a header. It returns undefined unless all look like names and one suggests a secret. The first name
 * may be empty, for an index column, and so may both ends, for a table with borders.
 */
function columnsOf(names: readonly string[], columnOf: ColumnOf): Column[] | undefined {
  if (!names.every((name, i) => NAME.test(name) || (!name && (i === 0 || (i === names.length - 1 && !names[0])))))
    return;
  const columns = names.map((name) => (name ? columnOf(name, names) : undefined));
  return columns.some(Boolean) ? columns : undefined;
}

/**
 * Redacts tables in CSV, TSV, Markdown and a database shell's output. Only a line that matches `mayName` is tried as a
 * header.
 */
export function rewriteTables(text: string, mayName: RegExp, columnOf: ColumnOf): string {
  const lines = text.split("\n");
  for (let at = 0; at < lines.length - 1; at++) {
    if (lines[at]!.length > LONGEST_CELL || !mayName.test(lines[at]!)) continue;
    const dumped = DUMP.exec(lines[at]!)?.[1];
    for (const separator of separatorsOf(lines[at]!, lines[at + 1]!)) {
      const partsAt = (row: number): string[] => partsOf(lines[row]!, separator);
      const names = (dumped?.split(",") ?? partsAt(at).filter((_, i) => i % 2 === 0)).map(unquoted);
      // A label may come before the header, as in `Result: user,password`.
      names[0] = names[0]!.replace(/^.*: /, "");
      const isRow = (row: number): boolean => row in lines && partsAt(row).length === 2 * names.length - 1;
      const columns = names.length > 1 && columnsOf(names, columnOf);
      if (!columns || isBelowAHeader(at, lines, isRow)) continue;
      while (at + 1 < lines.length && (BORDER_LINE.test(lines[at + 1]!) ? lines[at + 1]!.trim() : isRow(at + 1))) {
        if (BORDER_LINE.test(lines[++at]!)) continue;
        lines[at] = partsAt(at)
          .map((part, i) => (i % 2 ? part : rewriteCell(part, columns[i / 2])))
          .join("");
      }
      break;
    }
  }
  return lines.join("\n");
}

/**
 * Tells whether a line is a row below another header, as `password | string` is in a table that describes fields. A
 * sentence above the line does not count as a header, even if it has a comma.
 */
function isBelowAHeader(at: number, lines: readonly string[], isRow: (row: number) => boolean): boolean {
  const above = BORDER_LINE.test(lines[at - 1] ?? "") ? at - 2 : at - 1;
  return isRow(above) && !/[:.]\s?$/.test(lines[above]!);
}

const INSERT = /\b(?:INSERT|REPLACE)(?: \w{1,10}){0,2} INTO [^\s(]{1,200}\s{0,40}\(([^()]{1,3000})\)\s{0,40}VALUES/gi;
const SQL_TOKEN = /\s{0,200}(?:[EN]?'(?:[^'\\]|''|\\.){0,20000}'|"[^"]{0,20000}"|[(),]|[^\s(),;'"]{1,2000})/y;

export function rewriteInserts(text: string, columnOf: ColumnOf): string {
  let [rewritten, copied, read] = ["", 0, 0];
  for (const { 0: head, 1: names, index } of text.matchAll(INSERT)) {
    const columns = index >= read && columnsOf(names!.split(",").map(unquoted), columnOf);
    if (!columns) continue;
    let [depth, position] = [0, 0];
    SQL_TOKEN.lastIndex = index + head.length;
    for (let match = SQL_TOKEN.exec(text); match; match = SQL_TOKEN.exec(text)) {
      const token = match[0].trim();
      read = match.index + match[0].length;
      if (token === "(") position = depth++ ? position : 0;
      else if (token === ")") depth--;
      else if (token === ",") position += Number(depth === 1);
      else if (depth < 1) break;
      else if (/^[EN]?['"]|^\d+$/.test(token) && columns[position]) {
        const value = token.replace(/^[EN]/, "");
        rewritten += text.slice(copied, read - value.length) + rewriteCell(value, columns[position]);
        copied = read;
      }
      SQL_TOKEN.lastIndex = read;
    }
  }
  return rewritten + text.slice(copied);
}

const LONE_COLUMN = /^([\w -]{1,40})\r?\n((?:-+\r?\n)?(?: ?(?=\S{0,200}\d)\S{6,200}(?:\r?\n|$)){1,1000})/gm;

/** Redacts a table of one column. No separator shows that it is a table, so only distinctive values count as cells. */
export function rewriteLoneColumns(text: string, columnOf: ColumnOf): string {
  return text.replace(LONE_COLUMN, (whole: string, name: string, cells: string) => {
    const column = NAME.test(name.trim()) && columnOf(name.trim(), []);
    if (!column || name.trim().includes(" ")) return whole;
    const rewritten = cells.replace(/\S+/g, (cell) => (isDistinctive(cell) ? String(column(cell)) : cell));
    return whole.slice(0, -cells.length) + rewritten;
  });
}

/** These names commonly stand beside `password` in a header, so they are not taken for its value. */
const FIELD =
  /^(?:(?:user|account|login|e-?mail|host|url|role|service|site|owner|salt|created|updated|expires)s?)?_?(?:name|id|at)?$/i;
const TYPE = /^(?:str(?:ing)?|text|(?:var)?char.*)$/i;

/** Redacts a list of `[name, value]` pairs. Unlike in a flat list, even a plain word is known to be a value here. */
export function rewriteEntries(rows: Json[], columnOf: ColumnOf): Json[] {
  const isEntry = (row: Json): row is [string, string] =>
    Array.isArray(row) && row.length === 2 && row.every((item) => typeof item === "string") && isPlainName(row[0]!);
  if (!rows.every(isEntry)) return rows;
  const rewritten = rows.map((row) => {
    const [name, value] = row;
    const column = NAME.test(name) && !FIELD.test(value) && !TYPE.test(value) && !isState(value) && columnOf(name, []);
    const redacted = column ? column(value) : value;
    return redacted === value ? row : [name, redacted];
  });
  return rewritten.some((row, at) => row !== rows[at]) ? rewritten : rows;
}

function isLeaf(value: Json | undefined): value is JsonLeaf {
  return value !== undefined && !Array.isArray(value) && !isObject(value);
}

/** Redacts a list of rows by the names in `header`. If there is no `header`, the first row is tried as one. */
export function rewriteRows(rows: Json[], columnOf: ColumnOf, header?: Json): Json[] {
  const first = header ?? rows[0];
  if (!Array.isArray(first) || !Array.isArray(rows.at(-1))) return rows;
  const names = first.map((name) => (isObject(name) ? name.name : name));
  if (!names.every((name) => typeof name === "string")) return rows;
  // A list of pairs that starts with `["password", "abc"]` has no header.
  const columns = columnsOf(names, columnOf);
  const isNamed = (row: Json): boolean => Array.isArray(row) && isPlainName(String(row[0]));
  const mayBeEntries = !header && names.length === 2 && !FIELD.test(names[1]!);
  if (!columns || (mayBeEntries && columns[0] && (!isPlainName(names[1]!) || rows.every(isNamed)))) return rows;
  const rewriteRow = (row: Json, at: number): Json => {
    if (!Array.isArray(row) || row.length !== names.length || (!header && !at)) return row;
    const cells = row.map((cell, i) => (columns[i] && isLeaf(cell) ? columns[i](cell) : cell));
    return cells.some((cell, i) => cell !== row[i]) ? cells : row;
  };
  const rewritten = rows.map(rewriteRow);
  return rewritten.some((row, at) => row !== rows[at]) ? rewritten : rows;
}

/** Returns the header that a database client or a data frame puts in the same object as its rows. */
export function headerIn(object: JsonObject): Json | undefined {
  return object.columns ?? object.fields ?? object.headers ?? object.header ?? object.column_names;
}

/**
 * Tells whether a text looks like a field's name, such as `email`, `address_line1` or `Content-Type`. After `password`
 * in a list, such a text is another name and not the password.
 */
function isPlainName(text: string): boolean {
  return /^[A-Za-z]{1,30}(?:(?:[-_ .][A-Za-z]{1,30}){1,8}\d?)?$/.test(text) && !/^(?:basic|bearer|token) /i.test(text);
}

const HEADER = /^(?:[a-z]+(?:-[a-z\d]+)+|authorization|cookie)$/i;
const HEADER_NAME =
  /^(?:(?:[A-Z][a-z]+){1,4} ?|[A-Z][a-z]*(?:-[A-Z][A-Za-z]*)+|(?:x|content|accept|user|set|proxy|api)(?:-[a-z]+)*|authorization|cookie|origin|host|date|etag|range|referer|vary|location|connection)$/;

/**
 * Redacts the value in a pair such as `["X-Api-Key", "…"]`. A value that looks like a name is kept, since the pair may
 * be part of a list of fields or of allowed headers.
 */
export function rewritePaired(name: string, value: string, columnOf: ColumnOf): string {
  const column = name.length <= 60 && NAME.test(name) && columnOf(name, []);
  if (!column || value.length < 4 || (HEADER.test(name) ? HEADER_NAME.test(value) : isPlainName(value))) return value;
  return String(column(value));
}

/** This matches a name and its value in a Python tuple, or in a call such as `setHeader("X-Api-Key", "…")`. */
const QUOTED_PAIR = /(\\?["'])([A-Za-z][\w-]{1,60})\1(?=(,\s{0,40}b?\1)([^\n"'\\]{4,5000})\1)/g;
const ROW_OF_TWO = /^(\| {0,40}([A-Za-z][\w -]{1,40}?) {0,40}\| {0,40})([^\s|]{4,500})(?= {0,80}\|\r?$)/gm;

export function rewritePairs(text: string, columnOf: ColumnOf): string {
  let [rewritten, copied] = ["", 0];
  for (const { 0: lead, 2: name, 3: gap, 4: value, index } of text.matchAll(QUOTED_PAIR)) {
    const start = index + lead.length + gap!.length;
    const replacement = index < copied ? value : rewritePaired(name!, value!, columnOf);
    if (replacement === value) continue;
    rewritten += text.slice(copied, start) + replacement;
    copied = start + value!.length;
  }
  return (rewritten + text.slice(copied)).replace(
    ROW_OF_TWO,
    (_, lead: string, name: string, value: string) => lead + rewritePaired(name, value, columnOf),
  );
}

const HTML_ROW = /<tr\b[^<>]{0,200}>(?:(?!<\/?tr\b).){0,5000}/gis;
const HTML_CELL = /(<t[hd]\b[^<>]{0,200}>\s{0,40})([^<]*)/gi;

/** A row of `th` cells names the columns of the rows that follow it. */
export function rewriteHtmlTables(text: string, columnOf: ColumnOf): string {
  let columns: ReturnType<ColumnOf>[] = [];
  return text.replace(HTML_ROW, (row) => {
    if (!/<td\b/i.test(row)) {
      const names = [...row.matchAll(HTML_CELL)].map(([, , name]) => name!.trim());
      columns = names.map((name) => columnOf(name, names));
      return row;
    }
    let column = 0;
    return row.replace(HTML_CELL, (_, tag: string, cell: string) => {
      const value = cell.trimEnd();
      return tag + String(columns[column++]?.(value) ?? value) + cell.slice(value.length);
    });
  });
}
