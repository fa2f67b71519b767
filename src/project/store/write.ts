import { realpathSync, statSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { writeFileSync as writeAtomically } from "atomically";
import { fileError } from "../../core/errors.js";
import { withStaging } from "./staging.js";

/** Writes the whole file or leaves the old one. It creates missing folders. */
export async function writeWhole(path: string, chunks: Iterable<string>): Promise<void> {
  try {
    // A pipe may make us wait.
    if (isSpecial(path)) await writeFile(path, bytesOf(chunks));
    else writeWholeNow(path, chunks);
  } catch (error) {
    throw fileError(path, error);
  }
}

/** `beforeReplacing` runs once the new content is on the disk, while no other writer can start. It may throw to keep the old. */
export function writeWholeNow(path: string, chunks: Iterable<string>, beforeReplacing?: () => void): void {
  try {
    const content = bytesOf(chunks);
    if (isSpecial(path)) {
      writeFileSync(path, content);
      return;
    }
    const target = statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path;
    // The library keeps the owner and mode, and retries a rename. Its own write takes a full disk's short count for success.
    const fill = (staged: string): void => {
      writeFileSync(staged, content, { flush: true });
      beforeReplacing?.();
    };
    withStaging(target, (staged) =>
      writeAtomically(target, undefined, { tmpCreate: () => staged, tmpCreated: fill, fsync: false }),
    );
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Renaming over a device or a pipe would replace it. */
function isSpecial(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === false;
}

function bytesOf(chunks: Iterable<string>): Buffer {
  return Buffer.concat(Array.from(chunks, (chunk) => Buffer.from(chunk)));
}
