import { replacePrivateKeys } from "./private-keys.js";
import { isSecretParameter } from "./secret-names.js";
import { MASK } from "./stand-ins.js";
import { maskVendorKeys } from "./vendor-keys.js";

/** secretlint has no rule for these keys, or matches them only at full length. A key in a trace is often cut short. */
const KEY_SHAPES = [
  String.raw`sk-(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}`, // OpenAI, Anthropic, OpenRouter, Langfuse
  String.raw`(?:[sr]k_(?:live|test)|whsec)_\w{16,}`, // Stripe
  String.raw`(?:gh[pousr]|hf|gsk|npm|r8)_[A-Za-z\d]{30,}`,
  String.raw`(?:github_pat|lsv2)_\w{30,}`,
  String.raw`(?:glpat|xox[abeprs]|xai|pplx|tvly)-(?=[a-z_-]{0,40}[A-Z\d])[\w-]{20,}`,
  String.raw`A[KS]IA[A-Z\d]{16}\b`,
  String.raw`AIza[\w-]{35,}`,
  String.raw`ya29\.[\w.-]{20,}`,
  String.raw`(?:ghs_\d{1,20}_)?eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, // JSON Web Token, also as a GitHub App's
  String.raw`SG\.[\w-]{20,24}\.[\w-]{39,}`, // SendGrid, including keys with dashes, where secretlint's rule stops
];
/** In JSON text that could not be parsed, a word also starts after an escaped line break. */
export const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]))`;

const SHORTEST_KEY = 20;
const KEY = new RegExp(`${WORD_START}(?:${KEY_SHAPES.join("|")})`, "g");
const BEARER = /\b([Bb]earer )(?=[A-Za-z]{0,40}[\d=_.-]\w|\S{20})[\w.~+/=-]{8,}/g;
const AUTHORIZATION =
  /(authorization[ \t]{0,40}[:=][ \t]{0,40}(?:basic|bearer|token|bot|api-?key|negotiate|ntlm) {1,9})([\w.~+/=-]{4,})/gi;
const WORD = /^[A-Z]?[a-z]{1,18}\.?$/;
const URL_PASSWORD = /(:\/\/[^\s/:@"']{0,100}:)[^\s/@"']{1,200}(?:@[^\s/@"'?,;]{1,100}){0,3}(?=@)/g;
/** This matches a password with a slash in it, but not a port or a drive followed by a path, as in `host:8080/a@b`. */
const URL_PASSWORD_WITH_SLASH =
  /(:\/\/(?![A-Za-z]:\/)[\w.%+-]{0,100}:)(?!(?:\d{1,5}|port|PORT|[$<{][\w{}>]{1,40})[/?#,;)])[^\s@"']{1,200}(?=@[\w[])/g;
const URL_PARAMETER = /([?&]([\w.-]{1,40})=)[^\s&#"'<>\\)]+/g;
/** This matches a URL such as `user:123/abc@host`, whose password could also be read as a port and a path. */
const URL_PASSWORD_LIKE_A_PORT =
  /\b([a-z][a-z\d+]{1,30}):\/\/(?!localhost:)([\w%+-]{1,100}):((\d{1,5})[/?#][^\s@"']{0,200}(?<!\/))(?=@(?!sha\d|v?\d+\.\d+(?:\.\d+)?(?![\d.])|latest\b)[\w.-]{1,200}([:/]?))/g;
/** The id before the secret stays, since it says which bot it is. */
const TELEGRAM_TOKEN = /((?:\/bot\d{5,16}(?::|%3A))|(?<![\w:-])(?:bot)?\d{8,12}:(?=AA))[\w-]{30,}/g;
/**
 * This matches a PEM file in base64, as in a kubeconfig or a Kubernetes secret. Certificates match too, but are kept.
 */
const ENCODED_PEM = /LS0tLS1CRUdJTi[A-Za-z\d+/]{26,}={0,2}/g;
/** This matches Slack's and Discord's webhooks. The ids before the secret stay, since they say where a message goes. */
const WEBHOOK =
  /(\/services\/T[A-Z\d]{2,20}\/B[A-Z\d]{2,20}\/|hooks\.slack\.com\/(?:workflows|triggers)\/(?:[A-Z\d]{1,20}\/){1,3}|discord(?:app)?\.com\/api\/webhooks\/\d{1,30}\/)[\w-]{8,}(?![\w/-])/g;
/** `-u user:password` is masked only after curl. For other programs, `-u` gives a user and a group. */
const CURL_COMMAND = /curl(?:\.exe)? (?:\\\r?\n|(?!&&| \| )[^\n]){1,5000}/g;
const CURL_USER =
  /(\s(?:-[A-Za-z]{0,4}[uU] {0,9}|--(?:proxy-)?user[ =]{1,9})(?:\\?["'])?[^\s:"']{0,100}:)(?!\$[{(A-Z]|\/\/)(?:(?<=["'][^\s"']{1,101})[^\n"'\\]{1,200}|[^\s"'\\]{1,200})/g;

/**
 * Every key shape contains one of these. They are searched for first, because every result of every run is checked, and
 * a search for plain text is thirty times faster than a pattern.
 */
const KEY_MARKS = ["-", "_", "IA", "AIza", "ya29.", "J", "SG."];
/** Every shape contains a match of this. In a short text, one pattern is faster than several plain searches. */
const ANY_MARK = /[-_:=/]|IA|AIza|ya29|eyJ|Bearer |SG\.|dapi|LS0t/;
const SHORT_TEXT = 60;
const SHORTEST_SHAPE = "?key=x".length;

/** Masks keys and tokens of well-known shapes, and the parameters of URLs that `isCredential` picks. */
export function maskShapes(
  text: string,
  isCredential: (name: string, value: string) => boolean = isSecretParameter,
): string {
  if (text.length < SHORTEST_SHAPE || (text.length <= SHORT_TEXT && !ANY_MARK.test(text))) return text;
  let masked = text;
  if (text.length >= SHORTEST_KEY) {
    if (text.includes("-----BEGIN")) masked = replacePrivateKeys(masked, MASK);
    if (KEY_MARKS.some((mark) => text.includes(mark))) masked = masked.replace(KEY, MASK);
    if (text.includes("LS0tLS1CRUdJTi"))
      masked = masked.replace(ENCODED_PEM, (pem) => (atob(pem.slice(0, 40)).includes("PRIVA") ? MASK : pem));
    if (text.includes(":AA") || text.includes("/bot")) masked = masked.replace(TELEGRAM_TOKEN, `$1${MASK}`);
    masked = maskVendorKeys(masked);
    if (text.includes("/")) masked = masked.replace(WEBHOOK, `$1${MASK}`);
  }
  if (text.includes("Bearer ")) masked = masked.replace(BEARER, `$1${MASK}`);
  const hasColon = text.includes(":");
  const hasEquals = text.includes("=");
  if ((hasColon || hasEquals) && (text.includes("zation") || text.includes("ZATION")))
    masked = masked.replace(AUTHORIZATION, (whole, lead, value) => (WORD.test(value) ? whole : lead + MASK));
  if (hasColon) masked = maskAfterColons(masked);
  if (!hasEquals) return masked;
  return masked.replace(URL_PARAMETER, (whole, lead, name) =>
    isCredential(name, whole.slice(lead.length)) ? lead + MASK : whole,
  );
}

function maskAfterColons(text: string): string {
  let masked = text;
  if (text.includes("bearer ")) masked = masked.replace(BEARER, `$1${MASK}`);
  if (text.includes("@"))
    masked = masked
      .replace(URL_PASSWORD, `$1${MASK}`)
      .replace(URL_PASSWORD_WITH_SLASH, `$1${MASK}`)
      .replace(URL_PASSWORD_LIKE_A_PORT, maskUnlessPort);
  if (!text.includes("curl")) return masked;
  return masked.replace(CURL_COMMAND, (command) => command.replace(CURL_USER, `$1${MASK}`));
}

/**
 * Masks a URL's password unless it is really a port and a path, as in `http://api:8080/users/kim@example.com`. Only
 * HTTP and WebSocket URLs are taken to have an `@` in their path.
 */
function maskUnlessPort(url: string, scheme: string, name: string, rest: string, port: string, next: string): string {
  const isUsualPort = /^(?:80|443|[1-9]\d{3,4})$/.test(port);
  const isUser = /user|admin|root/.test(name) && !/[-_](?:service|svc|api)|users/.test(name);
  const hostFollows = next !== "" && rest.split("/").length <= 2;
  const isPort = /^(?:http|ws)s?$/.test(scheme) && isUsualPort && !isUser && !hostFollows;
  return isPort ? url : `${scheme}://${name}:${MASK}`;
}
