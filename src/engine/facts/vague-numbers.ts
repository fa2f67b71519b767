/** These readers handle numbers that say nothing about the task, and words that may stand for a number. */
import { ORDINAL, ordinalOf } from "./number-words.js";
import { pattern, type Reader } from "./reader.js";
import { unitOf } from "./units.js";

const noFact = (pattern: RegExp, needs?: RegExp): Reader => ({ kind: "number", pattern, keys: () => [], needs });
const hint = (pattern: RegExp, keys: Reader["keys"]): Reader => ({ kind: "number", pattern, keys, isHint: true });

const IDIOMS = [
  "24 ?[/x] ?7(?:/365)?(?!/)",
  "100 ?% (?:sure|certain)",
  "(?:one )?or two(?! hundred| thousand)",
  "(?:one|1|a) (?:moment|sec|second|more thing|of(?! [0-9]))",
  "thanks a million|two-(?:factor|step|way)|third[ -]part(?:y|ies)",
];

export const INCIDENTAL: Reader[] = [
  // A list or a heading is numbered "1.", "2)", "(3)" or "1.2.". A text that opens with "42." gives a result.
  noFact(/(?:\n|^(?!\d\d|[2-9]))[ \t>#*+•-]{0,16}\(?\d{1,2}(?:\.\d\d?){0,3}[.)](?= +\S)/g),
  // A footnote is marked "[1]", and an emoji may hold a digit.
  noFact(/\[\^?\d{1,2}\]|\d\ufe0f?\u20e3/g),
  // A list within a line reads "you can: 1) wait, or 2) cancel" or "steps: 1. Wait 2. Cancel".
  noFact(
    /(?<=[:;,.] | and | or | can )(?:\(\d\)|\d\))(?= )|(?<=: )1\.(?= [^\n]{1,200} 2\. )|[2-9]\.(?= )(?<=: 1\. [^\n]{1,400} 2\.| 2\. [^\n]{1,400} [3-9]\.)/g,
    /\d\) |: 1\. /,
  ),
  // "Step 2 of 3" and "option one" number the text itself.
  noFact(
    /\b(?:step|option|choice|part|point|tip|method|question|attempt) #?(?:\d\d?|one|two|three|four|five)(?: of \d\d?)?\b(?![.,]\d)/gi,
    /step|option|choice|part|point|tip|method|question|attempt/i,
  ),
  noFact(pattern(String.raw`\b(?:${IDIOMS.join("|")})\b`)),
];

/** "One" is mostly a pronoun. It is a fact only before a unit, or before one of these nouns. */
const COUNTED = /^(?:bag|item|ticket|seat|night|passenger|order|unit|room|guest|result|match|file|issue|error|stop)$/i;
/** This matches "one", except in "twenty-one", "one hundred" or "one and a half". */
const LONE_ONE = String.raw`\bone\b(?<!(?:(?:en|ir|or|f|x|gh|ne)ty|hundred|thousand|hundred and)[ -]one)(?![ -](?:hundred|thousand|[mb]illion|dozen|and a half))`;
const NEXT_TWO_WORDS = "(?=[ -](?<next>[a-z]{1,12})(?: (?<second>[a-z]{1,12}))?|)";

function countOfOne(next = "", second = ""): string | undefined {
  const unit = unitOf(next) ?? unitOf(`${next} ${second}`);
  return unit ? `1|${unit}` : COUNTED.test(next) || COUNTED.test(second) ? "1" : undefined;
}

export const NUMBER_WORDS: Reader[] = [
  // "First", "second" and an ordinal before a comma mostly order the text itself, so they are not read here.
  {
    kind: "number",
    pattern: pattern(String.raw`\b(?!first|second)${ORDINAL}\b(?!,)`),
    keys: (_, word) => (ordinalOf(word) ? [`${ordinalOf(word)}|nth`] : undefined),
  },
  hint(/(?<!(?:\d|ty|[a-z]-) ?)\b(?:first|second)\b/gi, (_, word) => [`${ordinalOf(word)}|nth`]),
  hint(pattern(LONE_ONE, NEXT_TWO_WORDS), ({ next, second }) => (countOfOne(next, second) ? undefined : ["1"])),
  hint(/\bhalf an hour\b/gi, () => ["30|minute"]),
  hint(pattern(String.raw`\b(?:an?|single)\b`, NEXT_TWO_WORDS), ({ next, second }) => {
    const key = countOfOne(next, second);
    return key ? [key] : undefined;
  }),
  hint(/\b(?:both|twice|(?:the|these|those|following) two(?![ -](?:hundred|thousand|[mb]illion)))\b/gi, () => ["2"]),
  hint(/\b(?:no(?! problem| worries|[,.])|none|nothing|(?<!feel )free)\b/gi, () => ["0"]),
];
