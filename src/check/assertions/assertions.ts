// The assertions that a test can make about a run. Each gives a list of reasons, which is empty if the run meets it.

import { showDollars, showDuration, showName, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { type Expectations, expectationsSchema } from "../../core/schemas/expectations.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { validate } from "../../core/validate.js";
import { hasFailed } from "../../engine/failures.js";
import { prepareRuns } from "../../engine/prepare.js";
import { failuresOf } from "../../gate/runs/failure-reasons.js";
import { withRealFolders } from "../../gate/runs/real-paths.js";
import { unmetExpectations } from "../grading/expectations.js";

type Assertion = (trace: AgentTrace, argument: unknown, settings: Settings) => string[];

const ASSERTIONS = {
  succeeded(trace, _, { compare = {} }) {
    if (trace.success !== undefined) return failuresOf(trace);
    // Most formats do not record success, so it is inferred from the answer and from each tool's last call.
    const calls = prepareRuns([withRealFolders(trace)], compare)[0]!.steps.filter(
      ({ step_type }) => step_type === "tool_call",
    );
    const lastCalls = [...new Map(calls.map((call) => [call.name, call])).values()];
    const failures = lastCalls.filter(hasFailed).map(({ name }) => `The last call of ${showName(name)} failed`);
    return trace.final_output ? failures : ["The run has no answer", ...failures];
  },
  meets(trace, given, settings) {
    const expected = validate(expectationsSchema, given) as Expectations;
    const key = (["judge", "custom"] as const).find((one) => expected[one]);
    if (key) throw new UserError(`${key} works only in a scenario. Move it there, and use "agentdiff run".`);
    return unmetExpectations(trace, expected, settings);
  },
  costBelow: ({ total_tokens }, limit) => below("cost", total_tokens?.estimated_cost_usd, limit, showDollars),
  latencyBelow: ({ total_latency_ms }, limit) => below("latency", total_latency_ms, limit, showDuration),
} satisfies Record<string, Assertion>;

export type AssertionName = keyof typeof ASSERTIONS;
export const ASSERTION_NAMES = Object.keys(ASSERTIONS) as [AssertionName];

/** Gives the message of a failed assertion, or nothing if it holds for every run. */
export function assertionFailure(
  runs: readonly AgentTrace[],
  name: AssertionName,
  argument: unknown,
  settings: Settings,
): string | undefined {
  const reasons = runs.flatMap((run, i) =>
    ASSERTIONS[name](run, argument, settings).map((reason) => `${runs.length > 1 ? `Run ${i + 1}: ` : ""}${reason}.`),
  );
  return reasons.join("\n") || undefined;
}

function below(what: string, actual: number | undefined, limit: unknown, show: (value: number) => string): string[] {
  if (typeof limit !== "number" || Number.isNaN(limit))
    throw new UserError(`The limit on ${what} is ${showValue(String(limit))}. It must be a number.`);
  if (actual === undefined) return [`The ${what} is unknown, so it cannot be held to ${show(limit)}`];
  return actual < limit ? [] : [`The ${what} is ${show(actual)}, not below ${show(limit)}`];
}
