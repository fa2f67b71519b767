// Keeps the lines in .gitattributes that tell git, GitHub and GitLab how to treat recordings.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileError } from "../../core/errors.js";

/**
 * With `-merge`, git leaves one side's file whole in a conflict, instead of mixing the lines of two recordings. The
 * `generated` attributes collapse a file in a review. A baseline is not collapsed, since it says what the agent is now
 * allowed to do.
 */
const ATTRIBUTES = {
  "**/baselines/*.cassette.json": "linguist-generated gitlab-generated -merge",
  "**/baselines/*.envelope.json": "-merge",
};
const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/**
 * Returns the lines that a .gitattributes lacks. If the user has any line for a pattern, that pattern is left alone.
 */
export function missingAttributes(path: string): string[] {
  const lines = bytesIn(path).replace(BYTE_ORDER_MARK, "").split("\n");
  const patterns = new Set(lines.map((line) => line.trim().split(/\s/, 1)[0]));
  return Object.entries(ATTRIBUTES).flatMap(([pattern, set]) => (patterns.has(pattern) ? [] : `${pattern} ${set}`));
}

/** The new lines go first. In git a later line wins, so whatever the user has chosen still holds. */
export function addAttributes(path: string, lines: readonly string[]): void {
  const text = bytesIn(path);
  const mark = text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const end = text.includes("\r\n") ? "\r\n" : "\n";
  try {
    writeFileSync(path, mark + lines.join(end) + end + text.slice(mark.length), "latin1");
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Reads one character for each byte, so that a file in any encoding is written back as it was. */
function bytesIn(path: string): string {
  try {
    return existsSync(path) ? readFileSync(path, "latin1") : "";
  } catch (error) {
    throw fileError(path, error);
  }
}
