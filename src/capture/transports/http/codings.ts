// Undoes the Content-Encoding of an API's messages, and applies it again in a replay. Unlike a model call, such a message
// need not be understood, so one that cannot be decoded is recorded as it came.
import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { UserError } from "../../../core/errors.js";
import type { Compression } from "../../../core/schemas/cassette.js";
import { decompressed } from "../decompress.js";

const AWS_CHUNKED = /(?:^|,)\s*aws-chunked\s*$/i;

export const COMPRESSORS: Record<Compression, (bytes: Buffer) => Buffer> = {
  gzip: gzipSync,
  deflate: deflateSync,
  // The default quality takes seconds for each megabyte.
  br: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
};

/** Returns a request's content. S3's clients frame an upload with signatures and a checksum, which are left out. */
export function uploadedContent(bytes: Buffer, encoding = ""): Buffer {
  const content = AWS_CHUNKED.test(encoding) ? withoutAwsFraming(bytes) : bytes;
  return decodedIfPossible(content, encoding.replace(AWS_CHUNKED, "") || undefined) ?? content;
}

/** Servers put all sorts in the header, such as a charset, and clients ignore what they do not know. */
export function decodedIfPossible(bytes: Buffer, encoding: string | undefined, mayBeCut = false): Buffer | undefined {
  try {
    return decompressed(bytes, encoding, { mayBeCut });
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function compressionOf(encoding = ""): Compression | undefined {
  const name = encoding.trim().toLowerCase();
  return Object.hasOwn(COMPRESSORS, name) ? (name as Compression) : undefined;
}

/** Each chunk follows a line that starts with its length, and the last is empty. Other bytes are returned as they are. */
function withoutAwsFraming(bytes: Buffer): Buffer {
  const chunks: Buffer[] = [];
  for (let at = 0; ; ) {
    const lineEnd = bytes.indexOf("\r\n", at);
    const digits = /^[\da-f]{1,8}(?=;|$)/i.exec(bytes.toString("latin1", at, Math.min(lineEnd, at + 10)))?.[0];
    if (!digits) return bytes;
    const [start, size] = [lineEnd + 2, Number.parseInt(digits, 16)];
    if (!size) return Buffer.concat(chunks);
    chunks.push(bytes.subarray(start, start + size));
    at = start + size + 2;
  }
}
