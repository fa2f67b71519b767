// Agents read and write source code. There, what follows `password =` usually fetches a secret and is not one itself.

import { toSnakeCase } from "./secret-names.js";
import { PLACEHOLDER } from "./secret-values.js";

const WORD_END = String.raw`(?=$|[\s"'\x60\\]|[;,)}\]!?&.](?![A-Za-z\d])|[;,&][\w-]{1,40}=)`;
const CALLEE = String.raw`(?:[A-Za-z_]{1,60}|[A-Za-z_]\w{0,40}[._][\w.]{1,60}|sha\d{1,3}|md5|b64[a-z]{6})`;
const EXPRESSION = new RegExp(
  [
    String.raw`(?:${PLACEHOLDER}|\?|\$\d)${WORD_END}`,
    String.raw`\$[({]|[fbr]\\?["']\{`,
    "(?:await|new|yield|lambda|typeof|not) ",
    `(?:str|[sS]tring|bytes|int|number|bool|boolean|any|SecretStr)${WORD_END}`,
    String.raw`(?:self|this|os|process|import|env|config|cfg|settings|args|opts|options|params|props|req|request|form|data|user|var|secrets)\??\.[A-Za-z_]`,
    // This matches a call or an index. Brackets in a password seldom hold a quote, or hold a name and end the word.
    String.raw`${CALLEE}?[([](?:$|\s|\\?["']|[\w.]{0,60}(?:[([=]|, |[)\]]{1,5}(?:${WORD_END}|[.[])))`,
  ].join("|"),
  "y",
);
const IDENTIFIER = new RegExp(String.raw`[A-Za-z_][A-Za-z_.]{0,80}(?<!\.)${WORD_END}`, "y");
const HOLDS_A_SECRET = /(?:^|_)(?:pw|pwd|passwd|key|token|input|value|hash|hashed)$/;

/** Tells whether the value of `name` that begins at `start` is an expression, a type or a placeholder. */
export function isCode(text: string, start: number, name: string, separator: string): boolean {
  EXPRESSION.lastIndex = IDENTIFIER.lastIndex = start;
  if (EXPRESSION.test(text)) return true;
  const identifier = IDENTIFIER.exec(text)?.[0];
  if (!identifier) return false;
  if (identifier === name) return true;
  // The word in a shell's `NAME=word`, or after a flag, is a literal and never a variable.
  if (!separator.trim() || (separator === "=" && name === name.toUpperCase())) return false;
  const snakeCase = toSnakeCase(identifier);
  return HOLDS_A_SECRET.test(snakeCase) || snakeCase.split("_").at(-1) === toSnakeCase(name).split("_").at(-1);
}
