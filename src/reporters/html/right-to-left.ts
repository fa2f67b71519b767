// Finds the stretches of right-to-left text that a page must isolate. Left alone, a browser takes the signs and numbers
// between two such stretches for part of them, and shows `"old" -> "new"` with its sides swapped.

const LETTER = String.raw`[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]`;
/** A value that was cut short may have no closing quote. The group is the text between the quotes. */
const QUOTED = String.raw`(?<!\p{L})"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?`;
/** Words with no quotes, such as a name, end at our own words and signs. */
const WORDS = String.raw`${LETTER}(?:[^"\nA-Za-z>→=·]*${LETTER})?[\p{L}\p{N}\p{M}_]*`;

const ANY_LETTER = new RegExp(LETTER, "u");
const STRETCHES = { sentence: new RegExp(`${QUOTED}|${WORDS}`, "gu"), value: new RegExp(QUOTED, "gu") };

/**
 * Splits a text so that the parts at odd positions are those to isolate. In a `value` each line takes its own
 * direction, so only quoted strings are isolated there.
 */
export function splitAtRightToLeft(text: string, kind: keyof typeof STRETCHES): string[] {
  if (!ANY_LETTER.test(text)) return [text];
  const parts: string[] = [];
  let end = 0;
  for (const { 0: whole, 1: inQuotes, index } of text.matchAll(STRETCHES[kind])) {
    const [start, stretch] = inQuotes === undefined ? [index, whole] : [index + 1, inQuotes];
    if (!ANY_LETTER.test(stretch)) continue;
    parts.push(text.slice(end, start), stretch);
    end = start + stretch.length;
  }
  return [...parts, text.slice(end)];
}
