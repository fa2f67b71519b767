// Reads a file or a pipe as lines, without ever holding all of it in memory.
import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { MAX_BODY_BYTES } from "../../core/limits.js";

const NEWLINE = 0x0a;

export function digestOf(pieces: readonly (string | Buffer)[]): string {
  const hash = createHash("sha256");
  for (const piece of pieces) hash.update(piece);
  return hash.digest("hex").slice(0, 24);
}

/** The file was replaced after it was listed, so the listing is out of date. */
export class FileReplacedError extends Error {}

/** `start` and `end` count uncompressed bytes, so that a cursor still fits a log after rotation has compressed it. */
export async function* bytesOf(
  { path, inode }: { path: string; inode: string },
  start: number,
  end = Number.POSITIVE_INFINITY,
): AsyncGenerator<Buffer> {
  const file = await open(path);
  try {
    if (String((await file.stat({ bigint: true })).ino) !== inode) throw new FileReplacedError();
    const isZipped = (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer.readUInt16BE() === 0x1f8b;
    let at = isZipped ? 0 : start;
    const raw = file.createReadStream({ start: at, autoClose: false });
    for await (const chunk of isZipped ? pipeline(raw, createGunzip(), () => {}) : raw) {
      if (at + chunk.length > start) yield chunk.subarray(Math.max(0, start - at), Math.min(chunk.length, end - at));
      at += chunk.length;
      if (at >= end) return;
    }
  } finally {
    await file.close();
  }
}

export interface Line {
  /** The bytes include the line break. If the line is over the size limit, they are only its last piece. */
  bytes: Buffer;
  size: number;
  isEnded: boolean;
}

/** Yields the lines that each chunk completes, and finally whatever follows the last line break. */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let [pieces, size]: [Buffer[], number] = [[], 0];
  const hold = (piece: Buffer): void => {
    size += piece.length;
    if (size > MAX_BODY_BYTES) pieces = [];
    pieces.push(piece);
  };
  const release = (isEnded: boolean): Line => {
    const line = { bytes: pieces.length > 1 ? Buffer.concat(pieces) : pieces[0]!, size, isEnded };
    [pieces, size] = [[], 0];
    return line;
  };
  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      hold(chunk.subarray(start, end + 1));
      lines.push(release(true));
      start = end + 1;
    }
    if (start < chunk.length) hold(chunk.subarray(start));
    if (lines.length) yield lines;
  }
  if (size) yield [release(false)];
}
