import { looksLikeId } from "../identifiers.js";
import { isAmount } from "./amounts.js";
import { type Parts, pattern, type Reader, START } from "./reader.js";

/** `O-7781` has the key `7781|id|o`, so that "order 7781" and a bare 7781 state it, and `R-7781` does not. */
function idKey(id: string): string {
  // A separator matters only between digits: `AB-12` equals `ab12`, but `1-23` differs from `12-3`.
  const plain = id
    .toLowerCase()
    .replace(/ |(?<!\d)[-_]|[-_](?!\d)/g, "")
    .replaceAll("_", "-");
  const [, series, number] = /^([a-z]*)(\d{2,})$/.exec(plain) ?? [];
  if (number === undefined) return `${plain}|id`;
  return series ? `${number}|id|${series}` : `${number}|id`;
}

/** These common terms hold a digit, and would otherwise be read as ids. */
const TERM =
  /^(?:[23]d|2fa|[345]g|b2[bc]|p2p|e2e|mp[34]|utf-?(?:8|16)|base64|sha-?(?:1|256)|md5|oauth2|ipv[46]|covid-?19|co2|i18n|k8s|[ck]?m[23])$/i;

function tokenKeys(_: Parts, token: string): string[] | undefined {
  if (TERM.test(token)) return [];
  if (!/\d/.test(token)) return looksLikeId(token) ? [idKey(token)] : undefined;
  // Digits alone are an id if they have a leading zero or several hyphens. 5-7 is a range.
  if (!/[a-z]/i.test(token)) return /^0\d{2,}$|-.*-|^\d+-0\d/.test(token) ? [idKey(token)] : undefined;
  return isAmount(token) ? undefined : [idKey(token)];
}

const wholeMatch: Reader["keys"] = (_, written) => [idKey(written)];

/** These readers find ids with spaces or hyphens, whose groups would otherwise be read as phone numbers or amounts. */
export const GROUPED_IDS: Reader[] = [
  // This reads an IBAN, such as GB29 NWBK 6016 1331 9268 19. Only the bank's group may be all letters, so that a word
  // after the IBAN is not included.
  {
    kind: "id",
    needs: /[A-Z]\d\d /,
    pattern: /\b[A-Z]{2}\d\d [A-Z\d]{4}(?: (?=[A-Z]{0,3}\d)[A-Z\d]{4}){2,6}(?: (?=[A-Z]{0,2}\d)[A-Z\d]{1,3})?\b/g,
    keys: wholeMatch,
  },
  // This reads a card number, such as 4242 4242 4242 4242, but not a row of years.
  {
    kind: "id",
    needs: /\d{4}[ -]\d{4}/,
    pattern: pattern(START, String.raw`(?!(?:20\d\d ){3})\d{4}([ -])\d{4}\1\d{4}\1\d{4}(?![\w-])`),
    keys: (_, card) => [idKey(card.replace(/\D/g, ""))],
  },
  // The last four digits of "MA 02134-1234" are a detail of the ZIP code.
  {
    kind: "id",
    needs: /\d{5}-/,
    pattern: /(?<=\b[A-Z]{2},? )(?<zip>\d{5})-(?<detail>\d{4})(?![\w-])/g,
    keys: ({ zip, detail }) => [`${zip}|id|${detail}`],
  },
  // This reads a British or Canadian postcode, such as SW1A 1AA or K1A 0B1.
  { kind: "id", pattern: /\b(?:[A-Z]{1,2}\d[A-Z\d]? \d(?![AP]M)[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b/g, keys: wholeMatch },
];

const LABEL =
  "order|invoice|ticket|booking|reservation|confirmation|reference|ref|case|account|customer|tracking|transaction|flight|issue|id";
/** In "order 500 units" and "invoice: 120.50", the number is an amount. */
const NO_AMOUNT = String.raw`(?![\w%-]|[.,]\d| ?[$€£]| (?:dollars|usd|euros?|eur|units|items)\b)`;
/** This matches the start of a version such as 1.2.3, but not the number 1.234.567. */
const THREE_PARTS = String.raw`(?!\d{1,3}(?:\.\d{3}){2,6}(?!\.?\d))(?=\d{1,9}\.\d{1,9}\.\d)`;

export const IDS: Reader[] = [
  // This reads "v2", "version 2.1" and "1.2.3-rc.1". An IP address has this shape too.
  {
    kind: "id",
    needs: /(?:v|version )\d|\d\.\d{1,9}\.\d/i,
    pattern: pattern(
      String.raw`(?<![\w.])(?:v|version |${THREE_PARTS})`,
      String.raw`(?<version>\d{1,9}(?:\.\d{1,9}){0,5}(?:-(?:alpha|beta|rc|dev)[.\d]{0,6}(?<!\.))?)(?![\w-]|\.\d)`,
    ),
    keys: ({ version }) => [`${version!.toLowerCase()}|id`],
  },
  // This reads "#42" and "order number 7781".
  {
    kind: "id",
    needs: /#\d|\d{3}/,
    pattern: pattern(
      String.raw`(?:(?<![\w&])#|\b(?:${LABEL})(?: number| no\.)?(?: is|\.)?:? #?(?=\d{3}))(?<number>\d{1,64})${NO_AMOUNT}`,
    ),
    keys: ({ number }) => [idKey(number!)],
  },
  // This reads any token with a digit or an underscore, but not the groups of "3 000 000". A token that starts with a
  // letter may hold a decimal point, as gpt-4.1 does.
  {
    kind: "id",
    pattern:
      /(?<![A-Za-z\d]|\d[.,']|\d (?=\d{3}\b))(?=[A-Za-z-]{0,64}[\d_])(?:[A-Za-z][A-Za-z-]{0,32}\d{1,9}\.(?=\d))?[A-Za-z\d]{1,512}(?:[-_][A-Za-z\d]{1,512}){0,64}/g,
    keys: tokenKeys,
  },
  // Capitals alone are an id only after a label, as in "code: ZFAWQY". Elsewhere they may be a word like DENIED.
  {
    kind: "id",
    needs: /[A-Z]{5}/,
    pattern:
      /\b[A-Z]{5,8}\b(?<!ED)(?<=\b(?:[Rr]eservation|[Rr]eference|[Cc]ode|[Nn]umber|ID|PNR)(?: is)?:? ["#]?[A-Z]{5,8})/g,
    keys: wholeMatch,
  },
  { kind: "id", pattern: /\b[A-Z]{5,8}\b/g, keys: wholeMatch, isHint: true },
];
