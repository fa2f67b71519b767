/**
 * This module aligns two runs by their exact longest common subsequence (LCS), in linear memory.
 *
 * Hirschberg's algorithm halves the problem, on banded bit-parallel rows, until each part is small enough for a
 * weighted table, which also breaks ties. Myers' O(ND) diff is as quick on similar runs, but some thirty times slower
 * on unrelated ones.
 *
 * The length is always exact. The tie-break is exact when one table covers the problem. Otherwise each cut is made
 * where the most equal calls can still pair.
 */
import { type Band, lcsRow } from "./lcs-row.js";
import { alignWeighted, type Symbols } from "./weighted.js";

export type { Symbols };
export const UNPAIRED = -1;

/** A whole alignment may fill this many table cells, or `MIN_CELLS_A_STEP` for each step if that is more. */
const CELL_BUDGET = 1_000_000;
const MIN_CELLS_A_STEP = 16;
/** Below this many cells, finding the band costs more than it saves. */
const SMALL_TABLE = 10_000;
const FIRST_SLACK = 64;
const NEARBY = 256;

interface Search {
  masks: Int32Array;
  cellsAStep: number;
  pair(i: number, j: number): void;
}

/** A part is a slice of a sequence, with the position at which it starts. */
interface Part extends Symbols {
  start: number;
}

/** Returns, for each step of `a`, the step of `b` that it pairs with, or `UNPAIRED`. */
export function align(a: Symbols, b: Symbols, cellBudget = CELL_BUDGET): Int32Array {
  const partners = new Int32Array(a.work.length).fill(UNPAIRED);
  let [start, endA, endB] = [0, a.work.length, b.work.length];
  for (; start < endA && start < endB && a.work[start] === b.work[start]; start++) partners[start] = start;
  while (start < endA && start < endB && a.work[endA - 1] === b.work[endB - 1]) partners[--endA] = --endB;
  if (start === endA || start === endB) return partners;

  const [restA, restB] = [slice(a, start, endA), slice(b, start, endB)];
  if ((endA - start) * (endB - start) <= Math.min(SMALL_TABLE, cellBudget)) {
    alignWeighted(restA, restB, bandFor(restA, restB, 0), (i, j) => {
      partners[start + i] = start + j;
    });
    return partners;
  }

  const masks = new Int32Array(2 * (Math.max(highestSymbol(restA), highestSymbol(restB)) + 1));
  const [keptA, keptB] = [pairableSteps(restA, restB, masks), pairableSteps(restB, restA, masks)];
  const search: Search = {
    masks,
    cellsAStep: Math.max(MIN_CELLS_A_STEP, cellBudget / (keptA.length + keptB.length)),
    pair(i, j) {
      partners[start + keptA[i]!] = start + keptB[j]!;
    },
  };
  if (keptA.length) solveUnknownLength(pick(restA, keptA), pick(restB, keptB), search);
  return partners;
}

/** Aligns two parts whose LCS length is unknown, by widening the band until no alignment outside it can be longer. */
function solveUnknownLength(a: Part, b: Part, search: Search): void {
  const shorter = Math.min(a.work.length, b.work.length);
  for (let slack = FIRST_SLACK; ; ) {
    const band = bandFor(a, b, Math.max(0, shorter - slack));
    const rows = middleRowOf(a.signature, b.signature, band, search.masks);
    if (shorter - rows.length <= slack) {
      solve(a, b, rows.length, search, rows);
      return;
    }
    // The length found so far gives a band that is surely wide enough. If that is far wider than the current band, it
    // is probably too wide, so a smaller one is tried first.
    const enough = shorter - rows.length;
    slack = enough <= slack * 32 ? enough : slack * 4;
  }
}

