import { readFileSync } from "node:fs";
import { fileError } from "../../core/errors.js";

/**
 * Reads a UTF-8 file and converts its line ends to LF, so that git's conversion of line ends cannot change an input.
 */
export function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw fileError(path, error);
  }
}
