import { UserError } from "../core/errors.js";
import type { Finding } from "../core/schemas/report.js";

/** A scenario that could not be run or read. It is reported beside the others, and does not stop them. */
export interface ScenarioError {
  name: string;
  problem: string;
  details?: readonly string[];
  /** This is true if its replay missed and no live run was allowed. Its status is then "fail", not "error". */
  isMiss?: boolean;
  /** An incident is run although it has no baseline. These findings on its runs then take the place of the error. */
  findings?: Finding[];
}

/** Gives the result of `work`, or the `UserError` that it throws as a `ScenarioError`. */
export function orScenarioError<T>(name: string, work: () => T): T | ScenarioError {
  try {
    return work();
  } catch (error) {
    return toScenarioError(name, error);
  }
}

/** Any error but a `UserError` is a bug, and is thrown again. */
export function toScenarioError(name: string, error: unknown): ScenarioError {
  if (error instanceof UserError) return { name, problem: error.message, details: error.details };
  throw error;
}
