/** This matches control characters, line breaks, and the marks that reverse or hide text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/gu;

function escapeCharacter(character: string): string {
  return character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * Escapes text for one line of a terminal or a CI log. Besides ANSI codes it escapes `##[` and `##vso[`, which CI
 * runners obey anywhere in a line. The escapes are JSON's, so the function is safe on JSON text too.
 */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escapeCharacter).replace(/##(?=(?:vso|teamcity)?\[)/gi, "#\\u0023");
}

/** Escapes a leading `::`, which GitHub Actions would run as a workflow command, whatever the line's indent. */
export function escapeWorkflowCommand(line: string): string {
  return line.replace(/^(\s*)::/, "$1\\::");
}

/** Returns inline code, in which GitHub renders no Markdown, HTML, mention or link. */
export function codeSpan(text: string): string {
  const content = printable(text);
  const fence = fenceFor(content, 1);
  const padding = /^[` ]|[` ]$|^$/.test(content) ? " " : "";
  return fence + padding + content + padding + fence;
}

export function codeBlock(lines: readonly string[], language: string): string {
  const content = lines.map((line) => escapeWorkflowCommand(printable(line))).join("\n");
  const fence = fenceFor(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

function fenceFor(content: string, least: number): string {
  return "`".repeat((content.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

const WORD = /(?:"(?:[^"\\]|\\.)*"|\S)+/g;
const PLAIN_WORD = /^(?:\p{L}+(?:['-]\p{L}+)*|[+-]?\d{1,6}(?:[.,]\d+)*%?|->|=|<|\p{L}\^\d+)$/u;

/** Escapes a sentence for Markdown. Plain words stay as they are, and everything else becomes inline code. */
export function markdownText(text: string): string {
  return printable(text).replace(WORD, (word) => {
    const [, opening, core, closing] = /^(\(?)(.*?)([).,:;?]{0,3})$/s.exec(word)!;
    return PLAIN_WORD.test(core!)
      ? word.replace("<", "&lt;")
      : opening + codeSpan(core || closing!) + (core && closing);
  });
}

const XML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Escapes text for an XML element or attribute. XML cannot hold a lone surrogate or U+FFFE, even as a reference. */
export function xmlText(text: string): string {
  const valid = escapeWorkflowCommand(printable(text)).replace(/[\p{Cs}\ufffe\uffff]/gu, escapeCharacter);
  return valid.replace(/[&<>"]/g, (character) => XML_ENTITIES[character]!);
}

const HTML_SPECIAL = new RegExp(`[&<>"'#\\p{Cs}]|${UNPRINTABLE.source}`, "gu");

/**
 * Escapes text for an HTML element or a quoted attribute. A page may be printed to a CI log, so line breaks and `#`
 * become character references too. The browser shows them, and a CI runner sees no command.
 */
export function htmlText(text: string): string {
  return text.replace(
    HTML_SPECIAL,
    (character) =>
      XML_ENTITIES[character] ??
      ("'#\n\t".includes(character) ? `&#${character.charCodeAt(0)};` : escapeCharacter(character)),
  );
}

/** Quotes one word for a POSIX shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Quotes one word of a command that the user will paste into a shell on this platform. */
export function localShellWord(word: string, platform: string = process.platform): string {
  if (platform !== "win32") return shellWord(word);
  if (/^[\w+=:./-]+$/.test(word)) return word;
  // cmd knows only double quotes. A word that cmd or PowerShell would expand in those gets PowerShell's single quotes.
  return /["“”„$`%!]|\\$/.test(word) ? `'${word.replace(/['‘’‚‛]/g, "$&$&")}'` : `"${word}"`;
}
