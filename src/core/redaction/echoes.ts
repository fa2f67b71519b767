// An echo is a secret that has a name in one place of a run, and appears without one in another: a tool returns
// `{"otp": "849217"}`, and the model answers "Enter 849217."

import { ensure, minBy } from "../collections.js";
import { isAddress } from "./public-values.js";
import { isSessionId } from "./session-ids.js";
import { holdsStandIn, isSessionStandIn, MASK, STAND_IN } from "./stand-ins.js";

/**
 * A distinctive secret mixes letters and digits, or is a long number that is not round. Masking plain words or amounts
 * everywhere would hide text that is not secret.
 */
const DISTINCTIVE = /^(?:(?=.*\d)(?=.*[A-Za-z])\S{6,2000}|(?!\d*000$)\d{6,40})$/;
/**
 * This matches a word of letters and digits. It also skips an escape such as `\n`, after which a word starts in JSON
 * text that could not be parsed.
 */
const WORD = /\\[nrt]|[A-Za-z\d]+/g;
const JOINS_A_NUMBER = /^\d[.,]$|^[.,]\d$/;
/** Each word of a text is compared with at most this many secrets, which keeps the search linear. */
const MAX_PER_WORD = 50;

interface Echo {
  secret: string;
  /** The position of the secret's longest word within the secret. */
  offset: number;
  standIn: string;
}

/** Tells whether a secret is unusual enough to be recognised in any text. */
export function isDistinctive(secret: string): boolean {
  return secret.length <= 2000 && DISTINCTIVE.test(secret) && !/REDACTED|hash:/.test(secret) && !holdsStandIn(secret);
}

/** The secrets whose echoes are masked. A run may have thousands, so each is indexed by its longest word. */
export class Echoes {
  private readonly byWord = new Map<string, Echo[]>();

  get isEmpty(): boolean {
    return this.byWord.size === 0;
  }

  /** Adds a secret in its plain, JSON-escaped and URL-encoded spellings. It returns false if nothing was added. */
  learn(secret: string, standIn: string): boolean {
    let isNew = false;
    for (const spelling of new Set([
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(secret.replace(/\p{Cs}/gu, "")),
    ])) {
      const { 0: word, index: offset } = minBy([...spelling.matchAll(WORD)], ([one]) => -one.length)!;
      const echoes = ensure(this.byWord, word, () => []);
      if (echoes.length === MAX_PER_WORD || echoes.some((echo) => echo.secret === spelling)) continue;
      echoes.push({ secret: spelling, offset, standIn });
      echoes.sort((a, b) => b.secret.length - a.secret.length);
      isNew = true;
    }
    return isNew;
  }

  rewrite(text: string): string {
    if (this.isEmpty) return text;
    let [rewritten, copied] = ["", 0];
    for (const { 0: word, index } of text.matchAll(WORD)) {
      const echo = this.byWord
        .get(word)
        ?.find(({ secret, offset }) => index - offset >= copied && standsAlone(secret, text, index - offset));
      if (!echo) continue;
      rewritten += text.slice(copied, index - echo.offset) + echo.standIn;
      copied = index - echo.offset + echo.secret.length;
    }
    return copied ? rewritten + text.slice(copied) : text;
  }
}

function standsAlone(secret: string, text: string, start: number): boolean {
  if (!text.startsWith(secret, start)) return false;
  const end = start + secret.length;
  const sides = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 2)];
  // Digits that are part of a decimal number, as in `12:30:05.849217`, are not an echo.
  return /\D/.test(secret) || !sides.some((side) => side.includes(".") && JOINS_A_NUMBER.test(side));
}

/**
 * Returns the words that `text` has where `masked` has stand-ins, each with its stand-in. The two are compared word by
 * word, so that other differences, such as a date, do not matter.
 */
export function echoesIn(text: string, masked: string): [word: string, standIn: string][] {
  if (!holdsStandIn(masked)) return [];
  const [words, patterns] = [text.split(/[\s"',]+/), masked.split(/[\s"',]+/)];
  if (words.length !== patterns.length) return [];
  return patterns.flatMap((pattern, i): [string, string][] => {
    const [before, standIn, after, ...others] = pattern.split(STAND_IN);
    const whole = words[i]!;
    if (!standIn || others.length || !whole.startsWith(before!) || !whole.endsWith(after!)) return [];
    const word = whole.slice(before!.length, whole.length - after!.length);
    const fits = isSessionStandIn(standIn) ? isSessionId(word) : standIn === MASK && isDistinctive(word);
    return fits && !isAddress(word) ? [[word, standIn]] : [];
  });
}
