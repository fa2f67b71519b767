// Reads one data file as the rows of one scenario's table.

import { listed, showValue } from "../../../core/display.js";
import { UserError, type Warn, withErrorPlace } from "../../../core/errors.js";
import type { ScenarioSettings } from "../../../core/schemas/settings.js";
import { type Column, columnOf, headerKindOf, isNote, nameKeyOf, unreadColumns, warnOfUnread } from "./columns.js";
import { derivedName, givenName } from "./names.js";
import { parseSheet } from "./read.js";
import { type ColumnCell, rowSettings } from "./row.js";
import { type Cell, isFilled, type Sheet } from "./sheet.js";
import { bare, filledFrom, refuseBadTemplates, usedColumnsOf } from "./templates.js";

export interface DataRow {
  /** The name without the scenario's in front. */
  name: string;
  line: number;
  cells: Cell[];
  settings: ScenarioSettings;
}

export interface DataSetOptions {
  /** A table with no agent only says what `diff` expects of runs that exist already, so its rows need no task. */
  hasAgent: boolean;
  /** If prompts are stored only as hashes, no word of one goes into a name. */
  hashesPrompts: boolean;
  warn: Warn;
}

export function parseDataSet(file: string, bytes: Buffer, table: ScenarioSettings, options: DataSetOptions): DataRow[] {
  const warn: Warn = (message) => options.warn(`${file}: ${message}`);
  return withErrorPlace(file, () => {
    const used = usedColumnsOf(table);
    const sheet = parseSheet(file, bytes, (header) => headerKindOf(header, used), warn);
    if (!sheet.headers.size) throw new UserError("it is empty. Give it the column input, and a row for each case.");
    const columns = new Map([...sheet.headers.keys()].map((header) => [header, columnOf(header, used)]));
    refuseBadTemplates(table, sheet);
    const unread = unreadColumns(sheet, used);
    refuseMissingTask(sheet, [...columns.values()], unread, table, options);
    warnOfUnread(unread, warn);

    const nameKey = nameKeyOf(sheet);
    const earlier = new Map<string, { name: string; line: number }>();
    const rows = sheet.rows.flatMap(({ line, cells }) =>
      withErrorPlace(`line ${line}`, (): DataRow[] => {
        if (cells.every(([header, value]) => isNote(header) || !isFilled(value))) return [];
        const read = cells.flatMap(([header, value]): ColumnCell[] =>
          unread.includes(header) ? [] : [[columns.get(header)!, value]],
        );
        const settings = rowSettings(read, sheet.isTyped, filledFrom(cells, table));
        const given = cells.find(([header, value]) => bare(header) === nameKey && isFilled(value))?.[1];
        const derived = derivedName(read, !options.hashesPrompts);
        if (!derived && options.hasAgent && !hasTask(used.byTask.size ? {} : table) && hasTaskColumn(columns.values()))
          throw new UserError("the row has no input. Give it one, or delete it.");
        const name = (given !== undefined && givenName(given)) || derived;
        if (!name) throw new UserError("the row has no name, and no input to name it by. Give it one.");
        refuseRepeat(name, earlier.get(name.toLowerCase()), name !== derived);
        earlier.set(name.toLowerCase(), { name, line });
        return [{ name, line, cells, settings }];
      }),
    );
    if (!rows.length) throw new UserError("it has no row under its header. Add a row for each case.");
    return rows;
  });
}

function hasTask({ input, turns, user }: ScenarioSettings): boolean {
  return (input ?? turns ?? user) !== undefined;
}

function hasTaskColumn(columns: Iterable<Column>): boolean {
  return [...columns].some(({ isTask }) => isTask);
}

/** With no column for it, every row would run one task, and the file would seem to test much more than it does. */
function refuseMissingTask(
  sheet: Sheet,
  columns: readonly Column[],
  unread: readonly string[],
  table: ScenarioSettings,
  { hasAgent }: DataSetOptions,
): void {
  if (hasTaskColumn(columns) || (nameKeyOf(sheet) && (!hasAgent || (hasTask(table) && !unread.length)))) return;
  const [[, line] = []] = sheet.headers;
  const names = listed(
    [...sheet.headers.keys()].map((header) => showValue(header)),
    8,
  );
  const example = unread.find((header) => /^[\p{L}\p{N}_ -]{1,30}$/u.test(header)) ?? "COLUMN";
  throw new UserError(
    `line ${line}: there is no column named input, only ${names}. Rename the one with the task, or give the scenario input = "{{${example}}}".`,
  );
}

function refuseRepeat(name: string, other: { name: string; line: number } | undefined, isGiven: boolean): void {
  if (!other) return;
  if (!isGiven)
    throw new UserError(
      `the row has the same task as line ${other.line}. Delete one, or name each in a column "name".`,
    );
  const how = other.name === name ? "is also that" : "differs only in letter case from that";
  throw new UserError(`the name ${showValue(name)} ${how} of line ${other.line}. Give each row its own.`);
}
