import { brotliDecompressSync, constants, unzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import { UserError } from "../../core/errors.js";
import { MAX_BODY_BYTES } from "../../core/limits.js";
import { tooLarge } from "./loopback.js";

/** A frame names the size of its window, and the decoder takes that much memory. zstd's own has this limit too. */
const MAX_ZSTD_WINDOW = 2 ** 27;

/** Undoes a body's Content-Encoding. With `mayBeCut`, a body that was cut short gives as much as it holds. */
export function decompressed(bytes: Buffer, encoding: string | undefined, { mayBeCut = false } = {}): Buffer {
  const name = encoding?.trim().toLowerCase() ?? "identity";
  if (name === "identity" || !bytes.length) return bytes;
  if (!/^(?:gzip|deflate|br|zstd)$/.test(name))
    throw new UserError(`A body is compressed with ${name}, which cannot be read. Use gzip, or no compression.`);
  const finishFlush = name === "br" ? constants.BROTLI_OPERATION_FLUSH : constants.Z_SYNC_FLUSH;
  const options = { maxOutputLength: MAX_BODY_BYTES, ...(mayBeCut && { finishFlush }) };
  try {
    if (name === "zstd") return unzstd(bytes, mayBeCut);
    return (name === "br" ? brotliDecompressSync : unzipSync)(bytes, options);
  } catch (error) {
    if (error instanceof UserError) throw error;
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge("A body");
    throw new UserError(`A body is marked as ${name}, but is not, or is cut off.`);
  }
}

/** Node has zstd only from 22.15 on. */
function unzstd(bytes: Buffer, mayBeCut: boolean): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  const decoder = new Decompress((block) => {
    // The library has no option for the window, but gives a frame's first block before it has touched that memory.
    const window = (decoder as unknown as { s?: { e?: number } }).s?.e ?? 0;
    size += block.length;
    if (size > MAX_BODY_BYTES || window > MAX_ZSTD_WINDOW) throw tooLarge("A body");
    blocks.push(block);
  });
  decoder.push(bytes, !mayBeCut);
  return Buffer.concat(blocks);
}
