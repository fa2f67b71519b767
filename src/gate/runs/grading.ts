// Grades the runs of both sides by a scenario's expectations, wherever the runs came from.

import { mapPair } from "../../core/collections.js";
import { setsSuccess } from "../../core/schemas/expectations.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { unmetOf, withUnmet } from "../../core/unmet.js";
import { endsInError } from "../../engine/failures.js";
import type { Policy } from "../policy.js";
import { type UnmetExpectation, unmetExpectationsOf } from "./unmet-expectations.js";

export interface GradedRun {
  unmet: UnmetExpectation[];
  /** The run with its `success` set by all the expectations, as a report shows it. */
  trace: AgentTrace;
  /**
   * The run with its `success` set only by the expectations that can tell the two sides apart. An expectation that no
   * baseline run meets would fail every run, and so hide a new failure of any other. It is left out here and gets a
   * finding of its own, as do a forbidden call and an expectation that cannot be applied.
   */
  compared: AgentTrace;
}

/**
 * Grades runs against one baseline. It never turns a failure into a success, because the run may have failed by
 * expectations that are not available here.
 */
export class Grading {
  /** The expectations that no baseline run meets, each named as in `tool_calls[1]`. */
  readonly neverMet: ReadonlySet<string>;

  constructor(
    baseline: readonly AgentTrace[],
    private readonly policy: Policy,
  ) {
    // If an expectation cannot be applied to a run that says it succeeded, the run is taken to have met it.
    const [first = [], ...others] = baseline.map((run) =>
      unmetExpectationsOf(run, policy).flatMap(({ place, missingData }) => (missingData && run.success ? [] : place)),
    );
    this.neverMet = new Set(first.filter((place) => others.every((missed) => missed.includes(place))));
  }

  of(run: AgentTrace): GradedRun {
    const unmet = unmetExpectationsOf(run, this.policy);
    if (!unmet.length) return { unmet, trace: this.withSuccess(run), compared: this.withSuccess(run) };
    const reasons = [...new Set([...unmetOf(run), ...knownReasons(unmet)])];
    const reportedSeparately = unmet.filter(
      ({ place, missingData, isForbidden }) => missingData || isForbidden || this.neverMet.has(place),
    );
    const kept = reasons.filter((reason) => !reportedSeparately.some((one) => one.reason === reason));
    const [trace, compared] = mapPair([reasons, kept], (those) => this.withSuccess(withUnmet(run, those)));
    return { unmet, trace, compared };
  }

  /** Most trace formats do not record success, so a run that meets the expectations is marked as successful here. */
  private withSuccess(run: AgentTrace): AgentTrace {
    const hasPassed = run.success === undefined && !endsInError(run) && setsSuccess(this.policy.expected);
    return hasPassed ? { ...run, success: true } : run;
  }
}

/** Copies the success that is compared from a graded run to `run`, which is another form of the same run. */
export function withComparedSuccess(run: AgentTrace, { trace, compared }: GradedRun): AgentTrace {
  return trace === compared ? run : { ...withUnmet(run, unmetOf(compared)), success: compared.success };
}

/**
 * Returns the reasons for which a run certainly misses its expectations, and none that rest on data that the trace
 * lacks.
 */
export function knownReasons(unmet: readonly UnmetExpectation[]): string[] {
  return unmet.flatMap(({ reason, missingData }) => (reason && !missingData ? reason : []));
}
