// This module masks card numbers and US social security numbers. One long number in ten passes Luhn's test by chance,
// so a card must also have an issuer's prefix and length, and no label that calls it something else.

import { toSnakeCase } from "./secret-names.js";
import { MASK } from "./stand-ins.js";

const ANY_NUMBER = /\d\d\d[\d -]\d\d[\d-]\d/;
/** A number must not be part of a word, a decimal, a path or a longer row of digits. */
const START = String.raw`(?:(?<![\w#/+$€£-]|\d\.)|(?<=\\[nrt]))`;
const END = String.raw`(?![\w/]|[.-]\w)`;
const CARD = new RegExp(
  String.raw`${START}(?:[2-6]\d{13,15}|(?<!(?<![\d/:-])\d{4} )[2-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?! \d{4}(?!\d)))${END}`,
  "g",
);
const SSN = new RegExp(String.raw`${START}(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}${END}`, "g");
/** Visa, Mastercard, Discover, JCB and UnionPay have 16 digits, American Express has 15, and Diners Club has 14. */
const ISSUER_BY_LENGTH: Record<number, RegExp> = {
  16: /^(?:4|5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720|6011|64[4-9]|65|35[2-8]|62)/,
  15: /^3[47]/,
  14: /^3(?:0[0-5]|[689])/,
};

const PERSONAL_LABEL = /^(?:cards?|cc|pan|visa|mastercard|amex|credit|debit|ssn|social|tax|taxpayer)$/;
const OTHER_LABEL =
  /^(?:ids?|orders?|invoices?|tracking|shipments?|parcels?|tickets?|bookings?|reservations?|confirmation|references?|ref|receipts?|transactions?|txn|serial|skus?|parts?|items?|products?|barcode|gtin|ean|isbn|imei|case|phone|fax|timestamp|time|ts|at|ns|nanos?|seed|hash|checksum|nonce|offset|cursor|amount|total|balance|size|bytes|count|version)$/;
const FILLER = /^(?:|number|numbers|no|num|nr|code|is|was)$/;
const LABEL_LENGTH = 40;

/** Tells whether a key, or the words before a number, call it something else, as `tracking_id` and `order no.` do. */
export function namesOtherNumber(label: string): boolean {
  const [last = "", before = ""] = toSnakeCase(label)
    .split("_")
    .filter((word) => !FILLER.test(word))
    .reverse();
  return OTHER_LABEL.test(last) && !(last === "id" && PERSONAL_LABEL.test(before));
}

export function isCardNumber(digits: string): boolean {
  if (!ISSUER_BY_LENGTH[digits.length]?.test(digits)) return false;
  const weighted = [...digits].reverse().map((digit, i) => Number(digit) * (i % 2 ? 2 : 1));
  return weighted.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

/** The last four digits stay, as on a receipt, so that a charge to another card still shows. */
export function cardMask(digits: string): string {
  return `${MASK}*${digits.slice(-4)}`;
}

export function maskPersonalNumbers(text: string): string {
  if (!ANY_NUMBER.test(text)) return text;
  const isOther = (within: string, at: number): boolean =>
    namesOtherNumber(within.slice(Math.max(0, at - LABEL_LENGTH), at).replace(/^.*[\n,;]/s, ""));
  return text
    .replace(CARD, (number: string, _: string, at: number) => {
      const digits = number.replace(/\D/g, "");
      return isCardNumber(digits) && !isOther(text, at) ? cardMask(digits) : number;
    })
    .replace(SSN, (number: string, at: number, within: string) => (isOther(within, at) ? number : MASK));
}
