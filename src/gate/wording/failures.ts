// Words a failure of a tool or of the task, and a slower recovery from one.

import { counted, showNumber, showValue } from "../../core/display.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import { hasFailed, unwrap } from "../../engine/failures.js";
import { recoverySteps } from "../../engine/metrics.js";
import type { Run } from "../../engine/run.js";
import type { Difference } from "../findings/differences.js";
import type { MeasuredRun } from "../runs/measure.js";
import { type Describer, withCounts } from "./phrases.js";

export function failureDescribers(now: string, verb: string): [Describer, Describer] {
  const textIn = ({ feature }: Difference, run: MeasuredRun): string => failureText(run.run, feature.stepIn!(run)!);
  return [
    (difference, run, name) => ({
      message: `${name} now ${now}: ${textIn(difference, run)}`,
      idx_b: difference.feature.stepIn!(run),
    }),
    (difference, run, name) => {
      const counts = withCounts(`${name}: ${verb}`, difference);
      return { ...counts, message: `${counts.message}, as with ${textIn(difference, run)}` };
    },
  ];
}

export const describeLostResult: Describer = ({ feature }, run, name) => {
  const idx_b = feature.stepIn!(run)!;
  const how = hasFailed(run.run.steps[idx_b]!)
    ? `fails where it succeeded: ${failureText(run.run, idx_b)}`
    : "has no result where it had one.";
  return { message: `${name} now ${how}`, idx_b };
};

export const describeLostSuccess: Describer = (_, { run: { trace } }) => ({
  message:
    trace.success === undefined || typeof trace.metadata?.error === "string"
      ? `The agent now ends in an error: ${showValue(trace.metadata!.error!)}`
      : "The baseline did its task; the candidate did not.",
  old_value: true,
  new_value: false,
});

export function passRateDescriber(subject: string): Describer {
  const share = ({ shown, known }: Tally): number => 1 - shown / known;
  return (difference) => ({
    ...withCounts(subject, difference, true),
    old_value: share(difference.baseline),
    new_value: share(difference.candidates),
  });
}

export const describeRecovery: Describer = ({ bound }, { nearest, recoveryRatio: actual }) => {
  const { a, b, aToB, bToA } = nearest!;
  const [old_value, new_value] = [recoverySteps(a, aToB), recoverySteps(b, bToA)];
  const message = `Recovering from failures takes ${showNumber(old_value)} -> ${counted(new_value, "step")}, a ratio of ${showNumber(actual)}; the limit is under ${showNumber(bound)} (default).`;
  return { message, old_value, new_value, limit: bound, actual };
};

export function failureText(run: Run, step: number): string {
  const { error_message, status } = run.steps[step]!;
  return showValue(error_message ?? unwrap(run.shownOutput(step)) ?? status, 70);
}
