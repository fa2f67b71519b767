import { ExactInteger, isObject, type Json, type JsonObject } from "../../../core/json.js";
import { MAX_DEPTH } from "../../../core/limits.js";
import { type Field, FieldError, listOf, objectOf } from "../../fields.js";

/** Phoenix nests attributes by the parts of their names. */
const NESTED_ROOTS = ["openinference", "gen_ai", "llm", "traceloop"];

/** Returns a span's attributes as one flat map. They may be given as a map, or as a list of keys and values. */
export function attributesOf(raw: Field, depth = 0): JsonObject {
  if (!Array.isArray(raw)) {
    const map = objectOf(raw);
    return NESTED_ROOTS.some((root) => isObject(map[root])) ? flattened(map, "", {}, 0) : map;
  }
  const map: JsonObject = Object.create(null);
  for (const pair of raw) {
    const { key, value = null } = objectOf(pair);
    if (typeof key === "string") map[key] = unwrapped(value, depth);
  }
  return map;
}

/** OTLP wraps each value in an object that names its type. */
function unwrapped(value: Json, depth: number): Json {
  if (!isObject(value)) return value;
  const plain =
    value.stringValue ??
    value.string_value ??
    value.doubleValue ??
    value.double_value ??
    value.boolValue ??
    value.bool_value;
  if (plain !== undefined) return plain;
  const whole = value.intValue ?? value.int_value;
  if (typeof whole === "string") return Number.isSafeInteger(Number(whole)) ? Number(whole) : new ExactInteger(whole);
  checkDepth(depth);
  const [list, map] = [value.arrayValue ?? value.array_value, value.kvlistValue ?? value.kvlist_value];
  if (list) return listOf(objectOf(list).values).map((item) => unwrapped(item, depth + 1));
  if (map) return { ...attributesOf(listOf(objectOf(map).values), depth + 1) };
  return whole ?? value.bytesValue ?? value.bytes_value ?? null;
}

/** Flattens nested attributes. Inner objects are kept too, since a vocabulary may need one whole, such as arguments. */
function flattened(node: Json, prefix: string, map: JsonObject, depth: number): JsonObject {
  checkDepth(depth);
  for (const [key, value] of Object.entries(node as JsonObject)) {
    map[prefix + key] = value;
    if (isObject(value) || Array.isArray(value)) flattened(value, `${prefix}${key}.`, map, depth + 1);
  }
  return map;
}

function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH)
    throw new FieldError(
      ["attributes"],
      `is nested more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it.`,
    );
}
