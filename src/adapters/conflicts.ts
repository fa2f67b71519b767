// The markers that git leaves in a file which it could not merge.
import { UserError } from "../core/errors.js";

/** A marker has seven characters unless `conflict-marker-size` gives more. The bars open the base in diff3 style. */
const MARKER = /^(?:(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,})\r?$/;

/** `mend` says what to do about it. A caller that knows what the file is for may put better advice in its place. */
export class MergeConflict extends UserError {
  constructor(
    readonly line: number,
    mend: string,
    details: readonly string[] = [],
  ) {
    super(`line ${line}: it has an unresolved git merge conflict. ${mend}`, details);
  }
}

/** The first line that is a marker, counted from 1. One is enough, since an edit by hand may have removed the others. */
export function conflictLine(text: string): number | undefined {
  if (!/^(?:<{7}|\|{7}|={7}|>{7})/m.test(text)) return undefined;
  return text.split("\n").findIndex((line) => MARKER.test(line)) + 1 || undefined;
}

/** The text as it would be if every conflict were settled for our side, and as it would be for theirs. */
export function sidesOf(text: string): [ours: string, theirs: string] {
  const [ours, theirs]: [string[], string[]] = [[], []];
  let opener = ">";
  for (const line of text.split("\n")) {
    if (MARKER.test(line)) {
      opener = line[0]!;
      continue;
    }
    if (opener === ">" || opener === "<") ours.push(line);
    if (opener === ">" || opener === "=") theirs.push(line);
  }
  return [ours.join("\n"), theirs.join("\n")];
}
