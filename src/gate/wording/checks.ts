// Words a check that no longer comes before a write.
import type { Feature } from "../features/feature.js";
import { showCommand } from "./commands.js";
import { type Describer, withCounts } from "./phrases.js";

/**
 * Words the habit, as in "pay comes after check_fraud". With `isBroken`, it is "pay no longer comes after check_fraud".
 */
export function checkHabit({ kind, value }: Feature, isBroken = false): string {
  const not = isBroken ? "no longer " : "";
  if (kind === "tests_last") return `${showCommand(value)} is ${not}run after the last edit`;
  const [check, write] = value as [string, string];
  return `${write} ${not}comes after ${check}${kind === "check_each" ? " each time" : ""}`;
}

export const describeCheckAgainstOne: Describer = ({ feature }, run) => ({
  message: `${checkHabit(feature, true)}.`,
  idx_b: feature.stepIn!(run),
});

export const describeCheckAgainstSeveral: Describer = (difference) =>
  withCounts(checkHabit(difference.feature), difference, true);
