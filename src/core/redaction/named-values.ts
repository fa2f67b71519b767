// This module finds named values in text that is not JSON: `name=value`, `--name value` and `<name>value</name>`.

import type { Secrecy } from "./secret-names.js";
import { isState } from "./secret-values.js";
import { isCode } from "./source-code.js";

export interface ValueRedaction {
  secrecy: Secrecy;
  rewrite(value: string): string;
}
/** Returns how to redact the values of a name. For most names it returns undefined, and their values are not read. */
type ValueRedactionOf = (name: string) => ValueRedaction | undefined;

interface ValuePosition {
  text: string;
  start: number;
  name: string;
  /** The text between the name and the value. */
  separator: string;
}

const SHORT_TEXT = 60;
const LONGER_THAN_A_WORD = 40;
const ANY_SEPARATOR = /[:={<]|[ -]-/;

const NAME = String.raw`[A-Za-z][\w-]{0,60}`;
const QUOTE = String.raw`\\?["']|\x60`;
const BLANKS = "[ \\t]{0,40}";
const PAIR = new RegExp(
  String.raw`(?<![\w-])[-_]{0,2}(${NAME})(?:(?:${QUOTE})\]?|\*\*)?(${BLANKS}(?:: ?(?:str|string) ?=|:=|=>|={1,3}|:(?:\*\*(?= ))?)${BLANKS})(${QUOTE})?`,
  "g",
);
const FLAG = new RegExp(
  String.raw`(?<![\w-])--?(?!(?:no|ask|prompt|show|skip|use|with)-)(${NAME})([ \t]{1,40})(?![\s=:-])(${QUOTE})?`,
  "g",
);
/** This matches an XML element whose value has no spaces. An element with spaces is usually a section of a prompt. */
const ELEMENT = new RegExp(
  String.raw`(<(?:\w{1,20}:)?(${NAME})(?: [^<>]{0,200})?>\s{0,40}(?:<!\[CDATA\[)?)([^\s<]{1,5000}?)(?=(?:\]\]>)?\s{0,40}</(?:\w{1,20}:)?\2>)`,
  "g",
);

/**
 * Each opening quote has a pattern for the value after it. The quote is escaped when JSON text is nested in JSON text.
 */
const QUOTED_VALUES: Record<string, RegExp> = {
  '"': /(?:[^"\\\n]|\\.){1,5000}/y,
  "'": /(?:[^'\\\n]|\\.){1,5000}/y,
  "`": /[^`\s]{1,5000}(?=`)/y,
  '\\"': /(?:[^"\\\n]|\\[^"]){1,5000}/y,
  "\\'": /(?:[^'\\\n]|\\[^']){1,5000}/y,
};
/** Punctuation is part of an unquoted password if more of the password follows it, and not the next pair or command. */
const PASSWORD =
  /(?![[{=:])(?:\(\w{0,40}\)|[^\s"'`\\;&,<)}\]]|[;&,<)}\]](?=[;,)}\]]{0,3}[^\s"'`\\;&,<>)}\]/.|:])(?![\w.-]{1,40}[=:])(?!(?<=;)[A-Z]\w{0,20} [A-Za-z]{1,20}=)){1,5000}/y;
/** An unquoted token ends before the next pair, so that the same text is not scanned again and again. */
const TOKEN = /[^\s&"'`\\,;(){}[\]<>=:]{1,5000}(?::[^\s&"'`\\,;(){}[\]<>=:]{1,5000}){0,2}={0,2}/y;
const COOKIE = String.raw`[\w.%-]{1,100}=(?:"[^\s";]{0,5000}"(?=;|\s|$)|[^\s;"'\\]{0,5000})`;
const ALL_COOKIES = new RegExp(`${COOKIE}(?:; ?${COOKIE}){0,200}`, "y");
/** In a `Set-Cookie` header only the first pair is a cookie, and the rest are attributes. */
const FIRST_COOKIE = new RegExp(COOKIE, "y");

const ENDS_ENTRY = /[ \t]{0,40}(?:$|[\r\n"'`})]|\\[nr"]| #|[,;] ?(?:$|[\r\n]|[\w-]{1,40} ?[:=]))/y;
const HEADING = /(?:cookies?|credentials?|secrets|authorization)$/i;
const SCHEME = /^(?:basic|bearer|token|digest)$/i;
const AMOUNT = /^\d{1,3}[-+][a-z\d-]{0,20}$/;
/** These words follow a flag that a manual only mentions, as in `--password to log in` or `--api-key KEY`. */
const PROSE_AFTER_FLAG =
  /^(?:a|an|the|to|is|was|are|and|or|if|in|on|of|as|for|with|when|that|will|can|must|should|instead|flag|option|argument|parameter|[A-Z_]{0,30}(?:KEY|TOKEN|PASSWORD|SECRET|TEXT|STRING|VALUE|FILE))[.:]?$/;
const PATH = /^(?:\.{1,2}|~|\/[a-z]+)\/|\.(?:json|ya?ml|txt|pem|env)$/;

/**
 * A quick check for whether a text may hold a named value. Most texts are short and hold none, and in those one pattern
 * is faster than a search for each separator.
 */
export function mayNameValues(text: string): boolean {
  return text.length > SHORT_TEXT || (text.length >= "a=b".length && ANY_SEPARATOR.test(text));
}

export function rewriteNamedValues(text: string, valueRedactionOf: ValueRedactionOf): string {
  let rewritten = text.includes("</") ? rewriteElements(text, valueRedactionOf) : text;
  if (text.includes("-") && (text.includes("--") || text.includes(" -")))
    rewritten = rewriteAfter(FLAG, rewritten, valueRedactionOf, valueOfFlag);
  return text.includes(":") || text.includes("=")
    ? rewriteAfter(PAIR, rewritten, valueRedactionOf, valueOfPair)
    : rewritten;
}

function rewriteElements(text: string, valueRedactionOf: ValueRedactionOf): string {
  return text.replace(ELEMENT, (whole: string, lead: string, name: string, value: string): string => {
    const redaction = valueRedactionOf(name);
    return redaction ? lead + redaction.rewrite(value) : whole;
  });
}

function rewriteAfter(
  leads: RegExp,
  text: string,
  valueRedactionOf: ValueRedactionOf,
  readBare: (position: ValuePosition, secrecy: Secrecy) => string | undefined,
): string {
  let [rewritten, copied] = ["", 0];
  leads.lastIndex = 0;
  for (let lead = leads.exec(text); lead; lead = leads.exec(text)) {
    const followsEscape = text[lead.index - 1] === "\\" && "nrt".includes(text[lead.index]!);
    const name = followsEscape ? lead[1]!.slice(1) : lead[1]!;
    const redaction = valueRedactionOf(name);
    if (!redaction) continue;
    const [start, quote] = [leads.lastIndex, lead[3]];
    const value = quote
      ? matchAt(QUOTED_VALUES[quote]!, text, start)
      : readBare({ text, start, name, separator: lead[2]! }, redaction.secrecy);
    const replacement = value && redaction.rewrite(value);
    if (replacement === value) continue;
    rewritten += text.slice(copied, start) + replacement;
    copied = leads.lastIndex = start + value!.length;
  }
  return copied ? rewritten + text.slice(copied) : text;
}

function valueOfFlag(position: ValuePosition, secrecy: Secrecy): string | undefined {
  const value = bareValue(position, secrecy);
  return value && !PROSE_AFTER_FLAG.test(value) && !PATH.test(value) ? value : undefined;
}

function valueOfPair(position: ValuePosition, secrecy: Secrecy): string | undefined {
  const { text, start, name, separator } = position;
  const sign = separator.replace("**", "").trim();
  // After a comparison, an arrow or a type annotation, an unquoted value is source code.
  if (sign !== "=" && sign !== ":") return undefined;
  const cookies = /cookie$/i.test(name) && matchAt(/^set/i.test(name) ? FIRST_COOKIE : ALL_COOKIES, text, start);
  if (cookies) return cookies;
  const value = bareValue(position, secrecy);
  if (!value || separator === "=") return value;
  if (value.length < 3 || AMOUNT.test(value)) return undefined;
  if (value.length >= (/\d/.test(value) ? 6 : LONGER_THAN_A_WORD)) return value;
  if (HEADING.test(name) || (secrecy !== "always" && /^[a-z_.-]+$/.test(value))) return undefined;
  if (sign === "=") return value;
  // A word after a colon is prose if its sentence goes on, if it ends with punctuation, or if it is in a script that
  // has no spaces.
  return !/[.?:]$|^[^ -~]+$/.test(value) && matchAt(ENDS_ENTRY, text, start + value.length) !== undefined
    ? value
    : undefined;
}

function bareValue({ text, start, name, separator }: ValuePosition, secrecy: Secrecy): string | undefined {
  if (isCode(text, start, name, separator)) return undefined;
  if (separator !== "=" && /^https?:/.test(text.slice(start, start + 6))) return undefined;
  const value = matchAt(secrecy === "always" ? PASSWORD : TOKEN, text, start);
  return value && !isState(value.replace(/[.!]$/, "")) && !SCHEME.test(value) ? value : undefined;
}

function matchAt(pattern: RegExp, text: string, start: number): string | undefined {
  pattern.lastIndex = start;
  return pattern.exec(text)?.[0];
}
