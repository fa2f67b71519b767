// The phrases that the messages of all findings are built from.

import { mapPair } from "../../core/collections.js";
import { clip, showName, showNumber } from "../../core/display.js";
import { formatPath, type JsonPath } from "../../core/json.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import type { Feature } from "../features/feature.js";
import type { Difference } from "../findings/differences.js";
import type { FindingDetails } from "../findings/finding.js";
import type { MeasuredRun } from "../runs/measure.js";

export type Description = Omit<FindingDetails, "code"> & {
  /** Whether the message says already how many of the candidates show the difference. */
  hasCounts?: boolean;
};
/**
 * Words one difference. `run` is the first candidate that shows it, and `name` is the feature's tool as a message shows
 * it.
 */
export type Describer = (difference: Difference, run: MeasuredRun, name: string) => Description;

/**
 * Appends counts to `subject`, as in "in 0 of 5 baseline runs, in 8 of 8 now". With `isOpposite` it counts the runs
 * that do not show the difference.
 */
export function withCounts(
  subject: string,
  { baseline, candidates }: Pick<Difference, "baseline" | "candidates">,
  isOpposite = false,
): Description {
  const [before, after] = mapPair([baseline, candidates], (tally) => (isOpposite ? opposite(tally) : tally));
  return {
    message: `${subject} ${inBaseline(before)}, ${inCandidates(after)}`,
    hasCounts: true,
    old_value: before.shown,
    new_value: after.shown,
  };
}

function opposite({ shown, known }: Tally): Tally {
  return { shown: known - shown, known };
}

export function inBaseline({ shown, known }: Tally): string {
  return `in ${showNumber(shown)} of ${showNumber(known)} baseline runs`;
}

export function inCandidates({ shown, known }: Tally): string {
  return `in ${showNumber(shown)} of ${showNumber(known)} now`;
}

/**
 * Names the feature's tool. Where only some of its calls write, the kind of write follows, as in `run_sql (DELETE)`.
 */
export function toolLabelOf({ tool = "", useIn, detail }: Feature): string {
  return showName(tool) + (useIn && detail ? ` (${detail})` : "");
}

/** Names an argument, as in `refund.amount`. */
export function argumentLabel(tool: string, path: JsonPath): string {
  return clip(formatPath(path, showName(tool)), 100);
}

export function argumentLabelOf({ tool, path }: Feature): string {
  return argumentLabel(tool!, path!);
}
