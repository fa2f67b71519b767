// Decides whether a run did its task, by what its scenario expects.

import { objectOf } from "../../adapters/fields.js";
import { UserError, type Warn } from "../../core/errors.js";
import { customIdOf, type Expectations } from "../../core/schemas/expectations.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { unmetOf, withUnmet } from "../../core/unmet.js";
import { type Policy, resolvePolicy } from "../../gate/policy.js";
import { knownReasons } from "../../gate/runs/grading.js";
import { judgeScoresOf, withJudgeScores } from "../../gate/runs/judge-scores.js";
import { cannotApplyMessage, type UnmetExpectation, unmetExpectationsOf } from "../../gate/runs/unmet-expectations.js";
import { minAlphaOf, rubricOf } from "./judge/rubric.js";

/**
 * Sets the run's `success`, with the reasons for a failure, by the expectations that need no pack and no judge. `warn`
 * is told of any expectation that cannot be applied to the run.
 */
export function withExpectations(trace: AgentTrace, policy: Policy, warn?: Warn): AgentTrace {
  if (trace.success === false) return trace;
  const unmet = applyExpectations(trace, policy);
  for (const one of unmet) if (one.missingData) warn?.(`${cannotApplyMessage(one)}.`);
  return withUnmet(
    trace,
    unmet.flatMap(({ reason }) => reason ?? []),
  );
}

/** Adds the failures that packs found. It also notes their `custom` table, so that `regraded` need run no pack. */
export function withCustomFailures(trace: AgentTrace, expected: Expectations, reasons: string[]): AgentTrace {
  const metadata = { ...trace.metadata, custom_unmet: { table_id: customIdOf(expected), reasons } };
  return withUnmet({ ...trace, metadata }, [...unmetOf(trace), ...reasons]);
}

/**
 * Grades a stored run again, by today's expectations. Otherwise, a run that failed an expectation which has since been
 * corrected would make failure look normal, and the change would be blamed for missing a newly added one.
 */
export function regraded(trace: AgentTrace, scenario: ScenarioSettings, settings: Settings): AgentTrace {
  const policy = resolvePolicy(settings, {}, scenario);
  const { expected } = policy;
  const [stored, rubric] = [judgeScoresOf(trace), rubricOf(expected, settings)];
  const scores = stored &&
    rubric?.id === stored.rubric_id && {
      ...stored,
      min_score: Math.min(stored.min_score, rubric.minScore),
      min_alpha: minAlphaOf(settings),
    };
  if (trace.unrecorded) return withJudgeScores(trace, scores || undefined);
  const { table_id, reasons } = objectOf(trace.metadata?.custom_unmet);
  const areCurrent = Array.isArray(reasons) && table_id === customIdOf(expected);
  const unmet = [...knownReasons(unmetExpectationsOf(trace, policy)), ...(areCurrent ? reasons.map(String) : [])];
  return withJudgeScores(withUnmet(trace, unmet), scores || undefined);
}

/** Gives a reason, without its full stop, for each expectation that is unmet or cannot be applied. */
export function unmetExpectations(trace: AgentTrace, expected: Expectations, settings: Settings = {}): string[] {
  return applyExpectations(trace, resolvePolicy(settings, {}, { expected })).map((one) =>
    one.missingData ? cannotApplyMessage(one) : one.reason!,
  );
}

/** Lists the unmet expectations. An unknown cost throws, so that the user mends it before paying for more runs. */
function applyExpectations(trace: AgentTrace, policy: Policy): UnmetExpectation[] {
  const unmet = unmetExpectationsOf(trace, policy);
  const isUnpriced = ({ place, missingData }: UnmetExpectation): boolean =>
    place === "max_cost" && missingData !== undefined;
  const callsModel = trace.total_tokens || trace.steps.some(({ step_type }) => step_type === "llm_call");
  if (callsModel && unmet.some(isUnpriced))
    throw new UserError(
      "max_cost is set, but the run's cost is unknown. Add its model to [pricing], or have it report usage.",
    );
  return unmet;
}
