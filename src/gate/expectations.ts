// Holds the runs of both sides to a scenario's expectations, wherever the runs came from.

import { both } from "../core/collections.js";
import { type Expectations, setsSuccess } from "../core/schemas/expectations.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { unmetOf, withUnmet } from "../core/unmet.js";
import { endsInError } from "../engine/failures.js";
import { type Shortfall, shortfallsOf } from "./shortfalls.js";

export interface GradedRun {
  shortfalls: Shortfall[];
  /** With its `success` by all the expectations, as a report shows it. */
  trace: AgentTrace;
  /**
   * With its `success` by those that can tell the sides apart. One that no baseline run meets would fail every run, and so
   * hide a new failure of any other. That one, a forbidden call, and one that cannot be applied have findings of their own.
   */
  compared: AgentTrace;
}

/** Grades runs against one baseline. It only adds failures: a run may have failed by expectations that are not at hand. */
export class Grading {
  /** The places of the expectations that no baseline run meets. */
  readonly neverMet: ReadonlySet<string>;

  constructor(
    baseline: readonly AgentTrace[],
    private readonly expected: Expectations,
  ) {
    // A run that cannot be held to an expectation is taken at its word, if it says that it did its task.
    const [first = [], ...others] = baseline.map((run) =>
      shortfallsOf(run, expected).flatMap(({ place, lack }) => (lack && run.success ? [] : place)),
    );
    this.neverMet = new Set(first.filter((place) => others.every((missed) => missed.includes(place))));
  }

  of(run: AgentTrace): GradedRun {
    const shortfalls = shortfallsOf(run, this.expected);
    if (!shortfalls.length) return { shortfalls, trace: this.withSuccess(run), compared: this.withSuccess(run) };
    const reasons = [...new Set([...unmetOf(run), ...knownReasons(shortfalls)])];
    const apart = shortfalls.filter(({ place, lack, isForbidden }) => lack || isForbidden || this.neverMet.has(place));
    const kept = reasons.filter((reason) => !apart.some((one) => one.reason === reason));
    const [trace, compared] = both([reasons, kept], (those) => this.withSuccess(withUnmet(run, those)));
    return { shortfalls, trace, compared };
  }

  /** Most formats do not record success, so the expectations are all that says a run has it. */
  private withSuccess(run: AgentTrace): AgentTrace {
    const hasPassed = run.success === undefined && !endsInError(run) && setsSuccess(this.expected);
    return hasPassed ? { ...run, success: true } : run;
  }
}

/** `run`, which is another form of the graded one, with the success that is compared. */
export function asCompared(run: AgentTrace, { trace, compared }: GradedRun): AgentTrace {
  return trace === compared ? run : { ...withUnmet(run, unmetOf(compared)), success: compared.success };
}

/** The reasons that do not rest on something that the trace lacks. */
export function knownReasons(shortfalls: readonly Shortfall[]): string[] {
  return shortfalls.flatMap(({ reason, lack }) => (reason && !lack ? reason : []));
}
