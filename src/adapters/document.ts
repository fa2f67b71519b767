import { UserError } from "../core/errors.js";
import { type Json, parseJson } from "../core/json.js";
import { conflictLine, MergeConflict } from "./conflicts.js";
import { syntaxError } from "./syntax-error.js";

export interface Document {
  data: Json;
  /** For JSON Lines, the line that each item of `data` came from. */
  lineNumbers?: number[];
}

/** Parses JSON. JSON Lines, and objects that follow one another, become a list. */
export function parseDocument(text: string): Document {
  try {
    return parseAnyLayout(text);
  } catch (error) {
    // No line of JSON can look like a marker, so a file is searched only once it has failed to parse.
    const line = error instanceof UserError && conflictLine(text);
    if (!line) throw error;
    throw new MergeConflict(line, 'Take one side whole with "git checkout HEAD -- FILE", or make the file again.');
  }
}

function parseAnyLayout(text: string): Document {
  const start = text.search(/\S/);
  if (start === -1) throw new UserError("it is empty. Check that the program that writes it ran to its end.");
  const firstBreak = text.indexOf("\n", start);
  const hasMore = firstBreak !== -1 && /\S/.test(text.slice(firstBreak));
  if (hasMore && tryParse(text.slice(start, firstBreak)) !== undefined) return parsePieces(text.split("\n"), () => 1);
  // OpenTelemetry's console exporter prints one indented object after another.
  const isSeries = text[start] === "{" && /^\}\s*\n\{/.test(text.slice(text.indexOf("\n}") + 1));
  if (isSeries)
    return parsePieces(
      text.split("\n{").map((piece, i) => (i ? `{${piece}` : piece)),
      countLines,
    );
  const data = tryParse(text);
  if (data === undefined) throw syntaxError(text);
  return { data };
}

function parsePieces(pieces: readonly string[], linesIn: (piece: string) => number): Document {
  const data: Json[] = [];
  const lineNumbers: number[] = [];
  let line = 1;
  for (const piece of pieces) {
    if (/\S/.test(piece)) {
      const item = tryParse(piece);
      if (item === undefined) throw syntaxError(piece, line);
      data.push(item);
      lineNumbers.push(line);
    }
    line += linesIn(piece);
  }
  return { data, lineNumbers };
}

function countLines(piece: string): number {
  let count = 1;
  for (let at = piece.indexOf("\n"); at !== -1; at = piece.indexOf("\n", at + 1)) count++;
  return count;
}

function tryParse(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
