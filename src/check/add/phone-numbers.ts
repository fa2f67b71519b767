// Finds phone numbers in text. A number counts by its spelling or by the words before it, and never by its length alone,
// since order ids and amounts are long numbers too.

import { namesOtherNumber } from "../../core/redaction/personal-numbers.js";
import { toSnakeCase } from "../../core/redaction/secret-names.js";

const GAP = String.raw`[ \u00a0\u202f./\u2010-\u2015-]`;
/** A number must not be part of a word, an id, a decimal, a path or a time. */
const START = String.raw`(?<![\w#$€£+]|\w[./-]|\d[:,])`;
const END = String.raw`(?![\w@%]|[:,]\d|[./-]\d|-\w)`;
const NORTH_AMERICAN = String.raw`(?:\+?1${GAP}?)?(?:\([2-9]\d\d\)${GAP}?|[2-9]\d\d${GAP})\d{3}${GAP}\d{4}`;
const CODE = String.raw`\(\+?\d{1,5}\)${GAP}?`;
const NEXT_DIGIT = String.raw`(?:${GAP}?${CODE}| [/-] |${GAP})?\d`;
const WITH_PREFIX = String.raw`(?:${CODE}\d|\+\d|0)(?:${NEXT_DIGIT}){5,16}`;
/** This stops before a North American number, which may follow another one, as in "room 12 415-867-5309". */
const BARE = `[1-9](?:(?! ${NORTH_AMERICAN})${NEXT_DIGIT}){6,16}`;
const NUMBER = new RegExp(`${START}(?:(${NORTH_AMERICAN})|${WITH_PREFIX}|${BARE})${END}`, "g");

const DATE = /^(?:\d{4}([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:\d{4}(?!\d)|\d\d(?![\d./-])))/;
/** This matches an amount such as `+1 250 000.00`, an IP address, and a version. */
const OTHER_NOTATION = /^[^.]*\.\d\d?$|^\d{1,3}(?:\.\d{1,3}){2,3}$/;
const UNIT = /^ ?(?:[$€£]|(?:usd|eur|gbp|chf|dollars?|euros?|points?|miles?)\b)/i;
const PHONE_WORD =
  /^(?:(?:tele|cell|mobile)?phones?|tel|mobile?|cell|fax|sms|whatsapp|msisdn|telefon\w*|handy\w*|portable|celular|caller|callback)$/;
const CALL_ME =
  /\b(?:call|text|ring|reach|dial|contact)(?: (?:me|us|him|her|them|back))*(?: (?:at|on))?\W*$|\bmy (?:new |old )?number(?: is)?\W*$/i;
const FILLER = /^(?:|number|no|nr|num|is|was|to|at|on|now|ist|lautet|est|es)$/;
const LABEL_LENGTH = 40;

export interface NumberInText {
  /** The digits, without the zeros that are dialled first. */
  digits: string;
  /** This is false for a number that only another mention can show to be a phone's. */
  isPhone: boolean;
}

/** Replaces each number that may be a phone's with what `replace` returns, if anything. `key` names the text's field. */
export function replaceNumbers(
  text: string,
  key: string,
  replace: (number: NumberInText) => string | undefined,
): string {
  return text.replace(NUMBER, (written: string, northAmerican: string | undefined, at: number) => {
    const label = at ? text.slice(Math.max(0, at - LABEL_LENGTH), at).replace(/^.*[\n,;]/s, "") : key;
    const digits = written.replace("(0)", "").replace(/\D/g, "");
    const isCalledPhone = namesPhone(label);
    const isOther = namesOtherNumber(label) || UNIT.test(text.slice(at + written.length, at + written.length + 9));
    if (DATE.test(written) || OTHER_NOTATION.test(written) || (isOther && !isCalledPhone)) return written;
    const isPhone = digits.length <= 15 && (isCalledPhone || Boolean(northAmerican) || isSpeltAsPhone(written, digits));
    return replace({ digits: digits.replace(/^0+/, ""), isPhone }) ?? written;
  });
}

function isSpeltAsPhone(written: string, digits: string): boolean {
  if (/^\(?\+[1-9]/.test(written)) return digits.length >= 8;
  if (/^\(\d{2,4}\)/.test(written)) return digits.length >= 9;
  // Most countries dial a zero before an area code, and two before a country's.
  if (/\d\D+\d/.test(written)) return /^(?:0[1-9]\d{7,11}|00[1-9]\d{8,12})$/.test(digits);
  return /^0[1-9]\d{8,10}$/.test(digits);
}

function namesPhone(label: string): boolean {
  const last = toSnakeCase(label)
    .split("_")
    .findLast((word) => !FILLER.test(word));
  return PHONE_WORD.test(last ?? "") || CALL_ME.test(label);
}

/** One spelling of a number may lack its country's code, or its area's. */
export function isSameNumber(a: string, b: string): boolean {
  return Math.min(a.length, b.length) >= 7 && (a.endsWith(b) || b.endsWith(a));
}
