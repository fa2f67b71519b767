/**
 * Returns a hint if `line` has a special space or curly quotes. Text pasted from a web page or a word processor often
 * does, and they are hard to see.
 */
export function pastedCharacterHint(line = ""): string | undefined {
  if (/[\u00a0\u2007\u202f\u3000]/.test(line))
    return "The line has a space of a special kind. Type a plain one in its place.";
  return /[=:]\s*[\u2018\u201c]/.test(line) ? "The line has curly quotes. Type straight ones." : undefined;
}
