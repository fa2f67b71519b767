// This module decides from a value whether it is a secret, for when its name does not settle that.

import type { JsonLeaf } from "../json.js";
import { isCardNumber } from "./personal-numbers.js";
import type { Secrecy, SecretForm } from "./secret-names.js";
import { isSessionId } from "./session-ids.js";

/** A bare `token` may hold `ETH`, so under such a name a value is masked only if it has this shape. */
const LIKE_A_CREDENTIAL = /^(?=.*[\d_-])[^\s/]\S{7,}$|^[^\s/]\S{19,}$/;
const ALREADY_REDACTED = /\[REDACTED\]|hash:[\da-f]{32}/;
const TEXT_OR_ADDRESS = /\s|:\/\/|^(?:\.{0,2}|~)\/[a-z.]+\/|\.[a-z]{2,5}$|^0x[\da-fA-F]{40}$/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const LONG_TOKEN = /[A-Za-z\d]{10,}/g;
const WORD_OR_NUMBER = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
const LONGER_THAN_A_NAME = 20;
const LONGEST_RANDOM_WORD = 3;

/**
 * This matches a placeholder for a secret: `$PASSWORD`, `${{ secrets.X }}`, `{password}`, `<your key>`, `%s`, `***`.
 */
export const PLACEHOLDER = String.raw`\$[A-Z_][A-Z_\d]{0,60}|\$[a-z_]{0,30}(?:pass|password|secret|key|token)|\$?\{\{?[\w .:-]{1,60}\}\}?|<[A-Za-z _-]{1,40}>|%s|%[A-Z_]{1,60}%|\*{1,60}|\.{3}`;
const WHOLE_PLACEHOLDER = new RegExp(`^(?:${PLACEHOLDER})$`);
/** A form reports its errors under the names of its fields, as in `{"password": "is too short"}`. */
const VALIDATION_MESSAGE =
  /^(?:(?:this field|password) )?(?:must (?:be|not|have|contain)|is (?:required|invalid|too)|can(?:not|'t) be)\b/i;
const STATE =
  /^(?:required|optional|missing|invalid|incorrect|wrong|correct|valid|expired|revoked|unknown|empty|unset|set|reset|(?:un)?changed|updated|hidden|masked|redacted|provided|configured|enabled|disabled|approved|granted|accepted|denied|declined|rejected|pending|failed|weak|strong|case-sensitive|yes|none|null|nil|undefined|true|false)$/i;

const HAS_FORM: Record<SecretForm, (text: string) => boolean> = {
  "if a code": (text) => /^(?:\d{3,12}|\d{3,4}[ -]\d{3,4}|(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d-]{6,40})$/.test(text),
  // A `pin` of fewer than four digits is usually a pin on a chip.
  "if a pin": (text) => /^\d{4,12}$/.test(text),
  // A wallet's recovery phrase has twelve words or more. Unlike a memory aid, it has no capitals or commas.
  "if a phrase": (text) => /^\p{Ll}{2,12}(?:\s{1,3}\p{Ll}{2,12}){11,}$/u.test(text.slice(0, 400).trim()),
  "if an ssn": (text) => /^\d{3}[ -]?\d\d[ -]?\d{4}$/.test(text),
  "if a card": isCardNumber,
  "if a session id": isSessionId,
};

export function isForm(secrecy: Secrecy): secrecy is SecretForm {
  return secrecy in HAS_FORM;
}

export function isSecret(value: JsonLeaf, secrecy: Secrecy): boolean {
  // A session id that is a number is a counter, and a stand-in for it would change its type.
  if (secrecy === "if a session id" && typeof value !== "string") return false;
  if (isForm(secrecy)) return HAS_FORM[secrecy](String(value));
  if (typeof value !== "string") return secrecy === "always" && value !== null && typeof value !== "boolean";
  if (secrecy === "never" || value === "" || WHOLE_PLACEHOLDER.test(value)) return false;
  if (secrecy === "always") return !VALIDATION_MESSAGE.test(value);
  if (secrecy === "if text") return !VALIDATION_MESSAGE.test(value) && !isState(value);
  if (ALREADY_REDACTED.test(value)) return false;
  return secrecy === "if random" ? looksRandom(value) : LIKE_A_CREDENTIAL.test(value);
}

/** Tells whether a word describes a secret's state, as in `Password: required` or `authorization: declined`. */
export function isState(word: string): boolean {
  return STATE.test(word);
}

/** Tells whether a value looks randomly generated, unlike `created_at`, `PROJ-1234`, a path, or a record's UUID. */
function looksRandom(value: string): boolean {
  return !TEXT_OR_ADDRESS.test(value) && (value.replace(UUID, "-").match(LONG_TOKEN)?.some(isRandomToken) ?? false);
}

function isRandomToken(token: string): boolean {
  const isMixed = /\d/.test(token) && /\D/.test(token);
  const isLong = token.length >= LONGER_THAN_A_NAME;
  if (isMixed === isLong) return isMixed;
  return token.length <= LONGEST_RANDOM_WORD * token.match(WORD_OR_NUMBER)!.length;
}

/**
 * Tells whether a variable's value looks like a key. A variable seldom holds a record's id, so here a UUID counts too,
 * as does a password with digits and symbols.
 */
export function looksLikeKey(value: string): boolean {
  const isPassword = /[!$%^&*@]/.test(value) && /\d/.test(value) && !TEXT_OR_ADDRESS.test(value);
  return looksRandom(value) || isPassword || (!TEXT_OR_ADDRESS.test(value) && value.search(UUID) !== -1);
}
