// This module masks the keys that secretlint's maintained rules recognise. Its own runner is asynchronous and made for
// files, so the rules are called directly, and only on the few words that could be a key.

import { creator as preset } from "@secretlint/secretlint-rule-preset-recommend";
import { MASK } from "./stand-ins.js";

type Range = readonly [start: number, end: number];
interface Rule {
  meta: { id: string };
  create(context: object, options: object): Scanner;
}
interface Scanner {
  file?(source: { content: string; ext: string; filePath: string }): unknown;
}

/**
 * These rules need a whole file, URL or comment, and not one word. Passwords in URLs and PEM keys are masked elsewhere.
 */
const NOT_FOR_WORDS = /-(?:aws|gcp|basicauth|privatekey|database-connection-string|filter-comments)$/;
const SHORTEST_KEY = 24;
/**
 * A possible key is a vendor's short prefix and then a long word. Only Databricks' prefix has no punctuation after it.
 */
const POSSIBLE_KEY = new RegExp(
  String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?=[A-Za-z]{2,10}[_.-]|dapi)[\w.+/=-]{${SHORTEST_KEY},20000}`,
  "g",
);
/** Prose never matches this, and searching for it is ten times faster than searching for a possible key. */
const ANY_PREFIX = /[_.-][A-Za-z\d]|dapi/;
/** Paths and snake-case names are long too, but do not have this many letters and digits in a row. */
const RANDOM_PART = /[A-Za-z\d]{16}/;
/** Providers put these ids in every message, and they are not worth a scan. */
const PROTOCOL_ID = /^(?:call|toolu|msg|resp|chatcmpl|run|req|fc|rs|redacted)[_-][\w-]+$/;

let scanners: Scanner[] | undefined;
const found: Range[] = [];

function rangesIn(content: string): Range[] {
  const context = { createTranslator: () => () => "", report: ({ range }: { range: Range }) => found.push(range) };
  scanners ??= (preset.rules as Rule[])
    .filter(({ meta }) => !NOT_FOR_WORDS.test(meta.id))
    .map((rule) => rule.create(context, {}));
  for (const scanner of scanners) scanner.file?.({ content, ext: "", filePath: "" });
  return found.splice(0).sort(([a], [b]) => a - b);
}

export function maskVendorKeys(text: string): string {
  if (text.length < SHORTEST_KEY || !ANY_PREFIX.test(text)) return text;
  return text.replace(POSSIBLE_KEY, (word) => {
    if (!RANDOM_PART.test(word) || PROTOCOL_ID.test(word)) return word;
    let [masked, copied] = ["", 0];
    for (const [start, end] of rangesIn(word)) {
      if (start >= copied) masked += word.slice(copied, start) + MASK;
      copied = Math.max(copied, end);
    }
    return masked + word.slice(copied);
  });
}
