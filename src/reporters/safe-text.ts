/** Controls, line breaks, and the marks that reverse or hide text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/gu;

function escapeCharacter(character: string): string {
  return character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * Text for one line of a terminal or a CI log. Besides ANSI codes it disarms `##[` and `##vso[`, which runners obey
 * anywhere in a line. The escapes are JSON's, so the function is safe on JSON text too.
 */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeCharacter).replace(/##(?=(?:vso|teamcity)?\[)/gi, "#\\u0023");
}

/** GitHub obeys a line that starts with `::`, whatever its indent. */
export function disarmLine(line: string): string {
  return line.replace(/^(\s*)::/, "$1\\::");
}

/** Inline code, in which GitHub renders no Markdown, HTML, mention or link. */
export function codeSpan(text: string): string {
  const content = printable(text);
  const fence = fenceFor(content, 1);
  const padding = /^[` ]|[` ]$|^$/.test(content) ? " " : "";
  return fence + padding + content + padding + fence;
}

export function codeBlock(lines: readonly string[], language: string): string {
  const content = lines.map((line) => disarmLine(printable(line))).join("\n");
  const fence = fenceFor(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

function fenceFor(content: string, least: number): string {
  return "`".repeat((content.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

const WORD = /(?:"(?:[^"\\]|\\.)*"|\S)+/g;
const PLAIN_WORD = /^(?:\p{L}+(?:['-]\p{L}+)*|[+-]?\d{1,6}(?:[.,]\d+)*%?|->|=|<|\p{L}\^\d+)$/u;

/** A sentence for Markdown. Plain words stay as they are, and all else becomes inline code. */
export function markdownText(text: string): string {
  return printable(text).replace(WORD, (word) => {
    const [, opening, core, closing] = /^(\(?)(.*?)([).,:;?]{0,3})$/s.exec(word)!;
    return PLAIN_WORD.test(core!)
      ? word.replace("<", "&lt;")
      : opening + codeSpan(core || closing!) + (core && closing);
  });
}

const XML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Text for an XML element or attribute. XML cannot hold a lone surrogate or U+FFFE, even as a reference. */
export function xmlText(text: string): string {
  const valid = disarmLine(printable(text)).replace(/[\p{Cs}\ufffe\uffff]/gu, escapeCharacter);
  return valid.replace(/[&<>"]/g, (character) => XML_ENTITIES[character]!);
}

const HTML_SPECIAL = new RegExp(`[&<>"'#\\p{Cs}]|${UNPRINTABLE.source}`, "gu");

/**
 * Text for an HTML element or a quoted attribute. A page may be printed to a CI log, so a line break and `#` are
 * references too: the browser shows them, and a runner sees no command.
 */
export function htmlText(text: string): string {
  return text.replace(
    HTML_SPECIAL,
    (character) =>
      XML_ENTITIES[character] ??
      ("'#\n\t".includes(character) ? `&#${character.charCodeAt(0)};` : escapeCharacter(character)),
  );
}

/** One word of a POSIX shell command. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** One word of a command that is to be pasted on this machine. */
export function typedWord(word: string, platform: string = process.platform): string {
  if (platform !== "win32") return shellWord(word);
  if (/^[\w+=:./-]+$/.test(word)) return word;
  // cmd knows only double quotes. What it or PowerShell would expand in those is quoted for PowerShell.
  return /["“”„$`%!]|\\$/.test(word) ? `'${word.replace(/['‘’‚‛]/g, "$&$&")}'` : `"${word}"`;
}
