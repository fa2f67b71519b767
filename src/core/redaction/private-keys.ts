const BEGIN = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-{0,5}/g;
/**
 * This matches what may lie between two lines of a key: line breaks, escaped or not, and the quotes, line numbers and
 * diff marks of a source file.
 */
const GAP = String.raw`(?:\\{1,8}[nrt]|\d{1,6}[\t→:|]|-(?!----[A-Z])|\+(?=[\s"'])|\\(?![\\nrt/])|\\{1,8}(?=")|[\s"'\x60,#>*]){0,200}`;
const BASE64 = String.raw`(?:[A-Za-z\d+/=]|\\/)`;
const LINE_END = String.raw`(?=[ \t]{0,9}(?:$|[\r\n"'\\…[]|\.\.\.))`;

const SKIPPED = new RegExp(GAP, "y");
const END = /-----END [A-Z\d ]{0,30}-----/y;
const HEADER_LINE = /(?:Proc-Type|DEK-Info): ?[\w,-]{1,100}|(?:Version|Comment): [^\r\n\\"]{0,100}/y;
const BASE64_TEXT = new RegExp(`${BASE64}{1,20000}`, "y");
const ENDS_LINE = new RegExp(LINE_END, "y");
const WORD_OR_NUMBER = /^(?:[A-Z]?[a-z/]+|[A-Z]+|\d+|=+)$/;
const FULL_LINE = 40;
const MAX_UNCERTAIN_LINES = 3;

/**
 * Replaces each PEM private key with `mask`. A key may be cut short or only mentioned, so the mask ends at the last
 * line that looks like part of the key.
 */
export function replacePrivateKeys(text: string, mask: string): string {
  let [replaced, copied] = ["", 0];
  for (const { 0: header, index } of text.matchAll(BEGIN)) {
    if (index < copied) continue;
    replaced += text.slice(copied, index) + mask;
    copied = endOfKey(text, index + header.length);
  }
  return replaced + text.slice(copied);
}

function endOfKey(text: string, start: number): number {
  let [end, at, uncertainLines] = [start, start, 0];
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    at += found?.length ?? 0;
    return found;
  };
  while (uncertainLines <= MAX_UNCERTAIN_LINES) {
    take(SKIPPED);
    if (take(END)) return at;
    const header = take(HEADER_LINE);
    const line = header ?? take(BASE64_TEXT);
    if (!line) break;
    const isKeyLine =
      header || line.length >= FULL_LINE || (take(ENDS_LINE) !== undefined && !WORD_OR_NUMBER.test(line));
    // A line that could be an ordinary word belongs to the key only if the END line follows.
    if (isKeyLine && !uncertainLines) end = at;
    else if (!isKeyLine && /^ +[A-Za-z]/.test(text.slice(at, at + 9))) break;
    else if (!isKeyLine) uncertainLines++;
  }
  return end;
}
