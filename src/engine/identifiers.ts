import { forEachLeaf, type Json, type JsonLeaf } from "../core/json.js";

/** This matches a token inside text that could be an id. */
export const TOKEN = /[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+){0,64}/g;
const LONGEST_ID = 512;
/** Ids this long are generated, whatever they start with. */
const RANDOM_LENGTH = 20;
const ID_KEY =
  /(?:^|[_-])(?:[uUgG][uU])?[iI][dD]s?$|[a-z\d](?:Id|ID|Uuid|UUID)s?$|(?:^|[_-])(?:token|cursor|ref|handle)$|[a-z](?:Token|Cursor|Ref|Handle)$|^number$|^(?:issue|pull|pr|ticket|order|invoice)_?[nN]umber$/;
const GENERATED =
  /^(?:[a-z]{1,12}[_-])?(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{24,64})$|^[a-z]{2,8}_[a-z\d]{14,64}$|^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:(?!00(?:\.0+)?(?:[Z+-]|$))\d\d\S{0,16}$/i;
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
/** These tokens mix letters and digits but are amounts or times. A change in one must never pass as a new id. */
const QUANTITY = new RegExp(
  `^(?:\\d{1,9}-?[a-z]{1,3}|\\d+-?(?:second|minute|hour|day|night|week|month|year|mile|unit|item|percent|star)s?|` +
    `(?:usd|eur|gbp|jpy|cny|inr|chf|cad|aud)-?\\d+|\\d{4}-?\\d\\d-?\\d\\dt\\d*z?(?:-\\d+)?|\\d{4}-[qw]\\d+|q\\d-\\d{4}|(?:\\d+-?)?${MONTH}-?[\\d-]*)$`,
  "i",
);

/** Tells whether a key says that its value is an id, as `id`, `order_id`, `userIds` and `next_cursor` do. */
export function isIdKey(key: string): boolean {
  return ID_KEY.test(key);
}

/** Tells whether a key holds a handle that lasts for one run, as `cursor`, `session_id` and `pageToken` do. */
export function isHandleKey(key: string): boolean {
  return /cursor|handle|session|(?:page|next|access|auth|csrf|continuation)[_-]?token|(?:job|task|query|search|quote|request|upload)[_-]?id/i.test(
    key,
  );
}

/** Tells whether a program generated a value, such as a UUID, a hash or a timestamp that is not on the minute. */
export function looksGenerated(value: unknown): boolean {
  return typeof value === "string" && GENERATED.test(value);
}

/** Tells whether a token is an id under any key, as `O-7781`, `cus_NffrFeUfNV` and UUIDs are. */
export function looksLikeId(token: string): boolean {
  if (token.length < 3 || token.match(TOKEN)?.[0] !== token) return false;
  if (!/\d/.test(token)) return /^[a-z]{2,8}_(?=.{10})(?:[a-z]*[A-Z]){3}[A-Za-z]*$/.test(token);
  return /[a-z]/i.test(token) ? !QUANTITY.test(token) : /^\d{8}-\d{4}-/.test(token);
}

/**
 * Tells whether two ids could come from one series, as `T-100` and `T-200` could. `staging-db1` and `prod-db1`, or
 * `viewer` and `admin`, are names that somebody chose, so swapping them is a change.
 */
export function areOfSameSeries(a: string, b: string): boolean {
  if (a.length >= RANDOM_LENGTH && a.length === b.length && /\d/.test(a) && /\d/.test(b)) return true;
  const stem = (id: string): string => /^(?:[A-Za-z]+[-_:/.])*(?:[a-z]{2,}(?=\d{1,2}$))?/.exec(id)![0];
  if (stem(a) !== stem(b)) return false;
  return /\d/.test(a + b) || (a.length === b.length && (stem(a) !== "" || /[A-Z].*[A-Z]/.test(a)));
}

export function leafText(leaf: JsonLeaf): string | undefined {
  return leaf === null || typeof leaf === "boolean" || leaf === "" ? undefined : String(leaf);
}

/**
 * Visits each value that is too specific to be guessed: ids, long numbers, codes, paths and addresses, but not `true`,
 * `1` or plain words.
 */
export function forEachDistinctive(value: Json, visit: Visit): void {
  forEachLeaf(value, (leaf, key) => {
    const text = leafText(leaf);
    if (text === undefined) return;
    if (text.length <= LONGEST_ID && isIdKey(key)) visit(text, true, key, false);
    if (typeof leaf === "string") scanText(text, key, visit);
    else if (text.length >= 4) visit(text, false, key, false);
  });
}

/**
 * `namedAsId` is true if the value's key, or a `#` before it, marks it as an id. `inText` is true if it was found by
 * scanning a string.
 */
type Visit = (text: string, namedAsId: boolean, key: string, inText: boolean) => void;

/** A distinctive word has a digit, an underscore, a slash, an at sign, five capitals or an inner dot. */
const DISTINCTIVE_MARK = /[\d@/_]|[A-Z]{5}|\.[a-z]/;
const MARKED_WORD = new RegExp(
  String.raw`(?<![\w@./-])(?=[a-zA-Z.-]*?(?:${DISTINCTIVE_MARK.source}))[\w@./-]{2,510}[\w/]`,
  "g",
);
const DIGITS = /^\d+$/;

function scanText(text: string, key: string, visit: Visit): void {
  // Most of a result is prose, which this simple search skips several times faster than `MARKED_WORD` would.
  const firstMark = text.search(DISTINCTIVE_MARK);
  if (firstMark === -1) return;
  if (text.includes("#")) for (const [number] of text.matchAll(/(?<=#)\d+\b/g)) visit(number, true, key, true);
  for (const word of text.slice(text.lastIndexOf(" ", firstMark) + 1).match(MARKED_WORD) ?? []) {
    if (DIGITS.test(word)) {
      if (word.length >= 4) visit(word, false, key, word !== text);
      continue;
    }
    const tokens = word.match(TOKEN) ?? [];
    if (tokens[0] !== word && word.length >= 6) visit(word, false, key, true);
    for (const token of tokens) {
      if ((token.length >= 4 && /\d|^[A-Z]{5,}$/.test(token)) || looksLikeId(token)) visit(token, false, key, true);
    }
  }
}
