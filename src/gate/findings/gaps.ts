// Makes the findings that rest on no difference: a measurement that one side lacks, an expectation that checks nothing,
// a stale baseline, and failures that no test has settled.

import { groupBy } from "../../core/collections.js";
import { valueAt } from "../../core/json.js";
import type { FindingCode } from "../../core/rules.js";
import { customIdOf } from "../../core/schemas/expectations.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { hasCrashed, unmetOf } from "../../core/unmet.js";
import { amountsOf } from "../features/feature.js";
import { failureFeature } from "../features/run.js";
import type { Policy } from "../policy.js";
import type { GradedRun } from "../runs/grading.js";
import { judgeScoresOf } from "../runs/judge-scores.js";
import type { MeasuredRun } from "../runs/measure.js";
import { COST, TOKENS } from "../runs/resources.js";
import type { UnmetExpectation } from "../runs/unmet-expectations.js";
import { GAP_MESSAGES } from "../wording/gaps.js";
import { type DecidedFinding, type FindingDetails, type Outcome, withOutcome } from "./finding.js";
import type { MeasuredScenario } from "./measured-scenario.js";
import { inexactRuns } from "./user-rules.js";

/** `found` holds the findings that came from differences, so that a failure is not reported twice. */
export function gapsIn(scenario: MeasuredScenario, found: readonly DecidedFinding[]): DecidedFinding[] {
  const { judge, policy, input, candidates } = scenario;
  const gap = (code: FindingCode, message: string | undefined | false, outcome: Outcome = "warns"): DecidedFinding[] =>
    message ? [withOutcome({ code, message }, outcome)] : [];
  const { ageInDays: actual = 0, replayFailure } = input;
  const limit = policy.staleDays;
  const hasFailureFinding = found.some(
    ({ code, outcome }) => (code === "pass_rate" || code === "baseline_drift") && outcome !== "warns",
  );
  const failed = failureFeature(judge?.reliable !== false);
  const unmet = hasFailureFinding ? [] : candidates.filter((run) => failed.of(run) === 1 && unmetReasonOf(run));
  const hasNoSuccess = scenario.baseline.every(({ success }) => success.unscored === undefined);
  const failedCount = hasNoSuccess ? candidates.filter(({ success }) => success.unscored === false).length : 0;
  return [
    ...gap("calls_unknown", unknownCalls(scenario), "open"),
    ...(input.unseenServers ?? []).flatMap((server) => gap("calls_unknown", GAP_MESSAGES.unseenServer(server), "open")),
    ...expectationGaps(scenario).map((one) => withOutcome(one, "open")),
    ...gap("cost_unknown", unknownCost(scenario)),
    ...gap("unreliable_judge", judge?.reliable === false && judge.explanation, "open"),
    ...gap(
      "success_unknown",
      failedCount ? GAP_MESSAGES.undone(failedCount, candidates.length) : unknownSuccess(scenario),
      failedCount ? "open" : "warns",
    ),
    ...gap("pass_rate", replayFailure && !hasFailureFinding && GAP_MESSAGES.replayFailure(replayFailure), "open"),
    ...gap(
      "pass_rate",
      unmet.length > 0 && GAP_MESSAGES.unmet(unmet.length, candidates.length, unmetReasonOf(unmet[0]!)!),
      "open",
    ),
    ...(actual > limit
      ? [withOutcome({ code: "stale_baseline", message: GAP_MESSAGES.stale(actual, limit), limit, actual }, "warns")]
      : []),
    ...(policy.severityOf("not_exact")?.value === "warn"
      ? inexactRuns(candidates).map((one) => withOutcome(one, "warns"))
      : []),
  ];
}

function gradedOf({ run, prepared }: MeasuredRun): GradedRun {
  return prepared.graded[prepared.runs.indexOf(run)]!;
}

/** Returns why a run misses the first of its unmet expectations, among those that count toward the pass rate. */
export function unmetReasonOf(run: MeasuredRun): string | undefined {
  const counting = unmetOf(gradedOf(run).compared);
  return unmetOf(run.run.trace).find((reason) => counting.includes(reason));
}

/**
 * Reports the expectations that cannot be applied to a candidate, and those that a candidate misses as every baseline
 * run does.
 */
