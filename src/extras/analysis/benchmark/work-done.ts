// An agent that gives up at once has the fewest steps, tokens and seconds. Most traces do not say whether the task was
// done, so this module looks in the runs for work that the leaner side left out.

import { counted, showName, showNumber } from "../../../core/display.js";
import { stringifyJson } from "../../../core/json.js";
import { nonAnswerKindOf } from "../../../engine/facts/non-answers.js";
import { endsInError, hasFailed, unwrap } from "../../../engine/failures.js";
import type { Run } from "../../../engine/run.js";

export interface NamedRuns {
  name: string;
  runs: readonly Run[];
}

/** Says what `other` does in most of its runs and `leaner` does less often, if there is such a thing. */
export function workLeftOut(leaner: NamedRuns, other: NamedRuns): string | undefined {
  return (
    shortfall(leaner, other, endingOf) ?? (hasOwnTools(leaner, other) ? undefined : shortfall(leaner, other, writesOf))
  );
}

function shortfall(
  leaner: NamedRuns,
  other: NamedRuns,
  deedsOf: (run: Run) => string[] | undefined,
): string | undefined {
  const [own, theirs] = [knownDeeds(leaner, deedsOf), knownDeeds(other, deedsOf)];
  for (const deed of new Set(theirs.flat())) {
    const [ownCount, theirCount] = [own, theirs].map((runs) => runs.filter((deeds) => deeds.includes(deed)).length);
    if (2 * theirCount! > theirs.length && ownCount! / own.length < theirCount! / theirs.length)
      return `${leaner.name} ${deed} in ${showNumber(ownCount!)} of ${counted(own.length, "run")}, and ${other.name} in ${showNumber(theirCount!)} of ${showNumber(theirs.length)}`;
  }
  return undefined;
}

function knownDeeds({ runs }: NamedRuns, deedsOf: (run: Run) => string[] | undefined): string[][] {
  return runs.map(deedsOf).filter((deeds) => deeds !== undefined);
}

/**
 * Two agents may have different tools for one job. That is believed if every run of the leaner one passes, with as many
 * kinds of write as the other has in any run.
 */
function hasOwnTools(leaner: NamedRuns, other: NamedRuns): boolean {
  const most = knownDeeds(other, writesOf).reduce((count, writes) => Math.max(count, writes.length), 0);
  return leaner.runs.every((run) => run.trace.success && (writesOf(run)?.length ?? most) >= most);
}

function writesOf(run: Run): string[] | undefined {
  if (run.trace.unrecorded === "tool_calls") return undefined;
  const done = run.steps.filter((step, i) => run.isTool(i) && !hasFailed(step) && run.access(i).isWrite);
  return [...new Set(done.map(({ name }) => `completes ${showName(name)}`))];
}

function endingOf({ trace }: Run): string[] {
  if (endsInError(trace)) return [];
  const answer = unwrap(trace.final_output) ?? "";
  const hasAnswer = !nonAnswerKindOf(typeof answer === "string" ? answer : stringifyJson(answer));
  return ["ends with no error", ...(hasAnswer ? ["gives an answer"] : [])];
}
