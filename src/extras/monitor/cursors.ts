// Finds where reading stopped in each file. A file is recognised by the last bytes that were read from it. Its name and
// inode are not enough: rotation renames, copies and compresses it, and a file system reuses a freed inode at once.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { groupBy } from "../../core/collections.js";
import { bytesOf, digestOf } from "./bytes.js";
import { type ListedFile, mayBeCopy } from "./listing.js";
import type { Cursor, FilesState } from "./schema.js";

/** A watched folder may gain a file for every run, so the number of cursors needs a limit. */
const MAX_CURSORS = 2000;

/** Tells whether the file has the bytes that the cursor read last, at the same position. */
export async function matchesCursor({ inode, stamp, mark }: Cursor, file: ListedFile): Promise<boolean> {
  if (inode === file.inode && stamp === file.stamp) return true;
  if (!mark) return false;
  const chunks: Buffer[] = [];
  for await (const chunk of bytesOf(file, mark.from, mark.to)) chunks.push(chunk);
  return digestOf(chunks) === mark.digest;
}

export function isOfSameLog(cursor: Cursor, file: ListedFile): boolean {
  return basename(file.path).startsWith(basename(cursor.path).split(".")[0]!);
}

/**
 * Two files may have the same content, so a cursor is paired with only one file that it matches. A file with the same
 * inode is preferred, then one with the same path, then a rotated copy.
 */
export async function pairCursors(
  cursors: readonly Cursor[],
  files: readonly ListedFile[],
  isMatch: typeof matchesCursor,
): Promise<Map<ListedFile, Cursor>> {
  const [byInode, byPath] = [groupBy(files, ({ inode }) => inode), groupBy(files, ({ path }) => path)];
  const pairs = new Map<ListedFile, Cursor>();
  const unpaired = new Set(cursors);
  const pairWith = async (candidatesOf: (cursor: Cursor) => readonly ListedFile[] | undefined): Promise<void> => {
    for (const cursor of unpaired) {
      for (const file of candidatesOf(cursor) ?? []) {
        if (pairs.has(file) || !(await isMatch(cursor, file))) continue;
        pairs.set(file, cursor);
        unpaired.delete(cursor);
        break;
      }
    }
  };
  await pairWith(({ inode }) => byInode.get(inode));
  await pairWith(({ path }) => byPath.get(path));
  const copies = files.filter((file) => !pairs.has(file) && mayBeCopy(file));
  await pairWith((cursor) => copies.filter((file) => isOfSameLog(cursor, file)));
  return pairs;
}

/**
 * Keeps the cursors of files that still exist. Beyond the limit, the oldest cursors of a folder are replaced by its
 * horizon: a time before which all of its files count as read.
 */
export function pruneCursors(state: FilesState, files: readonly ListedFile[]): void {
  const listed = new Map(files.map((file) => [file.path, file]));
  const kept = state.cursors.filter(({ path }) => listed.has(path) || existsSync(path));
  const horizon = kept.map(({ changed_at }) => changed_at).sort((a, b) => b - a)[MAX_CURSORS - 1] ?? 0;
  state.cursors = kept.filter(({ path, stamp, changed_at }) => {
    const { folder, stamp: currentStamp } = listed.get(path) ?? {};
    if (changed_at >= horizon || folder === undefined || stamp !== currentStamp) return true;
    state.horizons[folder] = Math.max(horizon, state.horizons[folder] ?? 0);
    return false;
  });
}