function expectationGaps({ candidates, policy }: MeasuredScenario): FindingDetails[] {
  const unmet = candidates.flatMap((run) => {
    const { unmet: own, trace } = gradedOf(run);
    return [...own, ...ungradedExpectations(trace, policy)].map((expectation) => ({ ...expectation, run }));
  });
  const findingsFor = (
    code: FindingCode,
    those: typeof unmet,
    messageOf: typeof GAP_MESSAGES.neverMet,
  ): FindingDetails[] =>
    [...groupBy(those, ({ place }) => place).values()].map((all) => {
      const runs = new Set(all.map(({ run }) => run)).size;
      return { code, message: messageOf(all[0]!, runs, candidates.length), run: all[0]!.run };
    });
  const { neverMet } = candidates[0]!.prepared.grading;
  const missed = unmet.filter(
    ({ place, missingData, isForbidden }) => neverMet.has(place) && !missingData && !isForbidden,
  );
  const unknown = unmet.filter(({ missingData }) => missingData);
  return [
    ...findingsFor("unmet_expectation", missed, GAP_MESSAGES.neverMet),
    ...findingsFor("expectation_unknown", unknown, GAP_MESSAGES.unapplied),
  ];
}

/**
 * Lists the expectations of packs and the judge that nothing has checked on this run. They are checked only on runs
 * that agentdiff makes itself, and such a run stores the results.
 */
function ungradedExpectations(trace: AgentTrace, { expected, lacksGrader }: Policy): UnmetExpectation[] {
  if (!lacksGrader || hasCrashed(trace)) return [];
  const lacksCustom = expected.custom && valueAt(trace.metadata, ["custom_unmet", "table_id"]) !== customIdOf(expected);
  const ungraded: UnmetExpectation[] = [];
  if (expected.judge && !judgeScoresOf(trace))
    ungraded.push({ place: "judge", missingData: "no judge has scored the run" });
  if (lacksCustom) ungraded.push({ place: "custom", missingData: "no pack has graded the run by it" });
  return ungraded;
}

/** Returns the first note on a model call that the proxy saw and could not read. */
function unreadCallIn(runs: readonly MeasuredRun[]): string | undefined {
  const notes = runs.map(({ run: { trace } }) => trace.unrecorded && valueAt(trace.metadata, ["unread_calls", 0]));
  return notes.find((note) => typeof note === "string");
}

function unknownCalls({ baseline, candidates }: MeasuredScenario): string | undefined {
  const unread = unreadCallIn(candidates) ?? unreadCallIn(baseline);
  if (unread) return GAP_MESSAGES.unreadCall(unread, !unreadCallIn(candidates));
  const [before, after] = [baseline, candidates].map(
    (runs) => runs.find(({ run }) => run.trace.unrecorded)?.run.trace.unrecorded,
  );
  return (before ?? after) && GAP_MESSAGES.calls(before, after);
}

function unknownCost({ baseline, candidates, features, policy }: MeasuredScenario): string | undefined | false {
  const cost = features.find(({ kind }) => kind === "cost");
  if (!cost) {
    const hadCost = baseline.some(({ run }) => COST.of(run) ?? TOKENS.of(run));
    return hadCost ? GAP_MESSAGES.costLost : policy.maxCostIncrease && GAP_MESSAGES.costNever;
  }
  const [before, after] = [amountsOf(cost, baseline).length, amountsOf(cost, candidates).length];
  return (
    2 * after <= candidates.length &&
    2 * before > baseline.length &&
    GAP_MESSAGES.costPartial(cost.resource!, after, candidates.length)
  );
}

/**
 * Says why success cannot be compared, if the candidates lack a record of it or a judge's score that the baseline has.
 * A missing score could hide a worse answer. A rubric that only the candidates have is no gap: it is a new expectation,
 * and may block.
 */
function unknownSuccess({ baseline, candidates, judge }: MeasuredScenario): string | undefined {
  const lacksSuccess = ({ success }: MeasuredRun): boolean => success.unscored === undefined;
  const withoutSuccess = baseline.some(lacksSuccess) ? 0 : candidates.filter(lacksSuccess).length;
  if (withoutSuccess) return GAP_MESSAGES.successLost(withoutSuccess, candidates.length);
  const rubricOf = ({ run }: MeasuredRun): string | undefined => judgeScoresOf(run.trace)?.rubric_id;
  const rubrics = new Set(judge ? baseline.flatMap((run) => rubricOf(run) ?? []) : []);
  const unscored = rubrics.size && candidates.filter((run) => !rubrics.has(rubricOf(run) ?? "")).length;
  return unscored ? GAP_MESSAGES.unscored(unscored, candidates.length) : undefined;
}
