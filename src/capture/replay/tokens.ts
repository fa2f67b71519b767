import type { Cassette } from "../../core/schemas/cassette.js";
import { areOfSameSeries } from "../../engine/identifiers.js";
import { TIME } from "../../engine/times/spelling.js";

/** A token is a time, a decimal number or a word. A word ends where a date starts, as in `report_2026-01-31`. */
export const TOKEN = new RegExp(String.raw`${TIME}|\d+\.\d+|(?:(?!\d{4}-\d\d-\d\d(?!\d))[\w-]){1,512}`, "g");

export function tokensIn(line: string): string[] {
  return line.match(TOKEN) ?? [];
}

/** Returns the recorded tokens that may have other values in a replay. */
export function varyingTokensOf({ volatile, clock }: Pick<Cassette, "volatile" | "clock">): Set<string> {
  return new Set([...volatile.keys(), ...Object.keys(clock?.leeway ?? {})]);
}

/** Tells whether one generator of ids could have made both. */
export function areSiblingIds(a: string, b: string): boolean {
  const isNumber = (id: string): boolean => /^\d+$/.test(id);
  if (a.length === b.length && a.length >= 8 && /\d/.test(a) === /\d/.test(b) && !/^[a-z]+[-_]/i.test(a)) return true;
  if (Math.abs(a.length - b.length) > Math.max(2, a.length / 4)) return false;
  return areOfSameSeries(a, b) && (a.length >= 6 || isNumber(a) === isNumber(b));
}
