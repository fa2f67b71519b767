/**
 * This module finds the facts in a text: amounts, dates, times, ids and addresses. Readers run from the most specific
 * spelling to the most general. Each blanks out what it has read, so that the digits of a date or an id are not read
 * again as an amount.
 */
import { ensure } from "../../core/collections.js";
import { ONLINE_ADDRESSES, PHONES, STREETS } from "./addresses.js";
import { amountsIn } from "./amounts.js";
import { DATES, WEEKDAYS } from "./dates.js";
import { GROUPED_IDS, IDS } from "./ids.js";
import type { Fact, Parts, Reader } from "./reader.js";
import { TIMES } from "./times.js";
import { CONVERSIONS, currencyOf } from "./units.js";
import { INCIDENTAL, NUMBER_WORDS } from "./vague-numbers.js";

export type { Fact };

const READERS: Reader[] = [
  ...ONLINE_ADDRESSES,
  ...GROUPED_IDS,
  ...DATES,
  ...WEEKDAYS,
  ...TIMES,
  ...PHONES,
  ...STREETS,
  ...INCIDENTAL,
  ...IDS,
  ...NUMBER_WORDS,
];
const MASKS = /\[(?:REDACTED[^\]\n]{0,80}|ignored)\]|hash:[\da-f]{32}/g;
/** This matches full-width forms and unusual spaces. A full-width comma is matched only between digits. */
const WIDE = /[\uff01-\uff0b\uff0d-\uff5e\uffe0-\uffe6\u00a0\u2007-\u200a\u202f]|(?<=[０-９])，(?=[０-９])/g;
/** This matches the marks for emphasis and code, but not an underscore inside a name, a path or an e-mail address. */
const MARKDOWN = /\*(?! \d)|(?<=\S)\*|`|(?<![\w/-])_{1,2}|_{1,2}(?![\w@/(-])/g;

/** Removes masks and markup, and converts digits, spaces, dashes and apostrophes to ASCII. */
function plainText(text: string): string {
  return text
    .replace(MASKS, "\0")
    .replace(WIDE, (wide) => wide.normalize("NFKC"))
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (arabicDigit) => String(arabicDigit.charCodeAt(0) % 16))
    .replace(/[\u2010-\u2013\u2212]/g, "-")
    .replaceAll("’", "'")
    .replaceAll("{,}", ",") // LaTeX writes 1{,}000.
    .replaceAll("\\n", "\n") // An answer in JSON escapes its line breaks.
    .replace(/(?<=\d)\*(?=\d)/g, " * ")
    .replace(/\\(?=[$%_#.-])/g, "")
    .replace(MARKDOWN, "")
    .replace(/ {2,}/g, " ");
}

function read(text: string): { facts: Fact[]; hints: Set<string> } {
  const firsts = new Map<string, { fact: Fact; at: number }>();
  const hints = new Set<string>();
  const add = (fact: Fact, at: number): void => {
    if (at < (firsts.get(fact.key)?.at ?? Infinity)) firsts.set(fact.key, { fact, at });
  };
  let unread = plainText(text);
  for (const { kind, pattern, keys, needs, isHint } of READERS) {
    if (needs?.test(unread) === false) continue;
    let blanked = "";
    for (let match = pattern.exec(unread); match; match = pattern.exec(unread)) {
      const { 0: written, index: at, groups } = match;
      const found = keys(groups as Parts, written);
      if (found === undefined) {
        // A fact may start at the next word, as "5 June" does in "7 to 5 June".
        pattern.lastIndex = at + (written.indexOf(" ") + 1 || written.length);
        continue;
      }
      for (const key of found) isHint ? hints.add(key) : add({ kind, key, text: written }, at);
      blanked += unread.slice(blanked.length, at) + "\0".repeat(written.length);
    }
    unread = blanked + unread.slice(blanked.length);
  }
  for (const { fact, at } of amountsIn(unread)) add(fact, at);
  return { facts: [...firsts.values()].sort((a, b) => a.at - b.at).map(({ fact }) => fact), hints };
}

/** Returns each fact of a text once, in order. */
export function factsIn(text: string): Fact[] {
  return read(text).facts;
}

/** Returns a test for the facts that a text states only by a hint, as "both" states 2 and "free" states $0. */
export function hintedBy(text: string): (fact: Fact) => boolean {
  const hinted = new Set([...read(text).hints].flatMap(readingsOf));
  // Zero is the same amount in every unit.
  return ({ kind, key }) =>
    readingsOf(kind === "number" && key.startsWith("0|") ? "0" : key).some((reading) => hinted.has(reading));
}

/**
 * Returns the keys that a key may stand for: both readings of an ambiguous date, or a duration in its common unit too.
 */
function readingsOf(key: string): string[] {
  const [, first, second, year] = /^(month .*) or ([^|]*)(.*)$/.exec(key) ?? [];
  if (first) return [first + year, second! + year];
  const [value, unit = ""] = key.split("|");
  const [factor, commonUnit] = CONVERSIONS.get(unit) ?? [];
  return factor ? [key, `${Number((Number(value) * factor).toPrecision(12))}${commonUnit}`] : [key];
}

/** 6362.81 may be rounded to 6362.8 or 6363, as long as three digits remain. Money is never rounded. */
function roundingsOf(key: string): string[] {
  const [, value, decimals, detail = "", unit = ""] = /^(-?\d{1,12}\.(\d+))(\|([^|]*).*)?$/.exec(key) ?? [];
  if (value === undefined || unit === "id" || currencyOf(unit)) return [];
  return Array.from({ length: decimals!.length }, (_, places) => Math.round(Number(`${value}e${places}`)))
    .map((digits, places) => (Math.abs(digits) >= 100 ? `${Number(`${digits}e-${places}`)}${detail}` : ""))
    .filter((rounded) => rounded !== "");
}

/** Returns the less detailed forms of a key, such as `3:00` and `3:00|pm` for `3:00|pm|UTC`. */
function coarser(key: string): string[] {
  return [...[...key.matchAll(/\|/g)].map(({ index }) => key.slice(0, index)), ...roundingsOf(key)];
}

/** Returns the parts that a date also states. For example, May 6, 2024 states "the 6th", "May 2024" and "2024". */
function partsOfDate(key: string): string[] {
  const [, month, day, year] = /^(month \d+)(?: day (\d+))?(?:\|(\d+))?$/.exec(key) ?? [];
  return [...(day ? [`${day}|nth`] : []), ...(year ? [`${month}|${year}`, year] : [])];
}

interface Index {
  size: number;
  /** These keys are in the text. Each also matches a fact that only adds detail to it. */
  explicit: Set<string>;
  /** These are the less detailed forms of the explicit keys. Each matches only itself. */
  implied: Set<string>;
}
/** The same fact is looked up in every run, so its other forms are cached. */
const knownForms = new WeakMap<Fact, { readings: string[]; lessDetailed: string[] }>();
const indexes = new WeakMap<ReadonlyMap<string, Fact>, Index>();

/** The index is cached for each map, so that looking up all the facts of a long text takes linear time. */
function indexOf(stated: ReadonlyMap<string, Fact>): Index {
  const known = indexes.get(stated);
  if (known?.size === stated.size) return known;
  const explicit = new Set([...stated.keys()].flatMap(readingsOf));
  const implied = new Set([...explicit].flatMap((key) => [...coarser(key), ...partsOfDate(key)]));
  const index = { size: stated.size, explicit, implied };
  indexes.set(stated, index);
  return index;
}

/**
 * Tells whether a text whose facts are `stated` states `fact`, perhaps with more or less detail that does not
 * contradict it. For example, "20" states "$20", and "20 euros" does not.
 */
export function states(stated: ReadonlyMap<string, Fact>, fact: Fact): boolean {
  if (stated.has(fact.key)) return true;
  const { explicit, implied } = indexOf(stated);
  const { readings, lessDetailed } = ensure(knownForms, fact, () => {
    const keys = readingsOf(fact.key);
    return { readings: keys, lessDetailed: keys.flatMap(coarser) };
  });
  return readings.some((key) => explicit.has(key) || implied.has(key)) || lessDetailed.some((key) => explicit.has(key));
}
