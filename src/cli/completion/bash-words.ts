// Splits and quotes a bash command line. Bash's own COMP_WORDS is of no use: it keeps the quotes, and only some
// versions split it at `=` and `:`.

type Quote = "'" | '"' | undefined;

/** Returns the words without their quoting, and the quote that is still open. After a space, the last word is empty. */
export function readBashLine(line: string): { words: string[]; quote: Quote } {
  const words: string[] = [];
  let word: string | undefined;
  let quote: Quote;
  for (let i = 0; i < line.length; i++) {
    const character = line[i]!;
    if (!quote && /[ \t\n]/.test(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= "";
    if (character === quote) quote = undefined;
    else if (!quote && (character === "'" || character === '"')) quote = character;
    else if (character === "\\" && isEscape(line[i + 1] ?? "", quote)) word += line[++i] ?? "";
    else word += character;
  }
  return { words: [...words, word ?? ""], quote };
}

function isEscape(next: string, quote: Quote): boolean {
  return !quote || (quote === '"' && '$`"\\'.includes(next));
}

/** Escapes `text` so that bash takes it literally when readline inserts it after the open `quote`. */
export function quoteForBash(text: string, quote: Quote): string {
  if (!quote) return text.replace(/[^\w@%+=:,./\-\P{ASCII}]/gu, "\\$&");
  const inner =
    quote === "'" ? text.replaceAll("'", "'\\''") : text.replace(/[$`"\\]/g, "\\$&").replaceAll("!", '"\\!"');
  // Readline takes a quote at either end for the opening or the closing one.
  return `${inner.startsWith(quote) ? quote : ""}${inner}${inner.endsWith(quote) ? quote : ""}`;
}
