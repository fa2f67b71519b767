// What to do about a baseline or a cassette that two branches have both changed.
import { parse } from "jsonc-parser";
import { conflictLine, MergeConflict, sidesOf } from "../../adapters/conflicts.js";
import { objectOf } from "../../adapters/fields.js";
import { sameValue } from "../../core/canonical.js";
import { causeOf, UserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { typedWord } from "../../reporters/safe-text.js";
import { cassettePathOf, isUsualBaseline, kindOf, scenarioNameOf } from "./folders.js";
import { readText } from "./read.js";

const KEEP_WHOLE = "A recording cannot be merged line by line.";

/** If `error` is a conflict in this baseline or its cassette, the same error with the commands that mend it. */
export function withConflictAdvice(error: unknown, baseline: string): unknown {
  if (!(causeOf(error) instanceof MergeConflict)) return error;
  const files = [baseline, cassettePathOf(baseline)].filter(
    (file) => kindOf(file) === "file" && conflictLine(readText(file)),
  );
  if (!files.length) return error;
  // HEAD is the version that was checked out in a merge and in a rebase alike, where --ours changes its meaning.
  const keep = `git checkout HEAD -- ${files.map((file) => typedWord(file)).join(" ")}`;
  const name = scenarioNameOf(baseline);
  const isOfScenario = isUsualBaseline(baseline);
  const mend = isOfScenario
    ? `Record the merged agent with "agentdiff record ${typedWord(name)}", and "git add" its files.`
    : `Take one side whole with "${keep}", and make it again if the agent has changed.`;
  const { message } = new MergeConflict(conflictLine(readText(files[0]!))!, `${KEEP_WHOLE} ${mend}`);
  return new UserError(`${files[0]}: ${message}`, isOfScenario ? [`Or take one side whole:  ${keep}`] : [], {
    cause: causeOf(error),
  });
}

/**
 * The fields of a cassette in conflict that say how its agent is run, which `record` needs to replace it. Undefined if the
 * two sides differ in them. The parser passes over errors, since the lines that git did merge may fit neither side.
 */
export function agreedLaunch(cassette: string): Json | undefined {
  const [ours, theirs] = sidesOf(readText(cassette)).map((text): Json => {
    const { agent = null, cwd = null, input } = objectOf(parse(text.split('\n  "exchanges":', 1)[0]!));
    return { agent, cwd, ...(input !== undefined && { input }) };
  });
  return sameValue(ours!, theirs!) ? ours : undefined;
}
