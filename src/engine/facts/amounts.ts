/** This module finds amounts. It reads a number first, and then the sign, scale and unit around it. */
import { FIRST_WORD, leadingNumber } from "./number-words.js";
import { type Fact, pattern } from "./reader.js";
import { currencyOf, scaleOf, unitOf } from "./units.js";

const DIGITS = [
  String.raw`[1-9]\d{0,2}(?:,\d\d){0,3}(?:,\d{3}){1,6}(?:\.\d{1,18})?`, // 1,234.50 and 1,23,456
  String.raw`[1-9]\d{0,2}(?:[ ']\d{3}){1,6}(?:[.,]\d{1,18})?`, // 1 234,50 and 1'234.50
  String.raw`[1-9]\d{0,2}(?:(?:\.\d{3}){1,6},\d{1,18}|(?:\.\d{3}){2,6})`, // 1.234,50 and 1.234.567
  String.raw`(?<!\d,)\d{1,18},\d{1,2}(?!,\d)|0,\d{1,18}`, // 12,50, but not the list 1,2,3
  String.raw`\d{1,64}(?:\.\d{1,18})?|(?<![\w.\0])\.\d{1,18}`, // 12.50 and .5
].join("|");
const NUMBER = pattern(String.raw`(?<!\d)(?<digits>${DIGITS})(?!\d)|\b${FIRST_WORD}\b`);
/** The dash in "5-7" and "10%-20%" is not a minus sign, and neither is the word in "9 minus 2". */
const MINUS = /(?:(?<![\w%)€\0-])-|(?<!\d )\b(?:minus|negative) )$/i;
/** The longest unit is "degrees fahrenheit". */
const LONGEST_UNIT = 18;
const LONGEST_WORDS = 160;

/** Finds the longest name that a text starts with, as whole words, perhaps after a space or a hyphen. */
function leadingName(text: string, nameOf: (word: string) => string | undefined): { name?: string; length: number } {
  const start = /^[ -](?![$€£]\d)/.test(text) ? 1 : 0;
  if (!/[^\s\d,.:;/()]/.test(text[start] ?? "")) return { length: 0 };
  for (let end = Math.min(text.length, start + LONGEST_UNIT); end > start; end--) {
    // The name must end its word, except that minutes may follow without a space, as in "1h30m".
    const name = /^(?:[a-z]|\d(?!\d?m))/i.test(text.slice(end, end + 3)) ? undefined : nameOf(text.slice(start, end));
    if (name) return { name, length: end };
  }
  return { length: 0 };
}

/** Finds the currency that a text ends with, as in "US$", "EUR " and "$-". */
function trailingCurrency(text: string): { name?: string; length: number } {
  const written = /(?:(?:\b[a-z]{1,2}|\bus )?\$|[€£¥₹₩₽₿]|\b(?:[a-z]{3}|kr|rs\.?))(?= ?-?$)/i.exec(text);
  const name = written && currencyOf(written[0]);
  return name ? { name, length: text.length - written.index } : { length: 0 };
}

/** Returns `digits` times ten to the `power` in canonical form. It works on text, since a float would round. */
function decimal(digits: string, power: number, unit: string | undefined): string {
  // "1,500" is a whole number, and so is "1.500" if it counts euros.
  const isWhole = unit === "eur" && power === 0 ? /^[1-9]\d{0,2}(?:[.,]\d{3})+$/ : /^[1-9][^.]*,\d{3}$|\.\d+\.\d+$/;
  const point = isWhole.test(digits) ? -1 : digits.search(/[.,]\d+$/);
  const fraction = (point === -1 ? "" : digits.slice(point + 1)).padEnd(power, "0");
  const whole = (point === -1 ? digits : digits.slice(0, point)).replace(/\D/g, "") + fraction.slice(0, power);
  return `${whole.replace(/^0+/, "") || "0"}.${fraction.slice(power)}`.replace(/\.?0*$/, "");
}

