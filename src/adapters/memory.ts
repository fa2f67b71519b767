import type { Warn } from "../core/errors.js";

/** Reading a file takes up to this many bytes of heap for each of its bytes. Files of short steps need the most. */
const HEAP_PER_BYTE = 6;
/** Node's heap limit includes this space for new objects, which cannot hold long-lived data. */
const YOUNG_GENERATION_BYTES = 50_000_000;
const ALWAYS_FITS_BYTES = 2_000_000;

/** Warns before a file is parsed if it may not fit. Node aborts when its heap is full, so there is no chance later. */
export function warnIfMemoryIsShort(bytes: number, warn: Warn): void {
  if (bytes < ALWAYS_FITS_BYTES) return;
  const { heap_size_limit, used_heap_size } = process.getBuiltinModule("node:v8").getHeapStatistics();
  const need = HEAP_PER_BYTE * bytes;
  if (used_heap_size + need <= heap_size_limit - YOUNG_GENERATION_BYTES) return;
  // The file that this one is compared with is likely to be as large.
  const enough = 1024 * Math.ceil((used_heap_size + 2 * need) / 2 ** 30);
  warn(
    `its ${Math.round(bytes / 1e6)} MB may not fit in Node's heap. If Node runs out of memory, set NODE_OPTIONS=--max-old-space-size=${enough}.`,
  );
}
