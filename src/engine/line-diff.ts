import { intern } from "../core/collections.js";
import { align, type Symbols, UNPAIRED } from "./align/align.js";

export interface DiffLine {
  mark: " " | "-" | "+";
  text: string;
}

/** A report shows only a dozen lines, so no more than this many are aligned after the first change. */
const MOST_LINES = 5000;

export function lineDiff(before: string, after: string): DiffLine[] {
  const table = new Map<string, number>();
  const symbolsOf = (lines: string[]): Symbols => {
    const ids = Int32Array.from(lines, (line) => intern(table, line));
    return { signature: ids, call: ids, work: ids };
  };
  const [allOld, allFresh] = [before.split("\n"), after.split("\n")];
  let shared = 0;
  while (shared < allOld.length && allOld[shared] === allFresh[shared]) shared++;
  const [old, fresh] = [allOld.slice(0, shared + MOST_LINES), allFresh.slice(0, shared + MOST_LINES)];
  const lines: DiffLine[] = [];
  let next = 0;
  const addUpTo = (end: number): void => {
    for (; next < end; next++) lines.push({ mark: "+", text: fresh[next]! });
  };
  align(symbolsOf(old), symbolsOf(fresh)).forEach((j, i) => {
    if (j !== UNPAIRED) {
      addUpTo(j);
      next++;
    }
    lines.push({ mark: j === UNPAIRED ? "-" : " ", text: old[i]! });
  });
  addUpTo(fresh.length);
  return lines;
}
