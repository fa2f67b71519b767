/** A sentence on what a web page or a word processor left in `line`, since it cannot be seen there. */
export function pastedMarkIn(line = ""): string | undefined {
  if (/[\u00a0\u2007\u202f\u3000]/.test(line))
    return "The line has a space of a special kind. Type a plain one in its place.";
  return /[=:]\s*[\u2018\u201c]/.test(line) ? "The line has curly quotes. Type straight ones." : undefined;
}
