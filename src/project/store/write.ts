import { realpathSync, statSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { writeFileSync as writeAtomically } from "atomically";
import { fileError } from "../../core/errors.js";
import { withStaging } from "./staging.js";

/** Writes the whole file or leaves the old one. It creates missing folders. */
export async function writeWhole(path: string, chunks: Iterable<string>): Promise<void> {
  try {
    // A write to a pipe may block, so it is asynchronous.
    if (isSpecialFile(path)) await writeFile(path, bytesOf(chunks));
    else writeWholeSync(path, chunks);
  } catch (error) {
    throw fileError(path, error);
  }
}

/**
 * This is the synchronous form of `writeWhole`. It calls `beforeReplacing` once the new content is on disk, while it
 * holds the file's lock. If that throws, the old file stays.
 */
export function writeWholeSync(path: string, chunks: Iterable<string>, beforeReplacing?: () => void): void {
  try {
    const content = bytesOf(chunks);
    if (isSpecialFile(path)) {
      writeFileSync(path, content);
      return;
    }
    const target = statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path;
    // `atomically` keeps the file's owner and mode, and retries the rename. The content is written here, because
    // `atomically` (like write-file-atomic) takes a short write on a full disk for success.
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
function isSpecialFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() === false;
}

function bytesOf(chunks: Iterable<string>): Buffer {
  return Buffer.concat(Array.from(chunks, (chunk) => Buffer.from(chunk)));
}
