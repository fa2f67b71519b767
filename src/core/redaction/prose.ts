// This module masks secrets that a sentence states: "Your new password is Zk8-qp27", "enter the PIN 4821".

import { isSecret, isState } from "./secret-values.js";
import type { MaskSecret } from "./stand-ins.js";

const PASSWORD = "pass(?:word|phrase)";
const KEY = "(?:api|access|secret|private|license) key|(?:access|api|auth|bearer|refresh|session) token|client secret";
const CODE =
  "passcode|pin(?: number)?|otp|cv[vc]2?|ssn|social security number|(?:verification|security|one[- ]time|login|sign[- ]in|authentication|2fa|mfa|otp|recovery|backup|your) code";
const OWNER = String.raw`(?: (?:for|of|on|to) (?:(?:the|your|my|this|user) )?[^\s,]{1,60}(?: account)?)?`;
const VERB = "(?: (?:is|was|will be|has been))?(?: now)?(?: (?:re)?set| changed| updated)?(?: to| as)?";
const VALUE = String.raw`(?:(\*\*|["'\x60“‘])([^\n"'\x60”’*\\]{3,100})(?=\*\*|["'\x60”’])|(\d{3}[ -]\d{3}(?![\d-])|\d{3} \d\d \d{4}\b|(?:(?!<\/)[^\s"'\x60\\]){3,200}))`;
const STATEMENT = new RegExp(
  String.raw`(?:\b|(?<=\\[nrt]))(?:(${PASSWORD})|(${KEY})|${CODE})(?=(${OWNER})(${VERB})((?::\s{1,6}| )(?:<(?:b|strong|code|em|span)>)?)${VALUE})`,
  "dgi",
);
/** Text messages often put the code first: "849217 is your verification code". */
const CODE_FIRST = new RegExp(String.raw`\b\d{4,8}(?= is (?:your|the) (?:\w{1,20} ){0,2}(?:${CODE})\b)`, "gi");
const SEED =
  /\b((?:mnemonic|(?:seed|recovery|mnemonic)[ _]?(?:phrase|words))(?: is)?[:= "'[]{1,6})((?:[a-z]{3,8}(?: |["'], ?["'])){11,23}[a-z]{3,8})\b/gi;

const CLOSING = /[.,;:!?)]{1,3}$/;
const CODE_VALUE = /^(?:\d{3,10}|\d{3}[ -]\d{3}|\d{3} \d\d \d{4}|(?=.*\d)(?=.*[A-Z])[A-Z\d-]{6,20})$/;
/**
 * A sentence about a password may go on with a length, a date, an address, a path or code. None of those is the
 * password.
 */
const NOT_A_PASSWORD =
  /^(?:\d{1,3}(?:[-+]\d{0,3}-?[a-z]*|[a-z]{1,4})?|\d{4}-\d\d-\d\d.*|(?:sha|aes|md|utf|base|argon|pbkdf)-?\d.*)$|^[[({</~=-]|^\$[({]|:\/\/|@[\w.-]+\.[a-z]{2,}$|\w\(|\[REDACTED|hash:/i;
const ADJECTIVE =
  /(?:ed|ing|ly|ble|ive|ous|ent|ant|al|less|ful|ary|ory|ic|est|er)$|^(?:secure|insecure|unsafe|secret|private|public|simple|complex|unique|random|hidden|forgotten|stolen|broken|written|chosen|unknown|complete|incomplete|obsolete|default|enough|always|already|inside|within|without|something|nothing|numeric|plaintext|password|alright|perfect|exactly|either|neither|unsure|unclear|legitimate|inaccurate|accurate|adequate|inadequate|common|similar|familiar|outdated|overdue|behind|before|beyond)$/;
const ENDS_CLAUSE = /^(?:$|[\n\\"']| (?:and|but|so|for|until)\b)/;

export function maskInProse(text: string, mask: MaskSecret): string {
  let [masked, copied] = ["", 0];
  for (const match of text.matchAll(STATEMENT)) {
    const [, password, key, owner, verb, sign, , quoted, bare] = match;
    const [start, end] = match.indices![quoted ? 7 : 8]!;
    // A last `!` is more often part of a password than the end of a sentence.
    const value = quoted ?? bare!.replace(password && /\d/.test(bare!) ? /[.,;:?)]{1,3}$/ : CLOSING, "");
    const isStated = /is|was|be|to|as/i.test(verb!) || sign !== " ";
    if (start < copied || (owner && !isStated)) continue;
    const endsClause = value !== bare || ENDS_CLAUSE.test(text.slice(end, end + 8));
    const isSecretValue = password
      ? isPassword(
          value,
          Boolean(quoted) || (sign !== " " && verb !== "" && endsClause),
          isStated,
          endsClause && Boolean(verb),
        )
      : key
        ? !NOT_A_PASSWORD.test(value) && /^(?=.*\d)[\w.+/=~-]{8,}$/.test(value)
        : CODE_VALUE.test(value) &&
          (value.length > 3 || /^(?:cv|sec)/i.test(match[0])) &&
          namesCode(match[0], isStated);
    if (!isSecretValue) continue;
    masked += text.slice(copied, start) + mask(value);
    copied = start + value.length;
  }
  return (masked + text.slice(copied))
    .replace(CODE_FIRST, (code) => mask(code))
    .replace(SEED, (_, lead: string, phrase: string) => lead + mask(phrase));
}

/** `isSetOff` says that the value is in quotes, or follows a colon as in "is:". */
function isPassword(value: string, isSetOff: boolean, isStated: boolean, endsClause: boolean): boolean {
  if (value.length < 4 || NOT_A_PASSWORD.test(value) || isState(value) || !isSecret(value, "always")) return false;
  if (isSetOff) return !/^\s|\s$/.test(value) && (isStated || /\d/.test(value));
  if (/\d/.test(value)) return isStated || (value.length >= 6 && /[A-Za-z]/.test(value));
  if (!isStated) return false;
  if (/[a-z][A-Z]|\w[!@#$%^&*+]/.test(value)) return true;
  return endsClause && /^[A-Za-z]{6,}$|^[a-z]+(?:-[a-z]+){2,}$/.test(value) && !ADJECTIVE.test(value.toLowerCase());
}

/** "Pin 1042 to the board" is an instruction, whereas "PIN 1042" gives a code. */
function namesCode(name: string, isStated: boolean): boolean {
  return isStated || !/^[Pp]in$/.test(name);
}
