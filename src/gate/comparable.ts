// Brings the two sides of a comparison to one form, so that what only one of them records is no difference.
import { type AgentTrace, answeringCall } from "../core/schemas/trace.js";
import { apiWritesAsCalls } from "./api-writes.js";
import type { Policy } from "./policy.js";
import { toolsAsIn } from "./tool-identity.js";

const SENTENCE_END = /[.!?。！？][\s"')*]{0,9}$/;

/** It gives the baseline's runs, then the new ones. Runs that are compared with nothing stay as they are. */
export function comparableRuns(
  baseline: readonly AgentTrace[],
  candidates: readonly AgentTrace[],
  policy: Policy,
): readonly AgentTrace[] {
  if (!candidates.length) return baseline;
  const [withWrites, withTools] = [apiWritesAsCalls(baseline, candidates, policy), toolsAsIn(baseline, policy)];
  const runs = [...baseline, ...candidates.map((run) => withoutOldCutOff(run, baseline))]
    .map(withTools)
    .map(withWrites);
  if (!baseline.every(lacksArguments)) return runs;
  return runs.map((run) => ({ ...run, steps: run.steps.map((step) => ({ ...step, input_payload: {} })) }));
}

/** Against a baseline that records no arguments, every argument would look new. */
function lacksArguments({ unrecorded, steps }: AgentTrace): boolean {
  return unrecorded === "tool_arguments" && steps.every(({ input_payload }) => !Object.keys(input_payload).length);
}

/**
 * A stored baseline may not say why its answers ended. One that stops in mid-sentence, after just as many tokens as an
 * answer that was cut off, met the same limit.
 */
function withoutOldCutOff(run: AgentTrace, baseline: readonly AgentTrace[]): AgentTrace {
  if (!run.metadata?.cut_off || baseline.some(({ metadata }) => metadata?.cut_off)) return run;
  const call = answeringCall(run);
  const limit = call?.metadata?.cut_off ? call.tokens?.completion_tokens : undefined;
  const metLimit = (earlier: AgentTrace): boolean => {
    const { tokens, output_payload } = answeringCall(earlier) ?? {};
    return tokens?.completion_tokens === limit && !SENTENCE_END.test(String(output_payload?.result ?? ""));
  };
  return limit && baseline.some(metLimit) ? { ...run, metadata: { ...run.metadata, cut_off: false } } : run;
}
