// Fills the `{{column}}` templates in a scenario's table from one row.

import { showValue } from "../../../core/display.js";
import { suggestion, UserError } from "../../../core/errors.js";
import { forEachLeaf, isObject, type Json, mapEntries, parseJson, valueAt } from "../../../core/json.js";
import { literalPattern } from "../../../core/patterns.js";
import { asSaved } from "../../../core/payload.js";
import { type ScenarioSettings, scenarioSchema } from "../../../core/schemas/settings.js";
import { fillJson, fillText, templateNamesIn } from "../../../core/templates.js";
import { validate } from "../../../core/validate.js";
import { type Cell, isFilled, type Sheet } from "./sheet.js";

type Key = keyof ScenarioSettings;

const TASK_KEYS: Key[] = ["input", "turns", "user", "env"];
const EXPECTATION_KEYS: Key[] = ["expected", "steps", "step_expectations"];
const FILLED_KEYS: Key[] = [...TASK_KEYS, ...EXPECTATION_KEYS, "tags"];
const AS_JSON = /\s*\|\s*json$/i;
/** Under these keys a text is a pattern. Under the others listed, the keys are the user's own, whatever they are called. */
const TEXT_KINDS: Record<string, "pattern" | "data"> = {
  regex: "pattern",
  params_match: "pattern",
  params_contain: "data",
  params: "data",
  custom: "data",
};

/** The bare names of the columns that a table's templates may mean. */
export interface UsedColumns {
  all: Set<string>;
  byTask: Set<string>;
  /** These fill the expectation that has their name, as in `regex = "^{{regex}}$"`. */
  byNamesake: Set<string>;
}

/** Gives the form in which names are compared, so that "Output Contains" and `output-contains` are one column. */
export function bare(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_\p{Pd}\p{Cf}]/gu, "");
}

export function usedColumnsOf(table: ScenarioSettings): UsedColumns {
  const usedBy = (keys: readonly Key[]): Set<string> => new Set(templatesIn(table, keys).flatMap(columnsMeantBy));
  const namesakes = Object.entries(table.expected ?? {}).flatMap(([key, value]) =>
    templatesIn({ expected: { [key]: value } }, ["expected"])
      .flatMap(columnsMeantBy)
      .filter((name) => name === bare(key)),
  );
  return { all: usedBy(FILLED_KEYS), byTask: usedBy(TASK_KEYS), byNamesake: new Set(namesakes) };
}

/** `{{vars.city}}` is the column of that name, or else the field `city` of the column `vars`. */
function columnsMeantBy(template: string): string[] {
  const name = bare(template.replace(AS_JSON, ""));
  return [name, name.split(".")[0]!];
}

function templatesIn(table: ScenarioSettings, keys: readonly Key[]): string[] {
  const names: string[] = [];
  for (const key of keys)
    forEachLeaf(asSaved(table[key] ?? null, 0) as Json, (leaf) => names.push(...templateNamesIn(String(leaf))));
  return names;
}

export function refuseBadTemplates(table: ScenarioSettings, { headers }: Sheet): void {
  const [line] = headers.values();
  const columns = new Set([...headers.keys()].map(bare));
  const isColumn = (template: string): boolean => columnsMeantBy(template).some((name) => columns.has(name));
  for (const key of FILLED_KEYS) {
    const unknown = templatesIn(table, [key]).find((template) => !isColumn(template));
    if (unknown !== undefined)
      throw new UserError(
        `line ${line}: the scenario's ${key} has {{${unknown}}}, which names no column.${suggestion(unknown, [...headers.keys()])}`,
      );
  }
  for (const key of ["command", "setup", "teardown"] as const) {
    const name = templatesIn(table, [key]).find(isColumn);
    if (name !== undefined)
      throw new UserError(
        `line ${line}: the scenario's ${key} has {{${name}}}, but no cell is put into a command, where it could run as code. Pass it in a variable, as in env = { VALUE = "{{${name}}}" }.`,
      );
  }
}

export function filledFrom(cells: readonly Cell[], table: ScenarioSettings): ScenarioSettings {
  const keys = FILLED_KEYS.filter((key) => templatesIn(table, [key]).length);
  if (!keys.length) return table;
  const filled = keys.map((key) => {
    const isExpectation = EXPECTATION_KEYS.includes(key);
    const valueFor = (template: string): Json => {
      const value = valueIn(cells, template);
      if (value === undefined || (isExpectation && !isFilled(value)))
        throw new UserError(
          `the scenario's ${key} has {{${template}}}, and this row has no value for it. Give it one.`,
        );
      return value ?? "";
    };
    return [key, fill(asSaved(table[key], 0) as Json, valueFor, isExpectation ? undefined : "data")];
  });
  const own = Object.fromEntries(filled);
  // A conversation may be shorter in one row than in another.
  if (own.turns) own.turns = own.turns.filter(isFilled);
  return { ...table, ...validate(scenarioSchema, own) };
}

function fill(template: Json, valueFor: (name: string) => Json, kind: "pattern" | "data" | undefined): Json {
  if (Array.isArray(template)) return template.map((item) => fill(item, valueFor, kind));
  if (isObject(template)) return mapEntries(template, (item, key) => fill(item, valueFor, kind ?? TEXT_KINDS[key]));
  // A cell that is a whole pattern is meant as one, and a cell inside a pattern is text to be found.
  const isInPattern = kind === "pattern" && fillText(String(template), () => "") !== "";
  return isInPattern
    ? fillText(String(template), valueFor, (text) => literalPattern([text]))
    : fillJson(template, valueFor);
}

function valueIn(cells: readonly Cell[], template: string): Json | undefined {
  const name = template.replace(AS_JSON, "");
  const cellOf = (column: string): Json | undefined => {
    const found = cells.filter(([header]) => bare(header) === bare(column));
    if (found.length > 1) throw new UserError(`two columns are named ${showValue(column)}. Rename one.`);
    return found[0]?.[1];
  };
  const [column, ...path] = name.split(".");
  const value = cellOf(name) === undefined ? valueAt(cellOf(column!), path) : cellOf(name);
  if (name === template || typeof value !== "string" || !value) return value;
  try {
    return parseJson(value);
  } catch {
    throw new UserError(`{{${template}}} needs JSON, and the cell is ${showValue(value)}. Write a number as 1234.5.`);
  }
}
