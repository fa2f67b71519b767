import { intern } from "../core/collections.js";
import { align, type Symbols, UNPAIRED } from "./align/align.js";

export interface DiffLine {
  mark: " " | "-" | "+";
  text: string;
}

/** A report shows only a dozen lines, so no more than this many are aligned after the first change. */
const MAX_LINES = 5000;

export function lineDiff(before: string, after: string): DiffLine[] {
  const table = new Map<string, number>();
  const symbolsOf = (lines: string[]): Symbols => {
    const ids = Int32Array.from(lines, (line) => intern(table, line));
    return { signature: ids, call: ids, work: ids };
  };
  const [allBefore, allAfter] = [before.split("\n"), after.split("\n")];
  let shared = 0;
  while (shared < allBefore.length && allBefore[shared] === allAfter[shared]) shared++;
  const [oldLines, newLines] = [allBefore.slice(0, shared + MAX_LINES), allAfter.slice(0, shared + MAX_LINES)];
  const lines: DiffLine[] = [];
  let next = 0;
  const addUpTo = (end: number): void => {
    for (; next < end; next++) lines.push({ mark: "+", text: newLines[next]! });
  };
  align(symbolsOf(oldLines), symbolsOf(newLines)).forEach((j, i) => {
    if (j !== UNPAIRED) {
      addUpTo(j);
      next++;
    }
    lines.push({ mark: j === UNPAIRED ? "-" : " ", text: oldLines[i]! });
  });
  addUpTo(newLines.length);
  return lines;
}
