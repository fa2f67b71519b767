// Handles a baseline or a cassette that has a git merge conflict.
import { parse } from "jsonc-parser";
import { conflictLine, MergeConflict, sidesOf } from "../../adapters/conflicts.js";
import { objectOf } from "../../adapters/fields.js";
import { sameValue } from "../../core/canonical.js";
import { causeOf, UserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { cassettePathOf, isDefaultBaselinePath, kindOf, scenarioNameOf } from "./folders.js";
import { readText } from "./read.js";

const CANNOT_MERGE = "A recording cannot be merged line by line.";

/**
 * If `error` is a merge conflict in this baseline or its cassette, this adds the commands that resolve it. Any other
 * error is returned as it is.
 */
export function withConflictAdvice(error: unknown, baseline: string): unknown {
  if (!(causeOf(error) instanceof MergeConflict)) return error;
  const files = [baseline, cassettePathOf(baseline)].filter(
    (file) => kindOf(file) === "file" && conflictLine(readText(file)),
  );
  if (!files.length) return error;
  // HEAD is the checked-out version in both a merge and a rebase, whereas --ours differs between them.
  const keep = `git checkout HEAD -- ${files.map((file) => localShellWord(file)).join(" ")}`;
  const name = scenarioNameOf(baseline);
  const isOfScenario = isDefaultBaselinePath(baseline);
  const fix = isOfScenario
    ? `Record the merged agent with "agentdiff record ${localShellWord(name)}", and "git add" its files.`
    : `Take one side whole with "${keep}", and make it again if the agent has changed.`;
  const { message } = new MergeConflict(conflictLine(readText(files[0]!))!, `${CANNOT_MERGE} ${fix}`);
  return new UserError(`${files[0]}: ${message}`, isOfScenario ? [`Or take one side whole:  ${keep}`] : [], {
    cause: causeOf(error),
  });
}

/**
 * Reads how the agent is run from a cassette that is in conflict, so that `record` can replace the cassette. Returns
 * undefined if the two sides disagree. The parser tolerates errors, since the lines that git did merge may fit neither
 * side.
 */
export function agreedLaunch(cassette: string): Json | undefined {
  const [ours, theirs] = sidesOf(readText(cassette)).map((text): Json => {
    const { agent = null, cwd = null, input } = objectOf(parse(text.split('\n  "exchanges":', 1)[0]!));
    return { agent, cwd, ...(input !== undefined && { input }) };
  });
  return sameValue(ours!, theirs!) ? ours : undefined;
}
