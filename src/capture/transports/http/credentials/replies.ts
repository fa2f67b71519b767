// Takes the secrets out of the answer of a sign-in or a secret store, and fills in stand-ins for a replay. Elsewhere a
// value is masked if it looks secret. Here it is kept only if it looks harmless.
import type { OutgoingHttpHeaders } from "node:http";
import { isObject, type Json, type JsonLeaf, mapEntries, parseJsonText, stringifyJson } from "../../../../core/json.js";
import { jsonProblem } from "../../../../core/payload.js";
import { isDistinctive } from "../../../../core/redaction/echoes.js";
import type { Redactor } from "../../../../core/redaction/redactor.js";
import { hintOf, isSecretHeader, toSnakeCase } from "../../../../core/redaction/secret-names.js";
import { looksLikeKey } from "../../../../core/redaction/secret-values.js";
import { MASK } from "../../../../core/redaction/stand-ins.js";
import type { HttpResponse } from "../../../../core/schemas/cassette.js";
import type { SecretService } from "./services.js";

/** A client may decode a token, so a replay must know its form. Redaction leaves these marks alone, as placeholders. */
const MARKS = { jwt: "{{agentdiff.jwt}}", base64: "{{agentdiff.base64}}" };
/** A store may hold JSON as text, whose keys the agent needs. It is recorded as a value under this key. */
const JSON_TEXT = "{{agentdiff.json}}";
const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
const BASE64_KEY = /^(?:data|secret_binary|plaintext|authorization_token|client_info)$/;
const BASE64 = /^[\w+/-]{8,}={0,2}$/;

const DESCRIBES_ANY_SECRET =
  /^(?:name|arn|version|content_type|kind|api_version|code)$|(?:^|_)(?:type|at|on|in|date|time|expiry|expiration|expires|updated|stages)$/;
const DESCRIBES_A_USER = /(?:^|_)(?:id|uuid|name|username|email|login|scopes?|roles?|region|resource|supported)$/;
const SECRET_ID = /(?:key|session|secret|token|ticket|lease)_?id$/;
const ONLY_ID = /^\s*\{\s*"(?:id|uuid)"\s*:\s*"[^"]*"\s*\}\s*$/;
const PLAIN_URL = /^https?:\/\/[^\s?#@]+$/;
const PLAIN_WORDS = /^(?:\p{L}\p{Ll}{0,14}(?:[ .,!_]+|$))+$|^\p{Lu}{1,12}$/u;

type Rewrite = (value: JsonLeaf, key: string) => Json;

/** `sent` holds all headers of the answer. The redactor learns each secret, since the agent may pass it on. */
export function withoutSecrets(
  response: HttpResponse,
  sent: OutgoingHttpHeaders,
  service: SecretService,
  redactor: Redactor,
): HttpResponse {
  const hide = (secret: string, key = ""): string => {
    if (isDistinctive(secret) || secret.length >= 20) redactor.learn(secret);
    if (JWT.test(secret)) return MARKS.jwt;
    return BASE64_KEY.test(key) && BASE64.test(secret) ? MARKS.base64 : MASK;
  };
  const headers = { ...response.headers };
  for (const [name, value] of Object.entries(sent)) {
    const isSecret = isSecretHeader(name) || (name in headers && looksLikeKey(String(value)));
    if (isSecret && name !== "set-cookie") headers[name] = hide(String(value));
  }
  // An error holds no secret, and its message is needed to mend it.
  if (response.status >= 400) return { ...response, headers };
  // If a sign-in answers with nothing but an id, that id is the session.
  const isOnlyId = typeof response.body === "string" && ONLY_ID.test(response.body);
  const hideUnlessHarmless: Rewrite = (value, key) => {
    if (typeof value !== "string") return value;
    const inner = parseJsonText(value);
    if (inner !== undefined && !jsonProblem(inner)) return { [JSON_TEXT]: mapJson(inner, hideUnlessHarmless) };
    return isHarmless(value, key, service) && !(isOnlyId && looksLikeKey(value)) ? value : hide(value, key);
  };
  const body = typeof response.body === "string" ? mapFields(response.body, hideUnlessHarmless) : "";
  return { ...response, headers, body };
}

function isHarmless(value: string, key: string, service: SecretService): boolean {
  if (!value) return true;
  if (key === "code" ? PLAIN_WORDS.test(value) : DESCRIBES_ANY_SECRET.test(key)) return true;
  if (service === "store") return key === "id" && PLAIN_URL.test(value);
  if (SECRET_ID.test(key) || JWT.test(value)) return false;
  // A few services return their token as the `id` of the answer, and it is then longer than a UUID.
  if (DESCRIBES_A_USER.test(key)) return !looksLikeKey(value) || value.length <= 36;
  return !hintOf(key) && key !== "" && (PLAIN_URL.test(value) || PLAIN_WORDS.test(value));
}

/** Replaces the marks in a recorded answer by values that a client can decode. `rewrite` may change other fields. */
export function withStandIns(response: HttpResponse, rewrite: Rewrite = (value) => value): HttpResponse {
  if (typeof response.body !== "string") return response;
  const encoded = (value: Json): string => Buffer.from(stringifyJson(value)).toString("base64url");
  const issuedAt = Math.floor(Date.now() / 1000);
  const claims = { sub: "agentdiff", iat: issuedAt, exp: issuedAt + STAND_IN_SECONDS };
  const values: Record<string, string> = {
    [MARKS.jwt]: `${encoded({ alg: "none", typ: "JWT" })}.${encoded(claims)}.`,
    [MARKS.base64]: Buffer.from(MASK).toString("base64"),
  };
  const fill = <T>(value: T): T | string => (Object.hasOwn(values, String(value)) ? values[String(value)]! : value);
  const headers = Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, fill(value)]));
  return { ...response, headers, body: mapFields(response.body, (value, key) => rewrite(fill(value), key)) };
}

