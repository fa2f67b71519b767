import type { Band } from "./lcs-row.js";

/**
 * These arrays number a run's steps at three levels of detail. Steps that are equal at one level are equal at the
 * levels listed before it.
 */
export interface Symbols {
  /** This identifies a step's type, name and argument keys. Two steps may pair only if it is equal. */
  signature: Int32Array;
  /** This identifies the signature together with the argument values. */
  call: Int32Array;
  /** This identifies the call and, if some run repeats that call, its outcome too. */
  work: Int32Array;
}

/** The weight is large enough that equal arguments beat equal outcomes, yet a million steps' score stays exact. */
const CALL_WEIGHT = 4096;
const [PAIR, SKIP_A, SKIP_B] = [0, 1, 2];

/**
 * Finds the best alignment within `band`, and calls `pair` for each of its pairs. It prefers the most pairs, then the
 * most with equal arguments, then the most with equal outcomes, then the earliest. It needs a byte for each cell of the
 * band.
 */
export function alignWeighted(a: Symbols, b: Symbols, band: Band, pair: (i: number, j: number) => void): void {
  const [n, m] = [a.signature.length, b.signature.length];
  const width = Math.min(m, band.skipsA + band.skipsB + 1);
  const pairWeight = (CALL_WEIGHT + 1) * Math.min(n, m) + 1;
  const moves = new Uint8Array(n * width);
  // Each cell holds the best score for the rest of both sequences. Cells outside the band keep a lower, older score.
  const scores = new Float64Array(m + 1);
  const { signature: signatures, call: calls, work: works } = b;

  for (let i = n - 1; i >= 0; i--) {
    const first = Math.max(0, i - band.skipsA);
    const last = Math.min(m - 1, i + band.skipsB);
    const signature = a.signature[i];
    const offset = i * width - first;
    let diagonal = scores[last + 1]!;
    let right = diagonal;
    for (let j = last; j >= first; j--) {
      const below = scores[j]!;
      let move = SKIP_B;
      if (below >= right) {
        right = below;
        move = SKIP_A;
      }
      if (signatures[j] === signature) {
        const likeness = calls[j] === a.call[i] ? CALL_WEIGHT + (works[j] === a.work[i] ? 1 : 0) : 0;
        if (diagonal + pairWeight + likeness >= right) {
          right = diagonal + pairWeight + likeness;
          move = PAIR;
        }
      }
      scores[j] = right;
      moves[offset + j] = move;
      diagonal = below;
    }
  }

  for (let i = 0, j = 0; i < n && j < m; ) {
    const move = moves[i * width + j - Math.max(0, i - band.skipsA)];
    if (move === PAIR) pair(i, j);
    if (move !== SKIP_B) i++;
    if (move !== SKIP_A) j++;
  }
}
