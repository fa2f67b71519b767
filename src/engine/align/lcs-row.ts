/** Each word holds this many columns. With 30, a sum and its carry stay within the integers that V8 keeps unboxed. */
const WORD = 30;
const FULL = (1 << WORD) - 1;

/** A band limits how far an alignment may leave the diagonal, as the most steps that it may skip in each sequence. */
export interface Band {
  skipsA: number;
  skipsB: number;
}

/**
 * Returns, for each `j`, the LCS length of `a` and the first `j` symbols of `b`. A length is exact for alignments
 * within `band`, and is never too high.
 *
 * This is the bit-parallel recurrence of Crochemore et al. It goes down all rows for two words of columns at a time,
 * and keeps a carry for each row. That order needs only two masks for each symbol, so memory is linear however many
 * symbols there are. `masks` is scratch space for them, and is all zero before and after the call.
 */
export function lcsRow(a: Int32Array, b: Int32Array, band: Band, masks: Int32Array): Int32Array {
  const lengths = new Int32Array(b.length + 1);
  const carries = new Uint8Array(a.length);
  for (let first = 0; first < b.length; first += 2 * WORD) {
    const width = Math.min(2 * WORD, b.length - first);
    for (let k = 0; k < width; k++) masks[2 * b[first + k]! + (k < WORD ? 0 : 1)]! |= 1 << (k % WORD);
    const rows = [Math.max(0, first - band.skipsB), Math.min(a.length, first + width + band.skipsA)] as const;
    const flat = runWords(a, rows[0], rows[1], masks, carries);
    for (let k = 0; k < width; k++) {
      const word = k < WORD ? 0 : 1;
      masks[2 * b[first + k]! + word] = 0;
      lengths[first + k + 1] = lengths[first + k]! + 1 - ((flat[word] >>> (k % WORD)) & 1);
    }
  }
  return lengths;
}

/**
 * Handles two words in one pass, which halves the loads. A column's bit is set if the LCS length does not grow there.
 */
function runWords(
  a: Int32Array,
  firstRow: number,
  endRow: number,
  masks: Int32Array,
  carries: Uint8Array,
): [number, number] {
  let low = FULL;
  let high = FULL;
  for (let i = firstRow; i < endRow; i++) {
    const at = a[i]! << 1;
    const lowMatches = low & masks[at]!;
    const highMatches = high & masks[at | 1]!;
    const lowSum = (low + lowMatches + carries[i]!) | 0;
    const highSum = (high + highMatches + (lowSum >>> WORD)) | 0;
    carries[i] = highSum >>> WORD;
    low = (lowSum | (low ^ lowMatches)) & FULL;
    high = (highSum | (high ^ highMatches)) & FULL;
  }
  return [low, high];
}
