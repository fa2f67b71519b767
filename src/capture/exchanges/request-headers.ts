// Decides which headers of a request are recorded, and so must match in a replay. All are, except credentials and those
// that vary by nature.
import type { IncomingHttpHeaders } from "node:http";
import { sha256 } from "../../core/digest.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { isLookupKey, isSecretHeader } from "../../core/redaction/secret-names.js";
import { looksLikeKey } from "../../core/redaction/secret-values.js";
import type { Cassette, HttpRequest } from "../../core/schemas/cassette.js";
import { isIdKey } from "../../engine/identifiers.js";

type Headers = Record<string, string>;

/** Builds a pattern for header names that contain one of the given patterns as whole words. */
function havingWord(...patterns: string[]): RegExp {
  return new RegExp(`(?:^|[-_.])(?:${patterns.join("|")})(?:$|[-_.])`);
}

const VARYING_BY_NATURE = [
  // These describe the connection, and how the body travels.
  /^:/,
  /^(?:host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|via|forwarded|priority|pragma|cache-control)$/,
  /^(?:proxy|sec|http2|x-forwarded|x-real|x-envoy)-|^(?:accept|content)-(?:encoding|charset)$/,
  // These follow from the body.
  havingWord("length", "md5", "sha\\d+", "crc\\w*", "checksum", "digest"),
  // These carry tracing data.
  havingWord(
    "trace(?:parent|state|id)?",
    "span(?:id)?",
    "b3",
    "baggage",
    "datadog",
    "newrelic",
    "ot",
    "sw8",
    "telemetry",
  ),
  // These identify a single request.
  havingWord(
    "(?:request|req|invocation|interaction)[-_]?(?:id|uuid)",
    "correlation(?:id)?",
    "idempotency",
    "nonce",
    "repeatability",
  ),
  // These hold times and retry counts.
  /^(?:x-(?:amz-|goog-|ms-|oss-|request-)?)?date$|^if-modified-since$/,
  havingWord("timestamp", "request-(?:time|start)", "timeout", "deadline", "retry", "retries", "attempts?"),
  // These describe the client's software, and the machine that it runs on.
  havingWord("user-?agent", "stainless", "sdk", "api-client", "(?:client|lib|library|package|runtime|app)-version"),
];
/** These choose who pays for a model call. They come with the key, which a replay does without. */
const BILLING = /^(?:openai-(?:organization|project)|x-goog-user-project)$/;
/** Each HTTP library has its own defaults for these. */
const NEGOTIATION = /^(?:accept|content-type)$/;
const CHOSEN_MEDIA_TYPE = /vnd\.|version|patch|profile/;

const CREDENTIAL = havingWord(
  "o?auth(?:n|z|entication|orization)?",
  "\\w*token",
  "\\w*secret",
  "pass(?:word|code)?",
  "pin",
  "t?otp",
  "mfa",
  "2fa",
  "sig",
  "sign(?:ature)?",
  "hmac",
  "jwt",
  "dpop",
  "assertion",
  "session(?:id)?",
  "sid",
  "cookie",
  "credentials?",
  "\\w*(?:api|app)key",
  "access-code",
  "login",
  "licen[cs]e",
);
/**
 * These say for whom a request is made, as `x-auth-tenant` and `x-forwarded-user` do. They are recorded even if another
 * word in the name would rule them out.
 */
const IDENTITY = /-(?:tenant|user|username|org|organization|workspace|role|email)(?:-id)?$/;
const SCHEME = /^(?:bearer|basic|digest|token|negotiate) \S/i;
/** A random value under one of these names selects whose data is meant, or which version of it. It grants no access. */
const SELECTOR = havingWord("tenant", "account", "org(?:anization)?", "workspace", "project", "customer", "match");
const VERSION = havingWord("version", "beta");
const SIGN_IN_BETA = /^\s*(?:oauth|oidc-federation)-\d/;
const MASK_OR_PLACEHOLDER = /\[(?:REDACTED|agentdiff:)/;
const DIGEST = /^(?:digest_|hash:)[\da-f]{32}$/;

/** A cassette without `all_headers` holds only these headers. */
const BETAS = ["anthropic-beta", "openai-beta"];

/** Returns the headers to record, sorted by name. They still have to be redacted. */
export function comparedHeaders(headers: IncomingHttpHeaders): Headers {
  const entries = Object.keys(headers)
    .sort()
    .map((name) => [name, String(headers[name])] as const);
  return Object.fromEntries(
    entries.filter(([name, value]) => isSetOnPurpose(name, value) && !isCredential(name, value)),
  );
}

function isSetOnPurpose(name: string, value: string): boolean {
  if (IDENTITY.test(name) && !BILLING.test(name)) return true;
  if (NEGOTIATION.test(name)) return CHOSEN_MEDIA_TYPE.test(value) && !value.includes("boundary=");
  if (name === "accept-language") return value !== "*";
  return !BILLING.test(name) && !VARYING_BY_NATURE.some((pattern) => pattern.test(name));
}

function isCredential(name: string, value: string): boolean {
  const isRecordKey = (isLookupKey(name) || name.endsWith("tenant-key")) && !looksLikeKey(value);
  if (IDENTITY.test(name)) return SCHEME.test(value);
  return CREDENTIAL.test(name) || SCHEME.test(value) || (isSecretHeader(name) && !isRecordKey);
}

/**
 * Leaves out each header that holds a secret, or the run's own id or address. A random value under a name that does not
 * explain it may be a credential or an id. Only its digest is kept, which still shows a change.
 */
export function redactHeaders(headers: Headers, redactor: Redactor): Headers {
  const entries = Object.entries(redactor.payload(withoutSignInBetas(headers))).filter(
    ([, value]) => !MASK_OR_PLACEHOLDER.test(value),
  );
  const mayBeSecret = (name: string, value: string): boolean =>
    !isIdKey(name) && !SELECTOR.test(name) && !VERSION.test(name) && !DIGEST.test(value) && looksLikeKey(value);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, mayBeSecret(name, value) ? `digest_${sha256(value).slice(0, 32)}` : value]),
  );
}

/** Anthropic's clients name a beta for the way in which they signed in, which is often another in CI. */
function withoutSignInBetas({ "anthropic-beta": betas, ...others }: Headers): Headers {
  const kept = betas
    ?.split(",")
    .filter((beta) => !SIGN_IN_BETA.test(beta))
    .join();
  return kept ? { "anthropic-beta": kept, ...others } : others;
}

/** Returns the headers in which volatile tokens are looked for. A date in an API version or a beta's name is fixed. */
export function headersThatMayVary({ headers = {} }: HttpRequest): Headers {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !VERSION.test(name)));
}

/** Returns the request with only those headers that the cassette would have recorded. */
export function withHeadersAsIn({ all_headers }: Pick<Cassette, "all_headers">, request: HttpRequest): HttpRequest {
  if (all_headers) return request;
  const { headers = {}, ...rest } = request;
  const kept = Object.entries(headers).filter(([name]) => BETAS.includes(name));
  return kept.length ? { ...rest, headers: Object.fromEntries(kept) } : rest;
}
