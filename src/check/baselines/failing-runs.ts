import { counted } from "../../core/display.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { hasCrashed } from "../../core/unmet.js";
import { commonFailures } from "../../gate/runs/failure-reasons.js";
import { dropUnreliableScores } from "../../gate/runs/judge-scores.js";

/**
 * Says why the candidates must not replace a baseline, if they fail too often. A baseline in which most runs fail makes
 * failure normal, and then no later failure could block. A baseline that was as bad before loses nothing.
 *
 * `scoring` says over which runs a judge's reliability is measured: over both sides "together", as the check that made
 * the candidates did, or over each side "apart", for a recording that stands alone.
 */
export function tooManyFailures(
  oldRuns: readonly AgentTrace[],
  newRuns: readonly AgentTrace[],
  scoring: "together" | "apart",
): string | undefined {
  const groups = scoring === "together" ? [[...oldRuns, ...newRuns]] : [oldRuns, newRuns];
  const runs = groups.flatMap((group) => dropUnreliableScores(group).runs);
  const [baseline, candidates] = [runs.slice(0, oldRuns.length), runs.slice(oldRuns.length)];
  const isWorse = (fails: (run: AgentTrace) => boolean): boolean =>
    (holdsForMost(candidates, fails) && !holdsForMost(baseline, fails)) ||
    (candidates.every(fails) && !baseline.every(fails));
  const hasFailed = ({ success }: AgentTrace): boolean => success === false;
  const crashes = isWorse((run) => hasCrashed(run) && run.metadata?.failure !== undefined);
  if (!crashes && !(baseline.some(({ success }) => success) && isWorse(hasFailed))) return undefined;
  const [{ message = "A run failed" } = {}] = commonFailures(candidates);
  const advice = crashes ? "" : " If the task itself has changed, change what is expected first.";
  return `${candidates.filter(hasFailed).length} of ${counted(candidates.length, "new run")} failed. ${message}.${advice}`;
}

export function holdsForMost(runs: readonly AgentTrace[], test: (run: AgentTrace) => boolean): boolean {
  return 2 * runs.filter(test).length > runs.length;
}
