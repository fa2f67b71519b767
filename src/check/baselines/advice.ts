import { showName } from "../../core/display.js";
import type { StrayBaseline } from "../../core/schemas/check-record.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { Policy } from "../../gate/policy.js";
import { baselineWarningsOf } from "../../gate/report/profile.js";
import { commonFailures } from "../../gate/runs/failure-reasons.js";
import { PreparedRuns } from "../../gate/runs/prepared-runs.js";
import { failureLine } from "../../reporters/check-details.js";
import { localShellWord } from "../../reporters/safe-text.js";

/** Gives a warning for each thing that makes these runs a poor baseline, such as an expectation that they fail. */
export function baselineAdvice(runs: readonly AgentTrace[], policy: Policy): string[] {
  const prepared = new PreparedRuns(runs, [], policy);
  const [{ judge }, graded] = [prepared, prepared.runs.map(({ trace }) => trace)];
  const failures = commonFailures(graded).map((failure) => failureLine(failure, runs.length));
  return [...baselineWarningsOf(prepared), ...(judge?.reliable === false ? [judge.explanation] : []), ...failures];
}

export function strayAdvice({ name, file, likely_name }: StrayBaseline): string {
  return `${renameAdvice(name, likely_name)} If it is gone for good, delete ${file} and its cassette.`;
}

/** Advises on a baseline that has no scenario. Without a likely new name, the command has a placeholder. */
export function renameAdvice(name: string, likelyName: string | undefined): string {
  if (likelyName === undefined) return `If it has a new name, run "agentdiff rename ${localShellWord(name)} NEW".`;
  return `If it is now ${showName(likelyName)}, run "agentdiff rename ${localShellWord(name)} ${localShellWord(likelyName)}".`;
}
