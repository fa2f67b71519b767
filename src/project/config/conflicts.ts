// Reports merge conflicts in the files that people write: the config, the YAML suites and the data sets.
import { conflictLine, MergeConflict } from "../../adapters/conflicts.js";
import { localShellWord } from "../../reporters/safe-text.js";

export function refuseConflict(file: string, text: string): void {
  const line = conflictLine(text);
  if (line) throw conflictError(file, line);
}

/** `cell` starts a row of a CSV file. A line inside a quoted cell is the user's text, even if it looks like a marker. */
export function refuseConflictAt(file: string, cell: string, line: number): void {
  if (!cell.includes("\n") && conflictLine(cell)) throw conflictError(file, line);
}

function conflictError(file: string, line: number): MergeConflict {
  const fix = `Keep the lines that you want, delete the markers, and run "git add ${localShellWord(file)}".`;
  return new MergeConflict(line, fix, [`Or take one side whole:  git checkout HEAD -- ${localShellWord(file)}`]);
}
