// Gathers all of a scenario's features. A new group of features is listed here.

import type { AgentTrace } from "../../core/schemas/trace.js";
import { answerFeatures } from "./answers.js";
import { checkFeatures } from "./checks.js";
import { commandFeatures } from "./commands.js";
import { factFeatures } from "./facts.js";
import type { Feature, Sides, ValueSelection } from "./feature.js";
import { runFeatures } from "./run.js";
import { toolFeatures } from "./tools.js";
import { turnFeatures } from "./turns.js";

interface Options {
  values: ValueSelection;
  /** Whether a judge's scores count toward success. */
  countsJudgeScores: boolean;
  /**
   * Other runs of the unchanged agent. With one baseline run, a fact of its answer is a habit only if these state it
   * too.
   */
  siblings?: readonly AgentTrace[];
}

export function featuresOf(sides: Sides, { values, countsJudgeScores, siblings = [] }: Options): Feature[] {
  return [
    ...toolFeatures(sides, values),
    ...commandFeatures(sides),
    ...turnFeatures(sides),
    ...checkFeatures(sides),
    ...factFeatures(sides, values, siblings),
    ...answerFeatures(sides),
    ...runFeatures(sides, countsJudgeScores),
  ];
}
