// Makes the settings of one row's scenario, from its cells and the table that names the data file.

import { valueKey } from "../../../core/canonical.js";
import { showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { formatPath, isObject, type Json, type JsonObject } from "../../../core/json.js";
import { type Expectations, expectationsOf } from "../../../core/schemas/expectations.js";
import { type ScenarioSettings, scenarioSchema } from "../../../core/schemas/settings.js";
import { validate } from "../../../core/validate.js";
import { unknownKeys } from "../unknown-keys.js";
import { cellValue, refuseFormulaError } from "./cells.js";
import { type Column, isNote, MARK_AS_NOTE } from "./columns.js";
import { isFilled } from "./sheet.js";

/** Several columns may have one of these names, since their lists can be joined. */
const REPEATABLE = ["tags", "output_contains", "contains", "forbidden_tools", "forbidden_calls", "tool_calls"];
const ANY_SPELLINGS = ["output_contains_any", "contains_any"] as const;

export type ColumnCell = [Column, Json];

/** `table` has its templates filled already. */
export function rowSettings(cells: readonly ColumnCell[], isTyped: boolean, table: ScenarioSettings): ScenarioSettings {
  const given = keysOf(cells, isTyped);
  if (isObject(given.user)) given.user = { ...(table.user as JsonObject), ...given.user };
  const [unknown] = unknownKeys(given, scenarioSchema);
  if (unknown) throw new UserError(unknown.replace(", so it has no effect", ""));
  const own = validate(scenarioSchema, given);
  const { cases, input, turns, ...shared } = table;
  // A row with a task of its own replaces the table's, in whichever of the two forms that is.
  const joined: ScenarioSettings = { ...shared, ...(own.turns ? {} : taskWith(own.input, { input, turns })), ...own };
  if (isObject(input) && isObject(own.input)) joined.input = { ...input, ...own.input };
  if (own.env) joined.env = { ...table.env, ...own.env };
  if (own.expected) joined.expected = joinExpectations(table.expected ?? {}, own.expected);
  for (const key of ["tags", "watch"] as const) if (own[key]) joined[key] = union(table[key], own[key]);
  for (const key of ["hard_invariants", "tools", "tolerances"] as const)
    if (own[key]) joined[key] = { ...table[key], ...own[key] };
  return joined;
}

function taskWith(own: unknown, inherited: ScenarioSettings): ScenarioSettings {
  return own === undefined ? Object.fromEntries(Object.entries(inherited).filter(([, one]) => one !== undefined)) : {};
}

function keysOf(cells: readonly ColumnCell[], isTyped: boolean): JsonObject {
  // The keys of the tables are the file's own, so the tables must inherit none.
  const keys: JsonObject = Object.create(null);
  const turns: [number, Json][] = [];
  const set = (table: JsonObject, [key, ...rest]: readonly string[], value: Json, place: string): void => {
    const old = table[key!];
    if (rest.length || (isObject(value) && key !== "input" && table === keys)) {
      if (old !== undefined && !isObject(old)) throw twice(place);
      const inner: JsonObject = old ?? Object.create(null);
      table[key!] = inner;
      if (rest.length) set(inner, rest, value, place);
      else
        for (const [field, item] of Object.entries(value as JsonObject))
          if (item !== null) set(inner, [field], item, place);
    } else if (old === undefined) table[key!] = value;
    else if (REPEATABLE.includes(key!)) table[key!] = [old, value].flat();
    else throw twice(place);
  };
  for (const [column, cell] of cells) {
    const value = isFilled(cell) ? readCell(column, cell, isTyped) : undefined;
    if (value === undefined || !column.path) continue;
    const [key, field] = column.path;
    if (key === "turns" && field) turns.push([Number(field), value]);
    else set(keys, column.path, value, formatPath(column.path));
  }
  const inOrder = turns.sort(([a], [b]) => a - b).map(([, text]) => text);
  if (turns.length) set(keys, ["turns"], inOrder, "turns");
  return { ...keys };
}

function twice(place: string): UserError {
  return new UserError(`two columns set ${place}. Keep one.`);
}

function readCell({ header, path }: Column, cell: Json, isTyped: boolean): Json | undefined {
  const isExpectedText = typeof cell === "string" && path?.join() === "expected";
  if (isNote(header) || (isTyped && !isExpectedText)) return Array.isArray(cell) && !cell.length ? undefined : cell;
  try {
    refuseFormulaError(cell as string);
    return path && cellValue(path, cell as string);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`the column ${showValue(header)} ${error.message}`, [MARK_AS_NOTE]);
  }
}

/** A run must meet all that the table expects, and all that the row does. */
function joinExpectations(table: Expectations, row: Expectations): Expectations {
  const joined = { ...table, ...row };
  const both = <Key extends keyof Expectations>(
    keys: readonly Key[],
    join: (first: NonNullable<Expectations[Key]>, second: NonNullable<Expectations[Key]>, key: Key) => unknown,
  ): void => {
    for (const key of keys) {
      const [first, second] = [table[key], row[key]];
      if (first !== undefined && second !== undefined && valueKey(first as Json) !== valueKey(second as Json))
        Object.assign(joined, { [key]: join(table[key]!, row[key]!, key) });
    }
  };
  const refuse = (_first: unknown, _second: unknown, key: string): never => {
    throw new UserError(`the row and its scenario both have ${key}, and a scenario can hold only one. Remove one.`);
  };
  both(["output_contains", "contains", "forbidden_tools", "forbidden_calls", "tool_calls", "replies"], union<unknown>);
  both(["steps", "step_expectations"], (...lists) => union(stepsOf(lists[0]), stepsOf(lists[1])));
  both(["max_cost", "max_latency_ms"], (first, second) => Math.min(first, second));
  both(["in_order"], () => true);
  both(["exact_match", "regex"], refuse);
  both(["custom"], (first, second) => {
    const shared = Object.keys(second).find((key) => Object.hasOwn(first, key));
    return shared === undefined ? { ...first, ...second } : refuse(first, second, `custom.${shared}`);
  });
  both(["judge"], (first, second) => ({ ...first, ...second, rubric: `${first.rubric}\n${second.rubric}` }));
  // One longer list would be easier to meet than either. The key's two spellings are checked apart, so each holds one.
  both(ANY_SPELLINGS, (first, second, key) => {
    const other = ANY_SPELLINGS.find((spelling) => joined[spelling] === undefined) ?? refuse(first, second, key);
    joined[other] = second;
    return first;
  });
  return joined;
}

/** Each step gets its index, which would otherwise be its new place in the joined list. */
function stepsOf(steps: Expectations["steps"]): NonNullable<Expectations["steps"]> {
  return expectationsOf({ steps }).steps!;
}

/** An entry in both lists is kept once, in the row's place. Twice, it would ask for two calls. */
function union<T>(table: T | readonly T[] | undefined, row: T | readonly T[]): T[] {
  const [first, second] = [table ?? [], row].map((list) => [list].flat() as T[]) as [T[], T[]];
  const own = new Set(second.map((item) => valueKey(item as Json)));
  return [...first.filter((item) => !own.has(valueKey(item as Json))), ...second];
}
