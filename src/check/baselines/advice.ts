import { showName } from "../../core/display.js";
import type { StrayBaseline } from "../../core/schemas/check-record.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { Evidence } from "../../gate/evidence.js";
import type { Policy } from "../../gate/policy.js";
import { adviceOn } from "../../gate/profile.js";
import { failureLine } from "../../reporters/checked.js";
import { typedWord } from "../../reporters/safe-text.js";
import { commonFailures } from "../grading/expectations.js";

/** What would make a poor baseline of these runs, with the expectations that they fail. */
export function baselineAdvice(runs: readonly AgentTrace[], policy: Policy): string[] {
  const evidence = new Evidence(runs, [], policy);
  const [{ judge }, heeded] = [evidence, evidence.runs.map(({ trace }) => trace)];
  const failures = commonFailures(heeded).map((failure) => failureLine(failure, runs.length));
  return [...adviceOn(evidence), ...(judge?.reliable === false ? [judge.explanation] : []), ...failures];
}

export function strayAdvice({ name, file, likely_name }: StrayBaseline): string {
  return `${renameAdvice(name, likely_name)} If it is gone for good, delete ${file} and its cassette.`;
}

/** For a baseline that is left over. Without a likely new name, the command has a placeholder. */
export function renameAdvice(name: string, likelyName: string | undefined): string {
  if (likelyName === undefined) return `If it has a new name, run "agentdiff rename ${typedWord(name)} NEW".`;
  return `If it is now ${showName(likelyName)}, run "agentdiff rename ${typedWord(name)} ${typedWord(likelyName)}".`;
}
