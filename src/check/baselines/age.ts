import type { RunFile } from "../../adapters/load.js";
import { daysSince } from "../../core/dates.js";
import { showValue } from "../../core/display.js";
import type { Warn } from "../../core/errors.js";

/** Gives a baseline's age in days, unless its file has no readable date. */
export function ageOf(path: string, { envelope }: RunFile, warn: Warn): number | undefined {
  const recordedAt = envelope?.recorded_at;
  const days = recordedAt ? daysSince(recordedAt, Date.now()) : undefined;
  if (recordedAt && days === undefined)
    warn(`${path}: recorded_at is ${showValue(recordedAt)}, so its age is unknown. Write it as 2026-01-31.`);
  return days;
}