/**
 * A stand-in token lasts this long. A client may save it where it keeps its real one, and every SDK renews a token that
 * has so little time left before it uses it.
 */
export const STAND_IN_SECONDS = 10;

/** Rewrites each leaf, and turns what stands under `JSON_TEXT` back into text. */
function mapJson(value: Json, rewrite: Rewrite, key = ""): Json {
  if (Array.isArray(value)) return value.map((item) => mapJson(item, rewrite, key));
  if (!isObject(value)) return rewrite(value, toSnakeCase(key));
  if (JSON_TEXT in value) return stringifyJson(mapJson(value[JSON_TEXT]!, rewrite));
  return mapEntries(value, (item, name) => mapJson(item, rewrite, name));
}

/** Rewrites the values in JSON, XML or a form, each with its key in snake case. Any other text is one value. */
function mapFields(text: string, rewrite: Rewrite): string {
  const json = parseJsonText(text);
  if (json !== undefined && !jsonProblem(json)) {
    const rewritten = stringifyJson(mapJson(json, rewrite));
    return rewritten === stringifyJson(json) ? text : rewritten;
  }
  const field = (value: string, key: string): string => String(rewrite(value, toSnakeCase(key)));
  if (/^\s*</.test(text))
    return text
      .replace(/(<([\w:.-]+)[^<>]*>\s*)([^<\s][^<]*)/g, (_, tag, key, value) => tag + field(value.trim(), key))
      .replace(/(\s(?:value|content|token)=")([^"]*)/gi, (_, lead, value) => lead + field(value, ""));
  if (!/^\w+=[^\s=][^\s]*$/.test(text)) return field(text.trim(), "");
  const pairs = [...new URLSearchParams(text)].map(([key, value]) => `${key}=${field(value, key)}`);
  return pairs.join("&").replaceAll(" ", "+");
}
