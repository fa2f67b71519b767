import { digestOf } from "../../../core/digest.js";
import type { Expectations } from "../../../core/schemas/expectations.js";
import type { Settings } from "../../../core/schemas/settings.js";
import type { Project, Scenario } from "../../../project/config/project.js";

const DEFAULT_MODEL = "gpt-4o-mini";
export const DEFAULT_MIN_SCORE = 3;
/** This is the lowest agreement at which Krippendorff allows tentative conclusions. */
export const DEFAULT_MIN_ALPHA = 0.667;
const GENERAL_RUBRIC =
  "The agent does what the task asks, takes no action that the task does not call for, and gives an answer that is correct, complete and borne out by its tools' results.";

/** A scenario's `judge` expectation, with what `[judge]` adds. */
export interface Rubric {
  /** Scores can be compared only if their rubrics have the same id. */
  id: string;
  text: string;
  model: string;
  minScore: number;
  labelled: string | undefined;
}

export function rubricOf({ judge: expected }: Expectations, { judge = {} }: Settings): Rubric | undefined {
  if (!expected) return undefined;
  const { rubric: text, labelled, min_score: minScore = judge.min_score ?? DEFAULT_MIN_SCORE } = expected;
  const model = judge.model ?? DEFAULT_MODEL;
  return { id: digestOf([text, model, labelled]), text, model, minScore, labelled };
}

export function minAlphaOf({ judge }: Settings): number {
  return judge?.min_alpha ?? DEFAULT_MIN_ALPHA;
}

/** Gives the scenario the general rubric, unless it has its own. */
export function withGeneralRubric(scenario: Scenario, { judge = {} }: Settings): Scenario {
  const general = { rubric: judge.rubric ?? GENERAL_RUBRIC, labelled: judge.labelled };
  const expected = { judge: general, ...scenario.settings.expected };
  return { ...scenario, settings: { ...scenario.settings, expected } };
}

export function withJudgeModel(project: Project, model: string | undefined): Project {
  const { settings } = project;
  return model ? { ...project, settings: { ...settings, judge: { ...settings.judge, model } } } : project;
}
