// Reads single fields of foreign formats. A schema for each message would take longer than parsing the file does.
import { UserError } from "../core/errors.js";
import { ExactInteger, formatPath, isObject, type Json, type JsonObject, type JsonPath } from "../core/json.js";
import { describeFound } from "../core/validate.js";

export type Field = Json | undefined;

const NOTHING: JsonObject = Object.freeze({});

/** An error whose place grows as it passes up through `at` and `eachOf`. */
export class FieldError extends UserError {
  constructor(
    readonly path: JsonPath,
    readonly problem: string,
  ) {
    super(`${formatPath(path) || "the content"} ${problem}`);
  }
}

function placed(error: unknown, path: JsonPath): unknown {
  return error instanceof FieldError ? new FieldError([...path, ...error.path], error.problem) : error;
}

export function at<T>(path: JsonPath, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw placed(error, path);
  }
}

/** Visits the items of the list under `path`, which may be absent. */
export function eachOf(list: Field, path: JsonPath, visit: (item: Json, i: number) => void): void {
  if (list === undefined || list === null) return;
  if (!Array.isArray(list)) throw wrong(path, list, "a list");
  let i = 0;
  try {
    for (; i < list.length; i++) visit(list[i]!, i);
  } catch (error) {
    throw placed(error, [...path, i]);
  }
}

export function wrong(path: JsonPath, found: Field, expected: string): FieldError {
  return new FieldError(path, `is ${describeFound(found)}. It must be ${expected}.`);
}

export function needObject(value: Field, ...path: JsonPath): JsonObject {
  if (isObject(value)) return value;
  throw wrong(path, value, "an object");
}

export function needText(value: Field, ...path: JsonPath): string {
  if (typeof value === "string" && value) return value;
  throw wrong(path, value, "text");
}

/** The object, or an empty one in place of anything else. */
export function objectOf(value: Field): JsonObject {
  return isObject(value) ? value : NOTHING;
}

export function listOf(value: Field): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: Field): string | undefined {
  return typeof value === "string" && value ? value : undefined;
}

/** A field that names a kind, or "" in place of anything else. */
export function wordOf(value: Field): string {
  return textOf(value) ?? "";
}

export function idOf(value: Field): string | undefined {
  return typeof value === "number" || value instanceof ExactInteger ? String(value) : textOf(value);
}

/** A count or a cost, which many exporters write as text. */
export function amountOf(value: Field, key: string): number | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const amount = typeof value === "string" ? Number(value) : value;
  if (typeof amount === "number" && amount >= 0 && Number.isFinite(amount)) return amount;
  throw wrong([key], value, "a number, 0 or more");
}

/** Whether any of a list's first objects passes `test`. Detection needs no more, and so costs the same at any size. */
export function startsWithAny(list: Field, test: (item: JsonObject) => boolean): list is Json[] {
  return Array.isArray(list) && list.slice(0, 100).some((item) => isObject(item) && test(item));
}
