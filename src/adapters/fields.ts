// These helpers read single fields of other tools' formats. They are used in place of schemas, because validating each
// message would take longer than parsing the file.
import { UserError } from "../core/errors.js";
import { ExactInteger, formatPath, isObject, type Json, type JsonObject, type JsonPath } from "../core/json.js";
import { describeFound } from "../core/validate.js";

export type Field = Json | undefined;

const EMPTY_OBJECT: JsonObject = Object.freeze({});

/** An error about one field. `atPath` and `eachOf` put their own path in front of its path as it passes through. */
export class FieldError extends UserError {
  constructor(
    readonly path: JsonPath,
    readonly problem: string,
  ) {
    super(`${formatPath(path) || "the content"} ${problem}`);
  }
}

function withPathPrefix(error: unknown, path: JsonPath): unknown {
  return error instanceof FieldError ? new FieldError([...path, ...error.path], error.problem) : error;
}

export function atPath<T>(path: JsonPath, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw withPathPrefix(error, path);
  }
}

/** Visits the items of `list`, which may be absent. `path` is the list's place, for error messages. */
export function eachOf(list: Field, path: JsonPath, visit: (item: Json, i: number) => void): void {
  if (list === undefined || list === null) return;
  if (!Array.isArray(list)) throw wrongValue(path, list, "a list");
  let i = 0;
  try {
    for (; i < list.length; i++) visit(list[i]!, i);
  } catch (error) {
    throw withPathPrefix(error, [...path, i]);
  }
}

export function wrongValue(path: JsonPath, found: Field, expected: string): FieldError {
  return new FieldError(path, `is ${describeFound(found)}. It must be ${expected}.`);
}

export function requireObject(value: Field, ...path: JsonPath): JsonObject {
  if (isObject(value)) return value;
  throw wrongValue(path, value, "an object");
}

export function requireText(value: Field, ...path: JsonPath): string {
  if (typeof value === "string" && value) return value;
  throw wrongValue(path, value, "text");
}

/** Returns the value if it is an object, and an empty object otherwise. */
export function objectOf(value: Field): JsonObject {
  return isObject(value) ? value : EMPTY_OBJECT;
}

export function listOf(value: Field): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: Field): string | undefined {
  return typeof value === "string" && value ? value : undefined;
}

/**
 * Returns the value if it is text, and "" otherwise. It suits fields such as `type`, which are matched against words.
 */
export function textOrEmpty(value: Field): string {
  return textOf(value) ?? "";
}

export function idOf(value: Field): string | undefined {
  return typeof value === "number" || value instanceof ExactInteger ? String(value) : textOf(value);
}

/** Reads a count or a cost, which many exporters write as text. */
export function amountOf(value: Field, key: string): number | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const amount = typeof value === "string" ? Number(value) : value;
  if (typeof amount === "number" && amount >= 0 && Number.isFinite(amount)) return amount;
  throw wrongValue([key], value, "a number, 0 or more");
}

/** Tells whether any of a list's first 100 items passes `test`. That is enough to detect a format, at any file size. */
export function someOfFirstItems(list: Field, test: (item: JsonObject) => boolean): list is Json[] {
  return Array.isArray(list) && list.slice(0, 100).some((item) => isObject(item) && test(item));
}
