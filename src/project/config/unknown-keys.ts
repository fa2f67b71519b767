import * as z from "zod";
import { nearestWord } from "../../core/errors.js";
import { formatPath, isObject } from "../../core/json.js";
import { settingsSchema } from "../../core/schemas/settings.js";

/** Returns a warning for each key of `data` that is not a setting. */
export function unknownKeys(data: unknown, schema: z.core.$ZodType = settingsSchema, path: string[] = []): string[] {
  const inner = unwrapOptional(schema);
  if (!isObject(data)) return [];
  return Object.entries(data).flatMap(([key, value]) => {
    if (inner instanceof z.ZodRecord) return unknownKeys(value, inner.valueType, [...path, key]);
    // In a closed object an unknown key is an error, which validation reports later.
    if (!(inner instanceof z.ZodObject) || inner.def.catchall) return [];
    if (Object.hasOwn(inner.shape, key)) return unknownKeys(value, inner.shape[key], [...path, key]);
    const meant = pathsOf(key, inner, path)[0] ?? nearestKeyIn(key, inner, path) ?? pathsOf(key, settingsSchema, [])[0];
    return [
      `${formatPath([...path, key])} is not a setting, so it has no effect.${meant ? ` Did you mean ${meant}?` : ""}`,
    ];
  });
}

function unwrapOptional(schema: z.core.$ZodType): z.core.$ZodType {
  return schema instanceof z.ZodOptional ? schema.unwrap() : schema;
}

function nearestKeyIn(key: string, table: z.ZodObject, path: string[]): string | undefined {
  const word = nearestWord(key, Object.keys(table.shape));
  return word && formatPath([...path, word]);
}

/** Lists the paths under `schema` at which `key` is valid, to help with a key that is in the wrong table. */
function pathsOf(key: string, schema: z.core.$ZodType, path: string[]): string[] {
  const inner = unwrapOptional(schema);
  if (inner instanceof z.ZodRecord) return pathsOf(key, inner.valueType, [...path, "NAME"]);
  if (!(inner instanceof z.ZodObject)) return [];
  return Object.entries(inner.shape).flatMap(([name, child]) =>
    name === key ? [formatPath([...path, name])] : pathsOf(key, child, [...path, name]),
  );
}
