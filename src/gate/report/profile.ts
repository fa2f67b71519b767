import { counted, listed, showName, showNumber } from "../../core/display.js";
import type { Profile } from "../../core/schemas/profile.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { DEFAULT_SAMPLE_RUNS, MAX_HELD_OUT_RUNS } from "../../core/thresholds.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { evaluateScenario } from "../evaluate.js";
import { featuresOf } from "../features/all.js";
import { comparedBaseline } from "../findings/measured-scenario.js";
import type { Policy } from "../policy.js";
import { measureRuns } from "../runs/measure.js";
import { PreparedRuns } from "../runs/prepared-runs.js";
import { realStepsFitting } from "../runs/real-paths.js";
import { accessLines } from "../wording/access.js";
import { showCallRule } from "../wording/limits.js";
import { attributeFailures } from "./attribution.js";
import { type ProfileLine, profileLineOf } from "./profile-lines.js";
import { runStatistics } from "./run-statistics.js";

/** Describes what the gate learns from a baseline, and how the baseline's own runs would fare against it. */
export function profileOf(
  scenario: string,
  recordedAt: string | null,
  all: readonly AgentTrace[],
  policy: Policy,
): Profile {
  const runs = comparedBaseline(all, policy);
  const prepared = new PreparedRuns(runs, [], policy);
  const sides = { baseline: measureRuns(prepared), candidates: [] };
  const countsJudgeScores = prepared.judge?.reliable !== false;
  const features = runs.length > 1 ? featuresOf(sides, { values: "most changed", countsJudgeScores }) : [];
  const lines = features.map((feature) => profileLineOf(feature, sides.baseline));
  const texts = (kind: ProfileLine[0]): string[] => lines.flatMap((line) => (line?.[0] === kind ? line[1] : []));
  return {
    kind: "agentdiff_baseline_profile",
    schema_version: REPORT_VERSION,
    scenario,
    recorded_at: recordedAt,
    statistics: runStatistics(prepared.baseline, prepared),
    tools: accessLines(sides.baseline),
    habits: texts("habit"),
    varies: texts("varies"),
    bands: texts("band"),
    self_check: runs.length > 1 && runs.some((run) => run.steps.length) ? selfCheck(runs, policy) : null,
    attribution: attributeFailures(prepared),
    notes: baselineWarningsOf(prepared),
  };
}

/** Evaluates each baseline run against the others, as if it were a candidate. */
function selfCheck(runs: readonly AgentTrace[], policy: Policy): Profile["self_check"] {
  const reports = [...runs.keys()]
    .slice(-MAX_HELD_OUT_RUNS)
    .map((held) =>
      evaluateScenario({ name: "", baseline: runs.toSpliced(held, 1), candidates: [runs[held]!], policy }),
    );
  return {
    runs: reports.length,
    blocked: reports.filter(({ passed }) => !passed).length,
    inconclusive: reports.filter(({ status }) => status === "inconclusive").length,
    codes: [...new Set(reports.flatMap(({ violations }) => violations.map(({ code }) => code)))],
  };
}

/** Warns of anything that would make these runs a poor baseline. */
export function baselineWarningsOf(prepared: PreparedRuns): string[] {
  const { baseline, policy } = prepared;
  const failed = baseline.filter(({ trace }) => trace.success === false).length;
  const looping = [
    ...new Set(
      baseline.flatMap((run) =>
        Object.values(prepared.loops(run))
          .flat()
          .flatMap(({ steps }) => steps),
      ),
    ),
  ];
  const advice: string[] = [];
  if (policy.strict) advice.push("The mode is strict, so only the first run counts and no habits are learned.");
  else if (baseline.length < DEFAULT_SAMPLE_RUNS) {
    advice.push(
      `From ${counted(baseline.length, "run")} the gate learns little of the agent's noise. Record ${DEFAULT_SAMPLE_RUNS} or more.`,
    );
  }
  if (failed)
    advice.push(
      `${showNumber(failed)} of ${counted(baseline.length, "run")} did not do the task, so the gate takes some failure as normal.`,
    );
  const forbidden = (policy.forbidden?.value ?? []).filter(({ rule }) =>
    baseline.some(({ trace, steps }) => (realStepsFitting(trace, rule) ?? rule.positionsIn(steps)).length > 0),
  );
  if (forbidden.length)
    advice.push(
      `The baseline calls ${listed(forbidden.map(({ rule }) => showCallRule(rule)))}, which is forbidden, so any run like it blocks.`,
    );
  if (looping.length)
    advice.push(`The baseline loops on ${listed(looping.map(showName))}, so the gate takes that as normal.`);
  return advice;
}
