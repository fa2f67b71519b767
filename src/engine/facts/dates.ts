import { ORDINAL, ordinalOf } from "./number-words.js";
import { type Parts, pattern, type Reader, START, spellings } from "./reader.js";

/** The months are spelled in English, German, French, Spanish, Italian, Portuguese and Dutch. */
const MONTHS = {
  1: "january|januar|januari|janvier|enero|gennaio|janeiro|jan",
  2: "february|februar|februari|février|febrero|febbraio|fevereiro|feb",
  3: "march|märz|mars|marzo|março|maart|mar",
  4: "april|avril|abril|aprile|apr",
  5: "may|mai|mayo|maggio|maio|mei",
  6: "june|juni|juin|junio|giugno|junho|jun",
  7: "july|juli|juillet|julio|luglio|julho|jul",
  8: "august|août|agosto|augustus|aug",
  9: "september|septembre|septiembre|settembre|setembro|sep|sept",
  10: "october|oktober|octobre|octubre|ottobre|outubro|oct|okt",
  11: "november|novembre|noviembre|novembro|nov",
  12: "december|dezember|décembre|diciembre|dicembre|dezembro|dec|dez",
};
const monthOf = spellings(MONTHS);
const HAS_MONTH = new RegExp(`(?<![a-z])(?:${Object.values(MONTHS).join("|")})(?![a-z])`, "i");
/** This matches any word, and `monthOf` tells whether it is a month. */
const MONTH = "(?<name>[a-zà-ÿ]{3,10})(?![a-zà-ÿ])";
const DAY = String.raw`(?:\d\d?(?:st|nd|rd|th|er|º)?|${ORDINAL})`;
/** The number in "May 5%", "May 5:30", "May 5,000" and "May 5 pm" is not a day. */
const DAY_END = String.raw`(?![\w%]|[.:]\d|,\d{3}\b| ?[ap]\.?m\b| dollars| euros)`;
const YEAR = String.raw`(?<year>(?:1[6-9]|2[01])\d\d)(?!\w|[.,]\d| ?[$€£]| dollars| euros)`;
export const UNTIL = "(?: ?- ?| (?:to|and|or|through|until) )";

function monthAndDay(month: number, day: number): string | undefined {
  return month >= 1 && month <= 12 && day >= 1 && day <= 31 ? `month ${month} day ${day}` : undefined;
}

function withYear(date: string, year: string | undefined): string {
  if (year === undefined) return date;
  const century = year.length === 4 ? "" : Number(year) < 69 ? "20" : "19";
  return `${date}|${century}${year}`;
}

function dateKeys({ year, name, month, day, lastDay }: Parts, written: string): string[] | undefined {
  // The "may" in "You may first" and "2 may be late" is not a month.
  if (/^(?:\w+ may|may [a-z]+)$/.test(written) && !/\d[a-z]/.test(written)) return undefined;
  const days = (lastDay ? [day!, lastDay] : [day!]).map((each) => ordinalOf(each) ?? Number.parseInt(each, 10));
  if (lastDay && days[1]! <= days[0]!) return undefined;
  const dates = days.map((each) => monthAndDay(Number(name ? monthOf(name) : month), each));
  return dates.every((date) => date !== undefined) ? dates.map((date) => withYear(date, year)) : undefined;
}

/** The key of 05/06/2024 holds both May 6 and June 5. With dots, the day always comes first. */
function numericDateKeys({ first, separator, second, year }: Parts): string[] | undefined {
  const monthFirst = separator === "." ? undefined : monthAndDay(Number(first), Number(second));
  const readings = new Set([monthFirst, monthAndDay(Number(second), Number(first))].filter((date) => date));
  return readings.size > 0 ? [withYear([...readings].join(" or "), year)] : undefined;
}

function date(needs: RegExp, keys: Reader["keys"], ...pieces: string[]): Reader {
  return { kind: "date", needs, pattern: pattern(...pieces), keys };
}
const HAS_SEPARATOR = /\d[-/.]\d/;
const THEN_YEAR = String.raw`(?:\.?(?:, ?| | of | de )${YEAR})?`;