/** Reads the smaller unit's part of "5 dollars and 20 cents" or "2 hours 30 minutes". */
function minorUnitPart(text: string, unit: string | undefined): { value: number; length: number } | undefined {
  const expected = unit === "hour" ? "minute" : /^(?:\$|eur)/.test(unit ?? "") ? "cent" : undefined;
  const separator = expected && /^(?:,? and |,? |)/.exec(text)?.[0];
  if (separator === undefined) return undefined;
  const digits = /^\d\d?/.exec(text.slice(separator.length))?.[0];
  const number = digits
    ? { value: Number(digits), length: digits.length }
    : leadingNumber(text.slice(separator.length));
  const rest = text.slice(separator.length + number.length);
  const minor = leadingName(rest, (word) => (word === "m" ? "minute" : unitOf(word)));
  if (number.length === 0 || minor.name !== expected) return undefined;
  return { value: number.value, length: separator.length + number.length + minor.length };
}

/** Yields each amount in a text, with the position at which it starts. */
export function* amountsIn(text: string): Generator<{ fact: Fact; at: number }> {
  let end = 0;
  for (const { index, groups } of text.matchAll(NUMBER)) {
    if (index < end) continue;
    const before = text.slice(Math.max(0, index - LONGEST_UNIT), index);
    // In "20 EUR 30", the currency belongs to the amount before.
    const currency = trailingCurrency(text.slice(Math.max(end, index - LONGEST_UNIT), index));
    const minus = MINUS.exec(before.slice(0, before.length - currency.length))?.[0] ?? "";
    const isNegative = minus !== "" || (currency.name !== undefined && before.endsWith("-"));
    const rest = (): string => text.slice(end, end + LONGEST_WORDS);

    end = index;
    const words = groups!.digits ? undefined : leadingNumber(rest());
    const digits = groups!.digits ?? String(words!.value);
    end += words?.length ?? digits.length;

    // "5m" may be metres or minutes, while "$5m" and "5M" are millions.
    const scale = leadingName(rest(), (word) => (/^[mb]$/.test(word) && !currency.name ? undefined : scaleOf(word)));
    end += scale.length;
    const after = leadingName(rest(), currency.name ? currencyOf : unitOf);
    end += after.length;
    // In "CAD 20 dollars" and "$20 CAD", the more specific currency wins.
    let unit = currency.name?.includes("|") ? currency.name : (after.name ?? currency.name);
    let value = decimal(digits, Number(scale.name ?? 0), unit);

    const minor = value.includes(".") ? undefined : minorUnitPart(rest(), unit);
    if (minor && unit === "hour") [value, unit] = [String(Number(value) * 60 + minor.value), "minute"];
    else if (minor) value = decimal(`${value}.${String(minor.value).padStart(2, "0")}`, 0, undefined);
    end += minor?.length ?? 0;

    const at = index - currency.length - minus.length;
    const key = `${isNegative && value !== "0" ? "-" : ""}${value}${unit ? `|${unit}` : ""}`;
    yield { fact: { kind: "number", key, text: text.slice(at, end) }, at };
  }
}

/** Tells whether a token of letters and digits is an amount, as `USD20`, `20kg` and `5-star` are. Seat `12B` is not. */
export function isAmount(token: string): boolean {
  if (/^\d+h\d+m(?:in)?$/.test(token)) return true;
  const [, prefix, suffix] = /^([a-z]*)-?\d+(?:[-.]\d+)?(\D*)$/i.exec(token) ?? [];
  if (suffix === undefined) return false;
  if (prefix) return suffix === "" && currencyOf(prefix) !== undefined;
  if (/^[A-Ha-f]$/.test(suffix)) return false;
  return /^(?:[xs]|lbs?|oz|ft|mph|(?:-[A-Z]?[a-z]{2,})+)$/.test(suffix) || !!(unitOf(suffix) ?? scaleOf(suffix));
}
