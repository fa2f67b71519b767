// Finds which of a run's tools fail, and whether they recover.

import { ensure } from "../../core/collections.js";
import { stringifyJson } from "../../core/json.js";
import { hasFailed } from "../../engine/failures.js";
import type { Run } from "../../engine/run.js";

export interface ToolFailures {
  /** Each tool's last failed call. `final` is true if no later call of that tool succeeded. */
  failures: Map<string, { step: number; final: boolean }>;
  /**
   * For each step name, the first step that gave no result: a tool call without one, or another kind of step that
   * failed.
   */
  lostResults: Map<string, number>;
}

export function failuresIn(run: Run): ToolFailures {
  const [failures, lostResults] = [new Map() as ToolFailures["failures"], new Map<string, number>()];
  const workspace = run.workspace();
  run.steps.forEach((step, i) => {
    const failed = hasFailed(step);
    if (!failed && step.output_payload !== null && !failures.size) return;
    const isTool = run.isTool(i);
    if (isTool && failed) failures.set(step.name, { step: i, final: true });
    else if (failed || (isTool && step.output_payload === null)) ensure(lostResults, step.name, () => i);
    if (isTool && !failed && failures.has(step.name)) failures.get(step.name)!.final = false;
  });
  for (const name of run.isCoding() ? new Set([...workspace.keys()].map((i) => run.steps[i]!.name)) : []) {
    const lasting = lastingFailure(run, name);
    if (lasting === undefined) failures.delete(name);
    else failures.set(name, { step: lasting, final: true });
  }
  return { failures, lostResults };
}

/**
 * Returns the step at which a coding agent's tool failed for good, if it did. Most such failures are normal: a search
 * that finds nothing fails, and so do tests until the fix is made. So the tool counts as failed only if none of its
 * calls succeeds, or if tests or a write fail and never succeed later.
 */
function lastingFailure(run: Run, tool: string): number | undefined {
  const calls = [...run.workspace()].filter(([i]) => run.steps[i]!.name === tool);
  if (calls.every(([i, { tool: toolKind }]) => hasFailed(run.steps[i]!) && toolKind !== "look"))
    return calls.at(-1)![0];
  const failing = new Map<string, number>();
  for (const [i, { effects }] of run.workspace()) {
    for (const { kind, text, purpose = text } of effects) {
      // Of several commands in one call, the tests are the likeliest to have failed.
      const isToBlame = kind === "tests" || (kind !== "runs" && effects.length === 1);
      if (!hasFailed(run.steps[i]!) && !(purpose === "test" && reportsFailedTests(run, i))) failing.delete(purpose);
      else if (isToBlame && run.steps[i]!.name === tool) failing.set(purpose, i);
    }
  }
  return [...failing.values()].at(-1);
}

/**
 * Reads a failure from the output, because after a pipe, as in `npm test | tail`, the exit code is the last program's.
 */
function reportsFailedTests(run: Run, i: number): boolean {
  return /(?:\b|\\n)[1-9]\d* (?:tests? )?(?:failed|failing)\b|# fail [1-9]|FAILED \((?:failures|errors)=/.test(
    stringifyJson(run.steps[i]!.output_payload),
  );
}
