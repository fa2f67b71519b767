// Decides whether new runs may be approved, and whether they must replace their baseline or can join it.

import { isChangeOfBehaviour } from "../core/rules.js";
import { evaluateScenario } from "./evaluate.js";
import { exampleOf } from "./findings/differences.js";
import { MeasuredScenario, type ScenarioRuns } from "./findings/measured-scenario.js";
import { describeLoop } from "./wording/loops.js";

export interface Approval {
  /** This is set if a candidate has a new loop, which can never be approved. */
  refusal?: string;
  /** If this is true, the candidates must replace the baseline, since a mix would make both behaviours normal. */
  breaksHabit: boolean;
}

export function approvalOf(input: ScenarioRuns): Approval {
  // A new loop is refused whatever limit the user has set on loops, unless the user has turned the loop rule off.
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
    return found ? describeLoop(found, difference.bound / 2).message : [];
  });
  return { refusal, breaksHabit: breaks.length > 0 || !evaluateScenario(input).passed };
}
