// This module reads the markers that git leaves in a file which it could not merge.
import { UserError } from "../core/errors.js";

/** A marker has seven characters, or more with `conflict-marker-size`. In diff3 style, bars open the base version. */
const MARKER = /^(?:(?:<{7,}|\|{7,}|>{7,})(?: .*)?|={7,})\r?$/;

/** `advice` says how to resolve the conflict. A caller that knows what the file is for may give better advice. */
export class MergeConflict extends UserError {
  constructor(
    readonly line: number,
    advice: string,
    details: readonly string[] = [],
  ) {
    super(`line ${line}: it has an unresolved git merge conflict. ${advice}`, details);
  }
}

/**
 * Returns the number of the first line that is a marker, counted from 1. One marker is enough, since an edit by hand
 * may have removed the others.
 */
export function conflictLine(text: string): number | undefined {
  if (!/^(?:<{7}|\|{7}|={7}|>{7})/m.test(text)) return undefined;
  return text.split("\n").findIndex((line) => MARKER.test(line)) + 1 || undefined;
}

/** Returns the text with every conflict resolved for our side, and the text with every conflict resolved for theirs. */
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