/** Aligns two parts whose LCS length is known. */
function solve(a: Part, b: Part, length: number, search: Search, known?: MiddleRow): void {
  if (length === 0) return;
  const [n, m] = [a.work.length, b.work.length];
  const band = bandFor(a, b, length);
  if (n * Math.min(m, band.skipsA + band.skipsB + 1) <= search.cellsAStep * (n + m)) {
    alignWeighted(a, b, band, (i, j) => search.pair(a.start + i, b.start + j));
    return;
  }
  const rows = known ?? middleRowOf(a.signature, b.signature, band, search.masks);
  const cut = chooseCut(a, b, rows, band, search.masks);
  const before = rows.before[cut]!;
  solve(slice(a, 0, n >> 1, a.start), slice(b, 0, cut, b.start), before, search);
  solve(slice(a, n >> 1, n, a.start), slice(b, cut, m, b.start), length - before, search);
}

/** Chooses where to cut `b`. Of the cuts that keep the LCS length, it takes the one that pairs the most equal calls. */
function chooseCut(a: Part, b: Part, rows: MiddleRow, band: Band, masks: Int32Array): number {
  const { firstBest, lastBest } = rows;
  if (firstBest === lastBest) return firstBest;
  const [n, reach] = [a.call.length, NEARBY + lastBest - firstBest];
  const isLocal = 2 * reach < n && 6 * reach * reach < n * (band.skipsA + band.skipsB);
  const from = isLocal ? Math.max(0, firstBest - reach) : 0;
  const calls = isLocal
    ? middleRowOf(
        a.call.subarray((n >> 1) - reach, (n >> 1) + reach),
        b.call.subarray(from, lastBest + reach),
        { skipsA: n, skipsB: b.call.length },
        masks,
      )
    : middleRowOf(a.call, b.call, band, masks);
  let cut = firstBest;
  for (let j = firstBest + 1; j <= lastBest; j++) {
    if (rows.through(j) === rows.length && calls.through(j - from) > calls.through(cut - from)) cut = j;
  }
  return cut;
}

/** This holds, for each column of `b`, the length of the best alignment that crosses the middle of `a` there. */
interface MiddleRow {
  before: Int32Array;
  through(column: number): number;
  length: number;
  firstBest: number;
  lastBest: number;
}

function middleRowOf(a: Int32Array, b: Int32Array, band: Band, masks: Int32Array): MiddleRow {
  const middle = a.length >> 1;
  const before = lcsRow(a.subarray(0, middle), b, band, masks);
  const after = lcsRow(a.subarray(middle).toReversed(), b.toReversed(), band, masks);
  const through = (column: number): number => before[column]! + after[b.length - column]!;
  let [length, firstBest, lastBest] = [-1, 0, 0];
  for (let j = 0; j <= b.length; j++) {
    const total = through(j);
    if (total > length) firstBest = j;
    if (total >= length) {
      length = total;
      lastBest = j;
    }
  }
  return { before, through, length, firstBest, lastBest };
}

function bandFor(a: Symbols, b: Symbols, leastLength: number): Band {
  return { skipsA: a.work.length - leastLength, skipsB: b.work.length - leastLength };
}

function slice({ signature, call, work }: Symbols, from: number, to: number, start = 0): Part {
  return {
    signature: signature.subarray(from, to),
    call: call.subarray(from, to),
    work: work.subarray(from, to),
    start: start + from,
  };
}

function pick(from: Symbols, kept: Int32Array): Part {
  if (kept.length === from.work.length) return slice(from, 0, kept.length);
  const take = (symbols: Int32Array): Int32Array => kept.map((i) => symbols[i]!);
  return { signature: take(from.signature), call: take(from.call), work: take(from.work), start: 0 };
}

function highestSymbol({ signature, call }: Symbols): number {
  let most = 0;
  for (let i = 0; i < call.length; i++) most = Math.max(most, signature[i]!, call[i]!);
  return most;
}

/**
 * Returns the steps of the first run whose signature the second has too. Only these can pair, so runs with different
 * tools are quick to align.
 */
function pairableSteps({ signature: own }: Symbols, { signature: other }: Symbols, scratch: Int32Array): Int32Array {
  for (let j = 0; j < other.length; j++) scratch[other[j]!] = 1;
  const kept = new Int32Array(own.length);
  let count = 0;
  for (let i = 0; i < own.length; i++) if (scratch[own[i]!]) kept[count++] = i;
  scratch.fill(0);
  return kept.subarray(0, count);
}
