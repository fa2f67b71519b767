import { isSecretParameter } from "./secret-names.js";

export const MASK = "[REDACTED]";

const KEY_SHAPES = [
  String.raw`sk-(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}`, // OpenAI, Anthropic, OpenRouter, Langfuse
  String.raw`(?:[sr]k_(?:live|test)|whsec)_\w{16,}`, // Stripe
  String.raw`(?:gh[pousr]|hf|gsk|npm|r8)_[A-Za-z\d]{30,}`,
  String.raw`(?:github_pat|lsv2)_\w{30,}`,
  String.raw`(?:glpat|xox[abeprs]|xai|pplx|tvly)-(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}`,
  String.raw`A[KS]IA[A-Z\d]{16}\b`,
  String.raw`AIza[\w-]{35,}`,
  String.raw`ya29\.[\w.-]{20,}`,
  String.raw`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, // JSON Web Token
];
/** In JSON text that could not be parsed, a word also starts after an escaped line break. */
export const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]))`;

const SHORTEST_KEY = 20;
const KEY = new RegExp(`${WORD_START}(?:${KEY_SHAPES.join("|")})`, "g");
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|$)/g;
const AUTHORIZATION =
  /\b([Bb]earer |[Aa]uthorization: (?:Basic|Token) )(?=[A-Za-z]{0,40}[\d=_.-]\w|\S{20})[\w.~+/=-]{8,}/g;
const URL_PASSWORD = /(:\/\/[^\s/:@"']{0,100}:)[^\s/@"']{1,200}(?=@)/g;
const URL_PARAMETER = /([?&]([\w.-]{1,40})=)[^\s&#"'<>\\)]+/g;

/** Every result of every run comes through here, and a search for plain text is thirty times faster than a pattern. */
const KEY_MARKS = ["-", "_", "IA", "AIza", "ya29.", "J"];

/** Masks keys and tokens of well-known shapes, and the credentials in URLs. */
export function maskShapes(text: string): string {
  let masked = text;
  if (text.includes("-----BEGIN")) masked = masked.replace(PRIVATE_KEY, MASK);
  if (text.length >= SHORTEST_KEY && KEY_MARKS.some((mark) => text.includes(mark))) masked = masked.replace(KEY, MASK);
  if (text.includes("Bearer ") || text.includes(": ")) masked = masked.replace(AUTHORIZATION, `$1${MASK}`);
  if (text.includes("@")) masked = masked.replace(URL_PASSWORD, `$1${MASK}`);
  if (!text.includes("=")) return masked;
  return masked.replace(URL_PARAMETER, (whole, lead, name) => (isSecretParameter(name) ? lead + MASK : whole));
}

const NAME = /(?<![\w-])([A-Za-z][\w-]{0,40})\\?["']? ?[:=] ?(\\?["'])?/g;
const BARE = String.raw`[^\s&"'\\,;(){}[\]]`;
/** A bare value must be set by `=` or have a digit, or it may as well be prose. One that is called is code. */
const BARE_VALUE = new RegExp(`(?:(?<==)|(?=${BARE}{6})(?=${BARE}{0,40}\\d))${BARE}{1,5000}(?!${BARE}|[({[])`, "y");
/** By the opening quote, which is itself escaped in JSON text within JSON text. */
const QUOTED_VALUES: Record<string, RegExp> = {
  '"': /(?:[^"\\\n]|\\.){1,5000}/y,
  "'": /(?:[^'\\\n]|\\.){1,5000}/y,
  '\\"': /(?:[^"\\\n]|\\[^"]){1,5000}/y,
  "\\'": /(?:[^'\\\n]|\\[^']){1,5000}/y,
};

/** Rewrites the values of `name: "value"` and `name=value` in text that is no JSON. */
export function rewritePairs(text: string, rewrite: (name: string, value: string) => string): string {
  let [rewritten, copied] = ["", 0];
  for (const { 0: lead, 1: name, 2: quote, index } of text.matchAll(NAME)) {
    if (index < copied) continue;
    const pattern = quote ? QUOTED_VALUES[quote]! : BARE_VALUE;
    const start = index + lead.length;
    pattern.lastIndex = start;
    const value = pattern.exec(text)?.[0];
    const replacement = value && rewrite(name!, value);
    if (replacement === value) continue;
    rewritten += text.slice(copied, start) + replacement;
    copied = start + value!.length;
  }
  return rewritten + text.slice(copied);
}
