import type { Warn } from "../core/errors.js";

/** Heap for each byte of a file of short steps, which need the most. */
const HEAP_PER_BYTE = 6;
/** The limit counts the space for new objects too, which keeps nothing. */
const YOUNG_BYTES = 50_000_000;
const ALWAYS_FITS = 2_000_000;

/** Node aborts when its heap is full, with no chance to say anything. So the advice comes first. */
export function warnIfMemoryIsShort(bytes: number, warn: Warn): void {
  if (bytes < ALWAYS_FITS) return;
  const { heap_size_limit, used_heap_size } = process.getBuiltinModule("node:v8").getHeapStatistics();
  const need = HEAP_PER_BYTE * bytes;
  if (used_heap_size + need <= heap_size_limit - YOUNG_BYTES) return;
  // The other side is likely as large.
  const enough = 1024 * Math.ceil((used_heap_size + 2 * need) / 2 ** 30);
  warn(
    `its ${Math.round(bytes / 1e6)} MB may not fit in Node's heap. If Node runs out of memory, set NODE_OPTIONS=--max-old-space-size=${enough}.`,
  );
}
