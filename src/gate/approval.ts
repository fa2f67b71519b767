// What accepting new runs means for a baseline.
import type { FindingCode } from "../model/codes.js";
import { judgeScenario } from "./evaluate.js";
import { Judgement } from "./judgement.js";
import { longestLoops, newLoops } from "./loop-findings.js";
import { type Case, Scenario } from "./scenario.js";
import { isChangeOfBehaviour } from "./traits/all.js";

export interface Approval {
  /** Set if a run has a new loop, which can never be accepted. */
  refusal?: string;
  /** Whether they must replace the baseline. In a mix with its runs, both behaviours would be normal. */
  breaksHabit: boolean;
}

export function approvalOf(input: Case): Approval {
  const { evidence, traits, learns } = new Scenario(input);
  const { baseline, candidates, usual, fresh } = evidence;
  const known = longestLoops(baseline.map((run) => evidence.loops(run)));
  // A user's limit on loops does not allow them, but turning their rule off does.
  const rules = new Judgement({ ...input.policy, failOnIdenticalLoops: undefined });
  const isAllowed = (code: FindingCode): boolean =>
    !rules.learns(code) || (code === "tool_loop" && input.policy.failOnIdenticalLoops?.value === false);
  const loop = candidates.flatMap((run) => newLoops(evidence.loops(run), known)).find(({ code }) => !isAllowed(code));

  const { violations, warnings } = judgeScenario(input);
  const breaks = learns
    ? traits.filter(isChangeOfBehaviour).some((trait) => fresh.some((run) => trait.breaks(run, usual)))
    : warnings.some(isChangeOfBehaviour);
  return { refusal: loop?.message, breaksHabit: breaks || violations.length > 0 };
}
