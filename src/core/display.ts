import { cutAtOrAfter, cutAtOrBefore } from "./graphemes.js";
import { type Json, stringifyJson } from "./json.js";

const VALUE_WIDTH = 48;
const LEAD_IN = 10;

export function clip(text: string, width: number): string {
  return text.length <= width ? text : `${text.slice(0, cutAtOrBefore(text, width - 1))}…`;
}

/** Shortens a text at its start, for when its end says more, as a path's does. */
export function clipStart(text: string, width: number): string {
  return text.length <= width ? text : `…${text.slice(cutAtOrAfter(text, text.length + 1 - width))}`;
}

/** Shortens a text by cutting out its middle, for when both of its ends matter. */
export function clipMiddle(text: string, width: number): string {
  const letters = [...text];
  const half = Math.max(4, (width - 1) >> 1);
  if (letters.length <= 2 * half + 1) return text;
  const [head, tail] = [letters.slice(0, half).join(""), letters.slice(-half).join("")];
  return `${text.slice(0, cutAtOrBefore(text, head.length))}…${text.slice(cutAtOrAfter(text, text.length - tail.length))}`;
}

function jsonOrMissing(value: Json | undefined): string {
  return value === undefined ? "(missing)" : stringifyJson(value);
}

export function showValue(value: Json | undefined, width = VALUE_WIDTH): string {
  const text = jsonOrMissing(value);
  return text.length > width && typeof value === "string" ? `${clip(text, width - 1)}"` : clip(text, width);
}

/**
 * Writes a change as `old -> new`. Two equal values count as a change only when the candidate reuses an id that was
 * given to the baseline run, so that case gets its own wording.
 */
export function showChange(before: Json | undefined, after: Json | undefined, width = VALUE_WIDTH): string {
  if (jsonOrMissing(before) === jsonOrMissing(after))
    return `${showValue(after, width)} again, but this run was given another id`;
  return showChangeParts(before, after, width).join(" -> ");
}

/**
 * Shows the two sides of a change. Long values are cut around their first difference, so that they never look alike.
 */
export function showChangeParts(
  before: Json | undefined,
  after: Json | undefined,
  width = VALUE_WIDTH,
): [string, string] {
  const [a, b] = [jsonOrMissing(before), jsonOrMissing(after)];
  let shared = 0;
  while (shared < a.length && a[shared] === b[shared]) shared++;
  // In a narrow value, the whole lead-in would leave no room for the difference itself.
  const leadIn = Math.min(LEAD_IN, (width - 2) >> 1);
  if (shared < width - leadIn || Math.max(a.length, b.length) <= width) {
    return [showValue(before, width), showValue(after, width)];
  }
  const quote = typeof before === "string" ? '"' : "";
  const tail = (text: string): string => {
    const rest = `${quote}…${text.slice(cutAtOrBefore(text, shared - leadIn))}`;
    return rest.length > width ? clip(rest, width - quote.length) + quote : rest;
  };
  return [tail(a), tail(b)];
}

/** Shows a name from a trace, in quotes unless it is one plain word. */
export function showName(name: string): string {
  return /^[\p{L}\p{N}_][\p{L}\p{N}_./:-]{0,79}$/u.test(name) ? name : showValue(name);
}

/** Rounds to `decimals` places and groups thousands. `toLocaleString` would add 15 ms to every start. */
export function showNumber(value: number, decimals = 2): string {
  return String(Number(value.toFixed(decimals))).replace(/^-?\d{4,}/, (whole) =>
    whole.replace(/\B(?=(\d{3})+$)/g, ","),
  );
}

/** Shows `actual` with as many decimal places as it takes to tell it from `limit`. */
export function showAgainstLimit(actual: number, limit: number, decimals = 2): string {
  let places = decimals;
  while (actual !== limit && places < 12 && actual.toFixed(places) === limit.toFixed(places)) places++;
  return showNumber(actual, places);
}

export function showPercent(share: number): string {
  return `${showNumber(100 * share, 0)}%`;
}

export function showPercentChange(percent: number): string {
  return `${percent > 0 ? "+" : ""}${showNumber(percent, 1)}%`;
}

/** Shows a p-value with two significant digits, or with more if it would otherwise round to `alpha`. */
export function showP(p: number, alpha?: number): string {
  let digits = 2;
  while (p !== alpha && digits < 9 && Number(p.toPrecision(digits)) === alpha) digits++;
  return p < 0.0001 ? "p < 0.0001" : `p = ${Number(p.toPrecision(digits))}`;
}

export function showDollars(amount: number): string {
  if (amount >= 1) return `$${amount.toFixed(2)}`;
  const rounded = Number(amount.toPrecision(3));
  // JavaScript writes a number below one millionth with an exponent, which a price should not have.
  return `$${rounded && Math.abs(rounded) < 1e-6 ? rounded.toFixed(12).replace(/\.?0+$/, "") : rounded}`;
}

export function showDuration(milliseconds: number): string {
  return milliseconds < 1000 ? `${showNumber(milliseconds, 0)} ms` : `${showNumber(milliseconds / 1000, 1)} s`;
}

export function counted(count: number, noun: string): string {
  return `${showNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Joins the first few items and counts the rest, as in "a, b, c, d and 3 more". */
export function listed(items: readonly string[], most = 4): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${showNumber(items.length - most)} more` : "");
}
