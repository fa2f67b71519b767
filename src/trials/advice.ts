import { Evidence } from "../gate/evidence.js";
import { heedJudge } from "../gate/judge-scores.js";
import type { Policy } from "../gate/policy.js";
import { adviceOn } from "../gate/profile.js";
import type { AgentTrace } from "../model/trace.js";
import { failureLine } from "../reporters/checked.js";
import { commonFailures } from "./expectations.js";

/** What would make a poor baseline of these runs, with the expectations that they fail. */
export function baselineAdvice(runs: readonly AgentTrace[], policy: Policy): string[] {
  const { runs: heeded, summary: judge } = heedJudge(runs);
  const failures = commonFailures(heeded).map((failure) => failureLine(failure, runs.length));
  return [
    ...adviceOn(new Evidence(runs, [], policy)),
    ...(judge?.reliable === false ? [judge.explanation] : []),
    ...failures,
  ];
}
