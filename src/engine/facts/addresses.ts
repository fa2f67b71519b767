import { ordinalOf } from "./number-words.js";
import { type Parts, pattern, type Reader, START, spellings } from "./reader.js";

const IN_URL = String.raw`[^\s<>"'|\\\[\]()\0\u3000-\u303f\uff0c]`;
/** Without a scheme, a host is told from a file name by "www." or by a common top-level domain. */
const BARE_HOST = String.raw`(?=www\.|(?:[a-z\d-]{1,63}\.){1,4}(?:com|org|net|io|gov|edu|dev|app|ai|co|uk|de|fr|eu|ca|example)(?![\w@(-]|\.\w))`;

export const ONLINE_ADDRESSES: Reader[] = [
  // The key of a web address leaves out the scheme, "www.", a trailing slash and the sentence's punctuation.
  {
    kind: "address",
    needs: /\.[a-z]|:\/\//i,
    pattern: pattern(
      String.raw`(?<![\w@./+-])(?:https?://(?:[^\s/@]{1,128}@)?|${BARE_HOST})`,
      String.raw`(?<host>[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}(?::\d{1,5})?)`,
      String.raw`(?<path>[/?#](?:${IN_URL}|\(${IN_URL}{0,128}\)){0,2048}(?<![.,;:!?]))?`,
    ),
    keys: ({ host, path = "" }) => [host!.toLowerCase().replace(/^www\./, "") + path.replace(/\/$/, "")],
  },
  {
    kind: "address",
    needs: /@/,
    pattern: /(?<![\w.+%-])\w[\w.+%'-]{0,63}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,8}\.[a-z]{2,24}/gi,
    keys: (_, email) => [email.toLowerCase()],
  },
];

const STREET_TYPES = {
  street: "street|st",
  avenue: "avenue|ave",
  boulevard: "boulevard|blvd",
  road: "road|rd",
  drive: "drive|dr",
  lane: "lane|ln",
  court: "court|ct",
  place: "place|pl",
  square: "square|sq",
  parkway: "parkway|pkwy",
  highway: "highway|hwy",
  terrace: "terrace",
  crescent: "crescent",
  circle: "circle|cir",
  plaza: "plaza",
  way: "way",
};
const streetTypeOf = spellings(STREET_TYPES);
const STREET_TYPE = `(?<way>${Object.values(STREET_TYPES).join("|")})`;
/** This matches one word of a street's name, such as "Main", "N." or "5th". */
const NAME_WORD = String.raw`(?:[a-zà-ÿ'-]{1,24}|[a-z]{1,2}\.|\d{1,3}(?:st|nd|rd|th))`;

/** Shortens "northwest" to "nw", and both "fifth" and "5th" to "5". */
function shortForm(word: string): string {
  const shortened = word.replace(/^(?:(n)orth|(s)outh)?(?:(e)ast|(w)est)?$/, "$1$2$3$4");
  return String(ordinalOf(word) ?? /^\d+/.exec(word) ?? shortened);
}

function streetKeys({ number, name, way }: Parts): string[] | undefined {
  const type = streetTypeOf(way!)!;
  const isCapitalised = /^(?:[A-Z\d]\S* )+$/.test(name!) && /^[A-Z]/.test(way!);
  // "12 main street" is an address. "A 2 hour drive" and "5 minutes down the street" are not.
  const isPlainStreet = /street|avenue|boulevard|road/.test(type) && !/\b(?:the|a|on|of|in|per|and|by)\b/.test(name!);
  if (!isCapitalised && !isPlainStreet) return undefined;
  const words = name!.toLowerCase().replaceAll(".", "").trim().split(" ").map(shortForm);
  return [`${number!.toLowerCase()} ${words.join(" ")} ${type}`];
}

const plainStreetKeys: Reader["keys"] = ({ number, name }) => [`${number} ${name!.trim()} street`.toLowerCase()];
const PROPER_NAME = "(?:(?:de|del|della|des|du|da|do|la) ){0,2}(?:[ld]')?[A-ZÀ-Ý][A-Za-zÀ-ÿ-]{1,24}";

export const STREETS: Reader[] = [
  // This reads "12 N. Main St".
  {
    kind: "address",
    needs: new RegExp(String.raw` ${STREET_TYPE}\b`, "i"),
    pattern: pattern(
      START,
      String.raw`(?<![$€£])(?<number>\d{1,6}[a-z]?) (?<name>(?:${NAME_WORD} ){1,3}?)${STREET_TYPE}\b`,
    ),
    keys: streetKeys,
  },
  // This reads "Hauptstraße 12" and "Berliner Str. 12".
  {
    kind: "address",
    needs: /str[a.]/i,
    pattern: /(?<![\wÀ-ÿ-])(?<name>[A-ZÄÖÜ][A-Za-zÀ-ÿ-]{2,32} ?)[Ss]tr(?:aße|asse|\.) (?<number>\d{1,4}[a-z]?)\b/g,
    keys: plainStreetKeys,
  },
  // This reads "12 rue de Rivoli".
  {
    kind: "address",
    needs: /\d,? (?:rue|av|bou)/i,
    pattern: new RegExp(
      String.raw`\b(?<number>\d{1,4}),? (?:[Rr]ue|[Aa]venue|[Bb]oulevard) (?<name>${PROPER_NAME})`,
      "g",
    ),
    keys: plainStreetKeys,
  },
  // This reads "Calle Mayor, 12".
  {
    kind: "address",
    needs: /alle |Avenida|Via |Rua /,
    pattern: new RegExp(
      String.raw`\b(?:[Cc]alle|Avenida|Via|Rua) (?<name>${PROPER_NAME}(?: ${PROPER_NAME})?),? (?<number>\d{1,4})\b`,
      "g",
    ),
    keys: plainStreetKeys,
  },
];

/** Country calling codes of one and two digits are listed. All others have three. */
const COUNTRY = /^(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})/;
/** This matches +44 (0)20 7946 0958, but not the amount +12345678.50. */
const INTERNATIONAL = String.raw`\(?\+\d{1,15}(?!\.\d\d?\b(?!\.\d))(?:(?:\) ?|[ .-]| ?\()\d{1,12}){0,7}`;
/** This matches (415) 555-0132 and 1-800-555-0132. */
const NORTH_AMERICAN = String.raw`(?:1[ .-]?)?(?:\(\d{3}\)[ -]?|\d{3}[ .-])\d{3}[ .-]?\d{4}`;
/** This matches 020 7946 0958 and 02079460958. */
const WITH_LEADING_ZERO = String.raw`(?<!\d )(?:\(0\d{1,4}\)|0\d{1,4})(?:[ ./-]\d{2,8}){1,5}|0\d{9,13}`;

/** The key starts with the national number, so that it matches the same digits written without any grouping. */
function phoneKeys(_: Parts, written: string): string[] | undefined {
  const digits = written.replace("(0)", "").replace(/\D/g, "");
  if (digits.length < 8 || digits.length > 17 || /^0\.\d+$/.test(written)) return undefined;
  if (!/^\(?\+|^00|^1\D/.test(written)) return [digits.replace(/^0/, "")];
  const international = digits.replace(/^00/, "");
  const country = COUNTRY.exec(international)![0];
  return [`${international.slice(country.length).replace(/^0/, "")}|+${country}`];
}

export const PHONES: Reader[] = [
  {
    kind: "address",
    needs: /(?:\d[ ()./-]{0,2}){8}/,
    pattern: pattern(START, String.raw`(?:${INTERNATIONAL}|${NORTH_AMERICAN}|${WITH_LEADING_ZERO})(?!\w|-\w)`),
    keys: phoneKeys,
  },
];
