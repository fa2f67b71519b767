import { scaleOf } from "./units.js";

const SMALL = (
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen " +
  "seventeen eighteen nineteen"
).split(" ");
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const ORDINALS = (
  "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth " +
  "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split(" ");

/** This matches a word that a number can start with. */
export const FIRST_WORD = `(?:${[...TENS, ...SMALL].join("|")}|a(?= (?:hundred|thousand|[mb]illion|dozen)))`;
/** This matches "fifth" and "twenty-first", but also "north", so a match must be checked with `ordinalOf`. */
export const ORDINAL = "(?:twenty[ -]|thirty[ -])?[a-z]{3,9}(?:st|nd|rd|th)";

export function ordinalOf(written: string): number | undefined {
  const [last, tens] = written
    .toLowerCase()
    .split(/(?<=^twenty|^thirty)[ -]/)
    .reverse();
  const value = last === "thirtieth" ? 30 : ORDINALS.indexOf(last!) + 1;
  return value === 0 ? undefined : value + (tens ? belowHundred(tens)! : 0);
}

function belowHundred(word: string): number | undefined {
  if (SMALL.includes(word)) return SMALL.indexOf(word);
  return TENS.includes(word) ? 20 + 10 * TENS.indexOf(word) : undefined;
}

/** Reads the words at the start of a text for as long as they make one number, as in "two hundred and five". */
export function leadingNumber(text: string): { value: number; length: number } {
  let [total, group, length] = [0, 0, 0];
  // The next word must be less than this: "five" may follow "twenty", and nothing small may follow "five".
  let limit = Infinity;
  for (const match of text.toLowerCase().matchAll(/(^|[ -]and (?!\w+ hundred)|,? |-)(a half|[a-z]+)/gy)) {
    const [separator, word] = [match[1]!, match[2]!];
    const small = word === "a" && length === 0 ? 1 : belowHundred(word);
    const isAdjacent = separator.length <= 1;
    if (small !== undefined && small < limit && (isAdjacent || limit >= 100)) {
      group += small;
      limit = small >= 20 ? 10 : 0;
    } else if (word === "a half") [group, limit] = [group + 0.5, 0];
    else if (isAdjacent && word === "dozen") [group, limit] = [group * 12, 0];
    else if (isAdjacent && word === "hundred") [group, limit] = [group * 100, 100];
    else if (isAdjacent && word.length > 2 && scaleOf(word)) {
      [total, group, limit] = [total + group * 10 ** Number(scaleOf(word)), 0, 1000];
    } else break;
    length = match.index + match[0].length;
  }
  return { value: total + group, length };
}
