// Tells git, GitHub and GitLab what recordings are.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileError } from "../../core/errors.js";

/**
 * With `-merge`, git leaves one side's file whole in a conflict, where it would mix the lines of two recordings. The other
 * two fold a file in a review. A baseline is not folded, since it says what the agent is now allowed to do.
 */
const ATTRIBUTES = {
  "**/baselines/*.cassette.json": "linguist-generated gitlab-generated -merge",
  "**/baselines/*.envelope.json": "-merge",
};
const BYTE_ORDER_MARK = "\xef\xbb\xbf";

/** The lines that a .gitattributes lacks. A pattern that the user has a line for is theirs. */
export function missingAttributes(path: string): string[] {
  const lines = bytesIn(path).replace(BYTE_ORDER_MARK, "").split("\n");
  const patterns = new Set(lines.map((line) => line.trim().split(/\s/, 1)[0]));
  return Object.entries(ATTRIBUTES).flatMap(([pattern, set]) => (patterns.has(pattern) ? [] : `${pattern} ${set}`));
}

/** The lines go first, since in git a later line wins, and so whatever the user has chosen still holds. */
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

/** One character for each byte, so that a file in any encoding is written back as it was. */
function bytesIn(path: string): string {
  try {
    return existsSync(path) ? readFileSync(path, "latin1") : "";
  } catch (error) {
    throw fileError(path, error);
  }
}
