import stableStringify from "fast-json-stable-stringify";
import { ExactInteger, isObject, type Json, type JsonObject, mapLeaves } from "./json.js";

/** Text below U+0300 is always in NFC, so most strings need no work. */
const MAY_NEED_NORMALISING = /[\u0300-\uffff\r]/;

export function canonicalText(text: string): string {
  return MAY_NEED_NORMALISING.test(text) ? text.replace(/\r\n?/g, "\n").normalize("NFC") : text;
}

/**
 * Normalises a value for comparison. Keys and text get Unicode NFC and LF line ends, and an integer beyond 2^53 becomes
 * an `ExactInteger`. Unchanged parts are not copied.
 */
export function canonical(value: Json): Json {
  if (typeof value === "string") return canonicalText(value);
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? new ExactInteger(BigInt(value).toString()) : value;
  }
  if (Array.isArray(value)) return value.some((item) => !isCanonical(item)) ? value.map(canonical) : value;
  if (!isObject(value) || isCanonical(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [canonicalText(key), canonical(item)]));
}

function isCanonical(value: Json): boolean {
  if (typeof value === "string") return canonicalText(value) === value;
  if (typeof value === "number") return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (Array.isArray(value)) return value.every(isCanonical);
  if (!isObject(value)) return true;
  for (const key in value) if (canonicalText(key) !== key || !isCanonical(value[key]!)) return false;
  return true;
}

/** Returns a string that two canonical values share exactly when they are equal, for use as a map's key. */
export function valueKey(value: Json): string {
  if (typeof value !== "object") return typeof value === "string" ? JSON.stringify(value) : String(value);
  // Canonical text holds no CR, so a CR tells an exact integer from a string of the same digits.
  return stableStringify(mapLeaves(value, (leaf) => (leaf instanceof ExactInteger ? `\r${leaf}` : leaf)));
}

/** Compares two values deeply, ignoring the order of keys. */
export function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => sameValue(item, b[i]));
  if (a instanceof ExactInteger) return b instanceof ExactInteger && a.digits === b.digits;
  return isObject(b) && sameEntries(a, b);
}

function sameEntries(a: JsonObject, b: JsonObject): boolean {
  let unmatched = 0;
  for (const key in a) {
    if (!Object.hasOwn(b, key) || !sameValue(a[key], b[key])) return false;
    unmatched++;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0;
}

function mix(hash: number, next: number): number {
  const mixed = Math.imul(hash ^ next, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

function hashText(text: string): number {
  let hash = 1;
  for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  return hash;
}

/** Returns a quick 32-bit hash. Equal canonical values have the same hash, whatever the order of their keys. */
export function hashOf(value: Json): number {
  if (typeof value === "string") return hashText(value);
  if (typeof value === "number" && value === (value | 0)) return mix(2, value);
  if (typeof value !== "object" || value === null || value instanceof ExactInteger) return hashText(String(value));
  if (Array.isArray(value)) return value.reduce<number>((hash, item) => mix(hash, hashOf(item)), 3);
  let hash = 4;
  for (const key in value) hash = (hash + mix(hashText(key), hashOf(value[key]!))) | 0;
  return hash;
}
