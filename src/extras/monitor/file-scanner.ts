// Reads what is new in the files. A cursor moves in the same synchronous step in which its runs are counted, so a state
// that is saved at any `await` has both changes or neither.
import { fileError, UserError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { bytesOf, digestOf, FileReplacedError, type Line, linesOf } from "./bytes.js";
import { isOfSameLog, matchesCursor, pairCursors, pruneCursors } from "./cursors.js";
import type { InputParser } from "./input-parser.js";
import type { ListedFile } from "./listing.js";
import { isLineByLine } from "./records.js";
import type { Cursor, FilesState } from "./schema.js";
import type { Warnings } from "./warnings.js";

/** In continuous use, a file that is read whole must have been unchanged for this long, or it may be half written. */
const SETTLE_MS = 1000;
const MAX_TRIES = 20;

export class FileScanner {
  /** This is true if the files hold something that was counted, now or earlier, or if rotation has emptied one. */
  hasCountedRuns = false;
  /** This count goes up whenever a cursor may have moved. */
  reads = 0;

  constructor(
    private readonly state: FilesState,
    private readonly parser: InputParser,
    private readonly warnings: Warnings,
    private readonly isContinuous: boolean,
    private readonly stop: AbortSignal,
  ) {}

  async scan(list: () => ListedFile[]): Promise<void> {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      try {
        return await this.readAll(list());
      } catch (error) {
        // If a file was rotated between the listing and the reading, the files are listed again.
        if (!(error instanceof FileReplacedError) && (error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
      }
    }
    throw new UserError("The files are replaced faster than they can be read. Rotate them less often.");
  }

  private async readAll(files: readonly ListedFile[]): Promise<void> {
    const { state } = this;
    const pairs = await pairCursors(state.cursors, files, (cursor, file) => this.matchesCursor(cursor, file));
    const paired = new Set(pairs.values());
    const lost = new Map(state.cursors.filter((cursor) => !paired.has(cursor)).map((cursor) => [cursor.path, cursor]));
    for (const [{ path, inode, changedAt }, cursor] of pairs)
      Object.assign(cursor, { path, inode, changed_at: changedAt });
    // A cursor is dropped if rotation has deleted its file and another file now has the name.
    const taken = new Set([...pairs.keys()].map(({ path }) => path));
    state.cursors = state.cursors.filter((cursor) => paired.has(cursor) || !taken.has(cursor.path));

    for (const file of files) {
      const cursor = pairs.get(file) ?? (await this.newCursor(file, lost.get(file.path)));
      if (this.stop.aborted) return;
      if (cursor && cursor.stamp !== file.stamp) await this.read(file, cursor);
      this.hasCountedRuns ||= Boolean(cursor?.taken) || !file.size;
    }
    pruneCursors(state, files);
  }

  /** Makes a cursor for a file that has none. Returns undefined if the file should not be read. */
  private async newCursor(file: ListedFile, lost: Cursor | undefined): Promise<Cursor | undefined> {
    const { state } = this;
    if (file.changedAt < (state.horizons[file.folder ?? ""] ?? 0)) return undefined;
    if (file.isInodeMatchOnly) return undefined;
    if (file.isImplicit && file.modifiedAt < state.started_at) return undefined;
    // Rotation may be copying a log that is still there. The copy is skipped, or its runs would count twice.
    for (const other of file.isRotated ? state.cursors : [])
      if (other.path !== file.path && isOfSameLog(other, file) && (await this.matchesCursor(other, file)))
        return undefined;
    if (lost?.offset && lost.items_digest === undefined && !file.isRotated)
      this.warnings.warn(
        "replaced",
        `${file.name} was truncated or replaced, and is read from its start. Runs at the old one's end may be missed.`,
      );
    const { path, inode, changedAt } = file;
    const atStart = { path, inode, stamp: "", changed_at: changedAt, offset: 0, lines: 0, mark: undefined };
    if (lost) return Object.assign(lost, atStart, lost.items_digest === undefined && { taken: 0 });
    state.cursors.push({ ...atStart, taken: 0 });
    return state.cursors.at(-1);
  }

  private async read(file: ListedFile, cursor: Cursor): Promise<void> {
    try {
      const isLog = cursor.offset ? cursor.items_digest === undefined : await this.isLog(file);
      await (isLog ? this.readLog(file, cursor) : this.readWhole(file, cursor));
    } catch (error) {
      this.parser.skip(readErrorOf(file, error), file.size);
      // In continuous use, the file is marked as read, or the error would be reported at every scan. Otherwise the next
      // `monitor` command tries it again.
      if (this.isContinuous) cursor.stamp = file.stamp;
    }
    this.reads++;
  }

  private async matchesCursor(cursor: Cursor, file: ListedFile): Promise<boolean> {
    try {
      return await matchesCursor(cursor, file);
    } catch (error) {
      // A log that cannot be read at the moment keeps its cursor.
      return readErrorOf(file, error) instanceof UserError && cursor.inode === file.inode;
    }
  }

  private async isLog(file: ListedFile): Promise<boolean> {
    const opening: Line[] = [];
    for await (const lines of linesOf(bytesOf(file, 0))) {
      for (const line of lines) opening.push(line);
      const answer = isLineByLine(opening, file.isLog, this.parser.options);
      if (answer !== undefined) return answer;
    }
    return file.isLog || !opening.length;
  }

  private async readLog(file: ListedFile, cursor: Cursor): Promise<void> {
    if (cursor.items_digest !== undefined) Object.assign(cursor, { items_digest: undefined, taken: 0 });
    for await (const lines of linesOf(bytesOf(file, cursor.offset))) {
      if (!lines[0]!.isEnded && !file.isRotated && mayBeIncomplete(lines[0]!)) {
        if (!this.isContinuous)
          this.warnings.warn("half", `${file.name} ends in half a line, which is left for next time.`);
        break;
      }
      for (const line of lines) {
        if (this.parser.line(file.name, cursor.lines + 1, line)) cursor.taken++;
        cursor.lines += Number(line.isEnded);
      }
      for (const { size } of lines) cursor.offset += size;
      // The mark is never a blank line, since any file may have a line break at that position.
      const last = lines.findLastIndex(({ size }) => size > 2);
      if (last !== -1) {
        const to = lines.slice(last + 1).reduce((at, { size }) => at - size, cursor.offset);
        cursor.mark = { from: to - lines[last]!.bytes.length, to, digest: digestOf([lines[last]!.bytes]) };
      }
      if (this.stop.aborted) return;
    }
    cursor.stamp = file.stamp;
  }

  private async readWhole(file: ListedFile, cursor: Cursor): Promise<void> {
    if (this.isContinuous && Math.abs(Date.now() - file.modifiedAt) < SETTLE_MS) return;
    const whole = await this.parser.document(file.name, bytesOf(file, 0));
    cursor.stamp = file.stamp;
    if (!whole) return;
    const { bytes, items } = whole;
    // The file may have been appended to, or written again with a longer list. Only the new items are counted then.
    const isSameStart = cursor.items_digest === itemsDigest(items.slice(0, cursor.taken));
    if (cursor.offset && !isSameStart)
      this.warnings.warn(
        "grown",
        `${file.name}: a run went on after it was counted. Move such a file in when it is finished.`,
      );
    whole.takeFrom(cursor.offset || isSameStart ? cursor.taken : 0);
    const mark = { from: 0, to: bytes.length, digest: digestOf([bytes]) };
    Object.assign(cursor, { offset: bytes.length, mark, taken: items.length, items_digest: itemsDigest(items) });
  }
}

function itemsDigest(items: readonly unknown[]): string {
  return digestOf(items.map((item) => stringifyJson(item)));
}

/** Tells whether more bytes could make the line valid. They cannot once other text follows a complete JSON value. */
function mayBeIncomplete({ bytes }: Line): boolean {
  try {
    return typeof JSON.parse(new TextDecoder().decode(bytes)) !== "object";
  } catch (error) {
    return !(error as Error).message.includes("after JSON");
  }
}

/**
 * Turns a failure to read the file into a user error. If the file was replaced or removed, the error is rethrown, so
 * that the scan starts again.
 */
function readErrorOf(file: ListedFile, error: unknown): unknown {
  const { code } = error as NodeJS.ErrnoException;
  if (error instanceof FileReplacedError || code === "ENOENT") throw error;
  if (code?.startsWith("Z_")) return new UserError(`${file.name}: its gzip data is cut off or damaged.`);
  return fileError(file.name, error);
}
