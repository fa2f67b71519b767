import { Evidence } from "../gate/evidence.js";
import type { Policy } from "../gate/policy.js";
import { adviceOn } from "../gate/profile.js";
import type { AgentTrace } from "../model/trace.js";
import { failureLine } from "../reporters/checked.js";
import { commonFailures } from "./expectations.js";

/** What would make a poor baseline of these runs, with the expectations that they fail. */
export function baselineAdvice(runs: readonly AgentTrace[], policy: Policy): string[] {
  const evidence = new Evidence(runs, [], policy);
  const [{ judge }, heeded] = [evidence, evidence.runs.map(({ trace }) => trace)];
  const failures = commonFailures(heeded).map((failure) => failureLine(failure, runs.length));
  return [...adviceOn(evidence), ...(judge?.reliable === false ? [judge.explanation] : []), ...failures];
}
