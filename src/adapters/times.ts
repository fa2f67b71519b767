import { parseTime } from "../core/dates.js";
import { ExactInteger } from "../core/json.js";
import { amountOf, type Field, wrongValue } from "./fields.js";

/**
 * Reads a time as milliseconds since 1970, to about a quarter of a microsecond. A bare number's unit is inferred from
 * its size: no two units give a date between 1973 and 5138 for the same number.
 */
export function timeOf(value: Field, key: string): number | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  if (Array.isArray(value) && value.length === 2)
    return (amountOf(value[0], key) ?? 0) * 1e3 + (amountOf(value[1], key) ?? 0) / 1e6;
  const isSpelled = typeof value === "string" || value instanceof ExactInteger;
  const number = isSpelled ? Number(String(value)) : value;
  if (typeof number === "number" && Number.isFinite(number))
    return number > 1e17 ? number / 1e6 : number > 1e14 ? number / 1e3 : number > 1e11 ? number : number * 1e3;
  const time = typeof value === "string" ? parseTime(value) : undefined;
  if (time === undefined) throw wrongValue([key], value, "a time in ISO 8601, or a number since 1970");
  return time;
}

export function durationOf(start: number | undefined, end: number | undefined): number | undefined {
  return start !== undefined && end !== undefined && end >= start ? Math.round((end - start) * 1e3) / 1e3 : undefined;
}
