// Words what the gate could not compare.

import { counted, showName, showNumber } from "../../core/display.js";
import type { Resource } from "../runs/resources.js";
import type { UnmetExpectation } from "../runs/unmet-expectations.js";

function ofCandidates(part: number, all: number): string {
  return all > 1 ? `${showNumber(part)} of ${counted(all, "new run")}` : "the new run";
}

const GRADE_THEM = 'Use "agentdiff check", or compare the results of "agentdiff run".';
/** These say how to make an expectation applicable, where recording more of the calls would not help. */
const REMEDIES: Record<string, string> = {
  max_cost: "Record token counts, and add the model to [pricing] if it has no price.",
  max_latency_ms: "Record how long the run takes.",
  judge: GRADE_THEM,
  custom: GRADE_THEM,
};

/** These are the messages of the findings that rest on no difference between the sides. */
export const GAP_MESSAGES = {
  calls(before: string | undefined, after: string | undefined): string {
    const side = before && after ? "Neither side records" : `The ${after ? "candidate" : "baseline"} does not record`;
    const what = (after ?? before) === "tool_calls" ? "tool calls" : "the arguments of tool calls";
    return `${side} ${what}, so a change in them cannot be seen. Turn on the tracer's capture of content.`;
  },
  unreadCall: (note: string, isInBaselineOnly: boolean): string =>
    isInBaselineOnly
      ? `A model call of the baseline was not read, so a change in tool calls cannot be seen. ${note}. Record it again.`
      : `A model call was not read, so a change in tool calls cannot be seen. ${note}. Have the agent write its trace to AGENTDIFF_TRACE_FILE.`,
  unseenServer: (server: string): string =>
    `Only the replies of ${server} are evaluated, and not the requests that it sends. To evaluate those too, start it with all of the agent's variables (env: process.env, or env=dict(os.environ)), and record again.`,
  costPartial: ({ label }: Resource, part: number, all: number): string =>
    `${label} is evaluated on only ${showNumber(part)} of ${counted(all, "new run")}: the others do not record it in full.`,
  costLost:
    "Cost is not evaluated: the candidate lacks, for some or all model calls, the cost or token counts that the baseline has.",
  costNever: "Cost is not evaluated: the baseline has no complete cost or token counts.",
  undone: (part: number, all: number): string =>
    `The task is not done in ${ofCandidates(part, all)}, and the baseline does not record success. Record it again.`,
  successLost: (part: number, all: number): string =>
    `Success is not evaluated in ${ofCandidates(part, all)}: the baseline records it, and that is missing now.`,
  unscored: (part: number, all: number): string =>
    `A judge scored the baseline, but not ${showNumber(part)} of ${counted(all, "new run")} by the same rubric and model.`,
  unmet: (part: number, all: number, reason: string): string =>
    `An expectation is not met in ${ofCandidates(part, all)}, though the agent as it was fails too: ${reason}`,
  because: (finding: string, reason: string): string => `${finding.replace(/\.$/, "")}. ${reason}.`,
  neverMet: ({ place, reason }: UnmetExpectation, part: number, all: number): string =>
    `${reason}. ${place} is met neither in the baseline nor in ${ofCandidates(part, all)}. Correct it, or mend the agent and record it again.`,
  unapplied: ({ place, missingData }: UnmetExpectation, part: number, all: number): string =>
    `${place} cannot be applied to ${ofCandidates(part, all)}, since ${missingData}. ${REMEDIES[place] ?? "Record what it needs, or remove it."}`,
  replayFailure: (how: string): string =>
    `The replay failed where the recorded run did not, and live runs did not confirm it. ${how}`,
  stale: (days: number, limit: number): string =>
    `The baseline is stale: it is ${counted(Math.floor(days), "day")} old, and the limit is ${showNumber(limit)}. Record it again.`,
  noBaseline: (name: string): string => `${showName(name)} has no baseline, so it is not evaluated`,
  strayBaseline: (name: string, advice: string): string =>
    `${showName(name)} has a baseline and no scenario, so nothing checks it. ${advice}`,
};