export const DATES: Reader[] = [
  // This reads 2024-05-06, also at the start of a timestamp.
  date(
    HAS_SEPARATOR,
    dateKeys,
    START,
    String.raw`(?<year>[12]\d{3})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:T(?=\d)|(?!\w|-[a-z]))`,
  ),
  // This reads 2024年5月6日.
  date(
    /[月월]/,
    dateKeys,
    String.raw`(?<!\d)(?:(?<year>\d{4}) ?[年년] ?)?(?<month>\d\d?) ?[月월] ?(?<day>\d\d?) ?[日号일]`,
  ),
  // This reads 5/6/24 and 06.05.2024, but not the version 1.2.24.
  date(
    HAS_SEPARATOR,
    numericDateKeys,
    START,
    String.raw`(?<first>\d\d?)(?<separator>[-/.])(?<second>\d\d?)\k<separator>`,
    String.raw`(?<year>[12]\d{3}|(?<=/|\d\d.\d\d.)\d\d)(?!\w|[-/.]\d)`,
  ),
  // Without a year, 3/4 may be a fraction. It is a date only with a leading zero, or after a word such as "on".
  date(
    HAS_SEPARATOR,
    numericDateKeys,
    START,
    String.raw`(?=0\d/\d\d|\d\d?/0\d|(?<=\b(?:on|by|until|due|from|for|date:?|day,?) ))(?<first>\d\d?)/(?<second>\d\d?)(?![\w/])`,
  ),
  // This reads 06-May-2024 and 6MAY24.
  date(HAS_MONTH, dateKeys, START, String.raw`(?<day>\d\d?)[-/]?${MONTH}[-/]?(?<year>\d{4}|\d\d)\b`),
  // This reads "May 6-8, 2024". The 8 in "May 6 and 8 bags" is not a day.
  date(
    HAS_MONTH,
    dateKeys,
    String.raw`\b${MONTH}\.? (?<day>\d\d?)(?:st|nd|rd|th)?${UNTIL}(?<lastDay>\d\d?)(?:st|nd|rd|th)?${DAY_END}`,
    String.raw`(?<!(?:and|or|-) \d\d?(?= [a-z]))${THEN_YEAR}`,
  ),
  // This reads "May 6th, 2024".
  date(HAS_MONTH, dateKeys, String.raw`\b${MONTH}\.? (?:the )?(?<day>${DAY})${DAY_END}${THEN_YEAR}`),
  // This reads "6 May 2024", "the sixth of May", "6.-8. Mai" and "6 de mayo de 2024".
  date(
    HAS_MONTH,
    dateKeys,
    START,
    String.raw`(?<day>${DAY})(?:\.?${UNTIL}(?<lastDay>\d\d?)(?:st|nd|rd|th)?)?(?:\.? | of | de |-)?${MONTH}${THEN_YEAR}`,
  ),
  // This reads "May 2024".
  date(
    HAS_MONTH,
    ({ name, year }) => (monthOf(name!) ? [`month ${monthOf(name!)}|${year}`] : undefined),
    String.raw`\b${MONTH}(?:[.,]? | of | de )${YEAR}`,
  ),
  // This reads "Q3" and "the third quarter".
  date(
    /\bq\d|quarter/i,
    ({ digit, word }) => [`quarter ${digit ?? ordinalOf(word!)}`],
    String.raw`${START}(?:q(?<digit>[1-4])|(?<word>first|second|third|fourth)[ -]quarter)\b`,
  ),
];

const WEEKDAY = String.raw`\b(?:(?:[Mm]on|[Tt]ues|[Ww]ednes|[Tt]hurs|[Ff]ri|[Ss]atur|[Ss]un)days?|Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|(?<![Tt]he )Sun)\b`;
const weekdayKeys: Reader["keys"] = (_, day) => [`weekday ${day.slice(0, 3).toLowerCase()}`];

/**
 * A weekday next to a date is only a hint, since "May 6" says as much as "Monday, May 6". These readers run after those
 * for dates, which have replaced each date with \0 characters.
 */
export const WEEKDAYS: Reader[] = [
  {
    kind: "date",
    pattern: new RegExp(String.raw`${WEEKDAY}(?=\.?,? (?:the |\()?\0)|(?<=\0,? \(?)${WEEKDAY}`, "g"),
    needs: /\0/,
    keys: weekdayKeys,
    isHint: true,
  },
  { kind: "date", pattern: new RegExp(WEEKDAY, "g"), keys: weekdayKeys },
];
