// Whether a run did its task, by what its scenario expects.

import { objectOf } from "../../adapters/fields.js";
import { groupBy } from "../../core/collections.js";
import { UserError, type Warn } from "../../core/errors.js";
import { customIdOf, type Expectations } from "../../core/schemas/expectations.js";
import type { FailureCount } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { unmetOf, withUnmet } from "../../core/unmet.js";
import { knownReasons } from "../../gate/expectations.js";
import { judgeScoresOf, withJudgeScores } from "../../gate/judge-scores.js";
import { cannotApply, type Shortfall, shortfallsOf } from "../../gate/shortfalls.js";
import { minAlphaOf, rubricOf } from "./judge/rubric.js";

const MOST_FAILURES = 5;

/**
 * The run with its `success`, and why it lacks it, by the expectations that need no pack and no judge. `warn` hears of
 * those that cannot be applied to it.
 */
export function withExpectations(trace: AgentTrace, expected: Expectations, warn?: Warn): AgentTrace {
  if (trace.success === false) return trace;
  const shortfalls = appliedTo(trace, expected);
  for (const one of shortfalls) if (one.lack) warn?.(`${cannotApply(one)}.`);
  return withUnmet(
    trace,
    shortfalls.flatMap(({ reason }) => reason ?? []),
  );
}

/** It notes which `custom` table the run was held to, so that the outcome can be kept without running a pack's code. */
export function withCustomFailures(trace: AgentTrace, expected: Expectations, reasons: string[]): AgentTrace {
  const metadata = { ...trace.metadata, custom_unmet: { table_id: customIdOf(expected), reasons } };
  return withUnmet({ ...trace, metadata }, [...unmetOf(trace), ...reasons]);
}

/**
 * A stored run by the present expectations. One that failed an expectation which has since been corrected would make
 * failure look normal, and one that passed before an expectation was added would blame the change for missing it.
 */
export function reconsidered(trace: AgentTrace, expected: Expectations, settings: Settings): AgentTrace {
  const [stored, rubric] = [judgeScoresOf(trace), rubricOf(expected, settings)];
  const scores = stored &&
    rubric?.id === stored.rubric_id && {
      ...stored,
      min_score: Math.min(stored.min_score, rubric.minScore),
      min_alpha: minAlphaOf(settings),
    };
  if (trace.unrecorded) return withJudgeScores(trace, scores || undefined);
  const { table_id, reasons } = objectOf(trace.metadata?.custom_unmet);
  const stand = Array.isArray(reasons) && table_id === customIdOf(expected);
  const unmet = [...knownReasons(shortfallsOf(trace, expected)), ...(stand ? reasons.map(String) : [])];
  return withJudgeScores(withUnmet(trace, unmet), scores || undefined);
}

export function failuresOf({ success, metadata }: AgentTrace): string[] {
  if (success !== false) return [];
  if (Array.isArray(metadata?.unmet)) return metadata.unmet.map(String);
  return [metadata?.failure ? `The agent ${metadata.failure}` : "The agent's trace says that it failed"];
}

export function commonFailures(runs: readonly AgentTrace[]): FailureCount[] {
  const groups = [
    ...groupBy(
      runs.flatMap((run) => [...new Set(failuresOf(run))]),
      String,
    ),
  ];
  const counts = groups.map(([message, all]) => ({ message, runs: all.length }));
  return counts.sort((a, b) => b.runs - a.runs).slice(0, MOST_FAILURES);
}

/** Each as a sentence without its full stop. With no gate to say that it is unknown, what cannot be applied is unmet. */
export function unmetExpectations(trace: AgentTrace, expected: Expectations): string[] {
  return appliedTo(trace, expected).map((one) => (one.lack ? cannotApply(one) : one.reason!));
}

/** An unknown cost is an error, since it can be mended before more runs are paid for. */
function appliedTo(trace: AgentTrace, expected: Expectations): Shortfall[] {
  const shortfalls = shortfallsOf(trace, expected);
  const isUnpriced = ({ place, lack }: Shortfall): boolean => place === "max_cost" && lack !== undefined;
  const callsModel = trace.total_tokens || trace.steps.some(({ step_type }) => step_type === "llm_call");
  if (callsModel && shortfalls.some(isUnpriced))
    throw new UserError(
      "max_cost is set, but the run's cost is unknown. Add its model to [pricing], or have it report usage.",
    );
  return shortfalls;
}
