// What accepting new runs means for a baseline.

import { isChangeOfBehaviour } from "../core/rules.js";
import { exampleOf } from "./differences.js";
import { evaluateScenario } from "./evaluate.js";
import { MeasuredScenario, type ScenarioRuns } from "./measured-scenario.js";
import { loop } from "./wording/loops.js";

export interface Approval {
  /** Set if a run has a new loop, which can never be accepted. */
  refusal?: string;
  /** Whether they must replace the baseline. In a mix with its runs, both behaviours would be normal. */
  breaksHabit: boolean;
}

export function approvalOf(input: ScenarioRuns): Approval {
  // A user's limit on loops does not allow them, but turning their rule off does.
  const { failOnIdenticalLoops: rule, ...policy } = { ...input.policy, maxLoops: undefined };
  const scenario = new MeasuredScenario({
    ...input,
    policy: { ...policy, failOnIdenticalLoops: rule?.value === false ? rule : undefined },
  });
  const breaks = scenario.differences.flat().filter((one) => one.breaksHabit && isChangeOfBehaviour(one));
  const [refusal] = breaks.flatMap((difference) => {
    const { kind, tool } = difference.feature;
    const { loops, sequences } = exampleOf(difference);
    const found = kind === "loop" ? loops.get(tool!) : kind === "sequence" ? sequences.get(tool!) : undefined;
    return found ? loop(found, difference.bound / 2).message : [];
  });
  return { refusal, breaksHabit: breaks.length > 0 || !evaluateScenario(input).passed };
}
