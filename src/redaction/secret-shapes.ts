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

const KEY = new RegExp(`${WORD_START}(?:${KEY_SHAPES.join("|")})`, "g");
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|$)/g;
const AUTHORIZATION =
  /\b([Bb]earer |[Aa]uthorization: (?:Basic|Token) )(?=[A-Za-z]{0,40}[\d=_.-]\w|\S{20})[\w.~+/=-]{8,}/g;
const URL_PASSWORD = /(:\/\/[^\s/:@"']{0,100}:)[^\s/@"']{1,200}(?=@)/g;
const URL_PARAMETER = /([?&]([\w.-]{1,40})=)[^\s&#"'<>\\)]+/g;

/** Text without one of these holds no secret of a known shape. It spares most text the five searches. */
const HINT =
  /sk-|k_[lt]|whsec_|gh[pousr]_|hf_|gsk_|npm_|r8_|_pat_|lsv2_|glpat-|xox.-|xai-|pplx-|tvly-|A[KS]IA|AIza|ya29|eyJ|-BEGIN|earer |tion: |:\/\/|=/;

/** Masks keys and tokens of well-known shapes, and the credentials in URLs. */
export function maskShapes(text: string): string {
  if (!HINT.test(text)) return text;
  return text
    .replace(PRIVATE_KEY, MASK)
    .replace(KEY, MASK)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(URL_PARAMETER, (whole, lead, name) => (isSecretParameter(name) ? lead + MASK : whole));
}

/** A name with a quoted value, or with a bare one that is set by `=` or has a digit, and so is no prose. */
const PAIR =
  /(?<![\w-])([A-Za-z][\w-]{0,40})(\\?["']? ?[:=] ?)(?:(\\?["'])((?:(?!\3)[^\\\n]|(?!\3)\\.){1,2000})(?=\3)|((?<==)[^\s&"'\\,;(){}[\]]{1,2000}|(?=\S{0,40}\d)[^\s&"'\\,;(){}[\]]{6,2000})(?![^\s&"'\\,;)}\]]))/g;

/** Rewrites the values of `name: "value"` and `name=value` in text that is no JSON. */
export function rewritePairs(text: string, rewrite: (name: string, value: string) => string): string {
  if (!text.includes(":") && !text.includes("=")) return text;
  return text.replace(PAIR, (_, name, link, quote = "", quoted, bare) => {
    const value = rewrite(name, quoted ?? bare);
    // A value may hold further pairs, as in `error: "password=x"`.
    return name + link + quote + (value === quoted ? rewritePairs(value, rewrite) : value);
  });
}
