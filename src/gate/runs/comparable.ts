// Brings the baseline and the candidates to one form, so that something which only one side records is not reported as
// a difference.

import { recordsMcp, withoutMcp } from "../../core/mcp-steps.js";
import { type AgentTrace, answeringCall } from "../../core/schemas/trace.js";
import type { Policy } from "../policy.js";
import { apiWritesAsCalls } from "./api-writes.js";
import { toolsAsInBaseline } from "./tool-identity.js";

const SENTENCE_END = /[.!?。！？][\s"')*]{0,9}$/;

/**
 * Returns the baseline's runs followed by the candidates. If there are no candidates, the baseline is left as it is.
 */
export function comparableRuns(
  baseline: readonly AgentTrace[],
  candidates: readonly AgentTrace[],
  policy: Policy,
): readonly AgentTrace[] {
  if (!candidates.length) return baseline;
  const given = [...baseline, ...candidates.map((run) => withoutSharedCutOff(run, baseline))];
  const alike = given.every(recordsMcp) ? given : given.map(withoutMcp);
  const [before, after] = [alike.slice(0, baseline.length), alike.slice(baseline.length)];
  const runs = alike.map(toolsAsInBaseline(before, policy)).map(apiWritesAsCalls(before, after, policy));
  if (!baseline.every(lacksArguments)) return runs;
  return runs.map((run) => ({ ...run, steps: run.steps.map((step) => ({ ...step, input_payload: {} })) }));
}

/** Against a baseline that records no arguments, every argument would look new. */
function lacksArguments({ unrecorded, steps }: AgentTrace): boolean {
  return unrecorded === "tool_arguments" && steps.every(({ input_payload }) => !Object.keys(input_payload).length);
}

/**
 * Removes a candidate's "cut off" mark if the baseline's answers were cut off too. A stored baseline may not say why
 * its answers ended. But if one stops in mid-sentence after exactly as many tokens as the candidate's answer, it hit
 * the same limit.
 */
function withoutSharedCutOff(run: AgentTrace, baseline: readonly AgentTrace[]): AgentTrace {
  if (!run.metadata?.cut_off || baseline.some(({ metadata }) => metadata?.cut_off)) return run;
  const call = answeringCall(run);
  const limit = call?.metadata?.cut_off ? call.tokens?.completion_tokens : undefined;
  const hitLimit = (earlier: AgentTrace): boolean => {
    const { tokens, output_payload } = answeringCall(earlier) ?? {};
    return tokens?.completion_tokens === limit && !SENTENCE_END.test(String(output_payload?.result ?? ""));
  };
  return limit && baseline.some(hitLimit) ? { ...run, metadata: { ...run.metadata, cut_off: false } } : run;
}
