import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { writeFile as writeAtomically, writeFileSync as writeAtomicallyNow } from "atomically";
import { fileError } from "../model/errors.js";

/** Writes the whole file or leaves the old one. It creates missing folders. */
export async function writeWhole(path: string, chunks: Iterable<string>): Promise<void> {
  try {
    const content = Buffer.concat(Array.from(chunks, (chunk) => Buffer.from(chunk)));
    // Renaming over a device or a pipe would replace it.
    const isSpecial = statSync(path, { throwIfNoEntry: false })?.isFile() === false;
    await (isSpecial ? writeFile(path, content) : writeAtomically(path, content));
  } catch (error) {
    throw fileError(path, error);
  }
}

/** For a test's matcher, which cannot wait. */
export function writeWholeNow(path: string, chunks: readonly string[]): void {
  try {
    writeAtomicallyNow(path, chunks.join(""));
  } catch (error) {
    throw fileError(path, error);
  }
}
