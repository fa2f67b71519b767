// A route is the list of steps that a run took, as the flame graph shows them.

import { groupBy } from "../../core/collections.js";
import { showChangeParts, showName } from "../../core/display.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { RouteNode } from "../../core/schemas/figures.js";
import { rankTest } from "../../core/statistics/null-distribution.js";
import { hasFailed } from "../failures.js";
import { NO_PARENT, type Run } from "../run.js";

export const CLEAR_P_VALUE = 0.05;
/** An argument with more values than this is not taken for a choice between routes. */
export const MAX_VALUES = 3;

export interface Route {
  run: Run;
  /** `positions` are indexes into the run's steps, and `labels` has a label for each. */
  positions: number[];
  labels: string[];
}

export type Tally = Pick<RouteNode, "runs" | "passed" | "failed">;

/**
 * A route leaves out model calls, unless the runs have nothing else, since one comes between any two actions. Calls
 * that were made in parallel have no order, so they are sorted.
 */
export function routeOf(run: Run, hasActions: boolean): Route {
  const labelOf = (i: number): string => {
    const step = run.steps[i]!;
    const target = step.metadata?.handoff_to;
    const name = typeof target === "string" ? `hand-off to ${showName(target)}` : showName(step.name);
    return hasFailed(step) ? `${name} (failed)` : name;
  };
  const actions = [...run.steps.keys()].filter((i) => !hasActions || run.steps[i]!.step_type !== "llm_call");
  const turns = groupBy(actions, (i) => (run.requestingModelCall(i) === NO_PARENT ? i : run.requestingModelCall(i)));
  const positions = [...turns.values()].flatMap((turn) => turn.sort((i, j) => (labelOf(i) < labelOf(j) ? -1 : 1)));
  return { run, positions, labels: positions.map(labelOf) };
}

export function argumentsAt({ run, positions }: Route, depth: number): JsonObject {
  return run.inputs[positions[depth]!]!;
}

/** Names a step with one of an argument's `values`. A long one is shown from where it differs from another. */
export function labelWithValue(label: string, key: string, values: readonly (Json | undefined)[], i: number): string {
  return `${label} ${showName(key)}=${showChangeParts(values[i], values[i ? 0 : 1], 30)[0]}`;
}

export function tallyOf(routes: readonly Route[]): Tally {
  const count = (success: boolean): number => routes.filter(({ run }) => run.trace.success === success).length;
  return { runs: routes.length, passed: count(true), failed: count(false) };
}

/** Returns the p-value of Fisher's exact test that `some` of the runs fail at a different rate from the rest of `all`. */
export function failureRatePValue(all: Omit<Tally, "runs">, some: Omit<Tally, "runs">): number {
  const outcomes = (passed: number, failed: number): number[] => [...Array(passed).fill(0), ...Array(failed).fill(1)];
  const [others, own] = [
    outcomes(all.passed - some.passed, all.failed - some.failed),
    outcomes(some.passed, some.failed),
  ];
  return all.passed && all.failed && others.length && own.length ? rankTest(others, own, "two-sided") : 1;
}
