// Reports merge conflicts in the files that people write: the config and the YAML suites.
import { conflictLine, MergeConflict } from "../../adapters/conflicts.js";
import { localShellWord } from "../../reporters/safe-text.js";

export function refuseConflict(file: string, text: string): void {
  const line = conflictLine(text);
  if (!line) return;
  const fix = `Keep the lines that you want, delete the markers, and run "git add ${localShellWord(file)}".`;
  throw new MergeConflict(line, fix, [`Or take one side whole:  git checkout HEAD -- ${localShellWord(file)}`]);
}
