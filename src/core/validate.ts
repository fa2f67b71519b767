import * as z from "zod";
import { showValue } from "./display.js";
import { suggestion, UserError } from "./errors.js";
import { formatPath, isObject, type Json, type JsonPath } from "./json.js";

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "an object",
  record: "an object",
  string: "text",
};

/** Returns a schema for one of a fixed set of words. It accepts any letter case, and `-` in place of `_`. */
export function wordSchema<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number], unknown> {
  const tidy = (word: unknown): unknown =>
    typeof word === "string" && !words.includes(word) ? word.trim().toLowerCase().replaceAll("-", "_") : word;
  return z.preprocess(tidy, z.enum(words));
}

/** Returns a schema for text that `compile` accepts without throwing. */
export function compilable(compile: (text: string) => unknown): z.ZodString {
  return z.string().check((context) => {
    try {
      compile(context.value);
    } catch (error) {
      context.issues.push({
        code: "custom",
        message: `cannot be used: ${(error as Error).message}`,
        input: context.value,
      });
    }
  });
}

/** Returns a schema for an object in which an unknown key is an error that suggests the nearest known key. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const error = ({ code, keys }: z.core.$ZodRawIssue): string | undefined => {
    const [key] = code === "unrecognized_keys" ? (keys as string[]) : [];
    return key && `has the unknown key ${showValue(key)}.${suggestion(key, Object.keys(shape))}`;
  };
  return z.strictObject(shape, { error });
}

/** Parses `data`, or throws a user error that names the first wrong place and what belongs there. */
export function validate<T>(schema: z.ZodType<T>, data: unknown, root: JsonPath = []): T {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const issue = result.error.issues[0]!;
  const path = issue.path as JsonPath;
  const found = path.reduce<unknown>((node, key) => (node as Record<string, unknown> | undefined)?.[key], data);
  throw new UserError(`${formatPath([...root, ...path]) || "the content"} ${describeIssue(issue, found)}`);
}

function describeIssue(issue: z.core.$ZodIssue, found: unknown): string {
  const is = `is ${describeFound(found)}.`;
  switch (issue.code) {
    case "invalid_type":
      if (issue.expected === "nonoptional") return `${is} It is required.`;
      return `${is} It must be ${TYPE_NAMES[issue.expected] ?? issue.expected}.`;
    case "invalid_value":
      return is + suggestion(typeof found === "string" ? found : "", issue.values.map(String));
    case "unrecognized_keys":
      return issue.message;
    case "too_small":
      if (issue.minimum === 1 && (issue.origin === "string" || issue.origin === "array")) return "must not be empty.";
      return `${is} It must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      return `${is} It must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}.`;
    default:
      return `${issue.message}.`;
  }
}

export function describeFound(found: unknown): string {
  if (found === undefined) return "missing";
  if (Array.isArray(found)) return "a list";
  if (isObject(found)) return "an object";
  return typeof found === "string" ? showValue(found as Json) : String(found);
}
