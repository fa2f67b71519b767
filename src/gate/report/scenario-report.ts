// Turns the decision on one scenario into its report.

import { ensure } from "../../core/collections.js";
import { ruleOf } from "../../core/rules.js";
import type { FlameGraph } from "../../core/schemas/figures.js";
import type { Finding, LearnedBand, Report, RunFigures, StepDiff } from "../../core/schemas/report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { answerChanges, toPatch } from "../../engine/changes.js";
import { firstDivergence } from "../../engine/first-divergence.js";
import {
  percentChange,
  recoveryRatio,
  recoverySteps,
  toolCounts,
  totalsOf,
  wastedEffort,
} from "../../engine/metrics.js";
import { flameGraphOf } from "../../engine/route-tree.js";
import type { Run } from "../../engine/run.js";
import { alignedSteps, withKeyChanges } from "../../engine/step-diffs.js";
import { amountsOf, type Feature } from "../features/feature.js";
import { bandOf, featureRuleOf } from "../findings/differences.js";
import { reportFindingsOf, statusOf } from "../findings/finding.js";
import { leadOf } from "../findings/reading-order.js";
import type { MeasuredRun } from "../runs/measure.js";
import { frequencyMissed } from "../verdict/plan.js";
import type { ScenarioDecision } from "../verdict/scenario-decision.js";
import { accessNote } from "../wording/access.js";
import { renameNotes, settingNotes, summaryOf, taskNotes } from "../wording/notes.js";
import { attributeFailures } from "./attribution.js";
import { costSplitOf } from "./cost-split.js";
import { findCulprit } from "./culprit.js";
import { shownTurnsOf } from "./dialogue.js";
import { leadingDivergence } from "./leading-step.js";
import { rulesOf } from "./rule-list.js";
import { runStatistics } from "./run-statistics.js";
import { UsualVariation } from "./usual-variation.js";

const DEFAULT_WINDOW = 2;

/**
 * Builds one scenario's report. With several candidates, the step-level fields describe one that shows the gravest
 * finding, beside its nearest baseline run. The candidates must have been measured together, so that any two can be
 * aligned.
 */
export function buildReport(decision: ScenarioDecision): Report {
  const { scenario, findings } = decision;
  const { baseline, candidates } = scenario;
  const { violations, warnings, open, example } = reportFindingsOf(findings);
  const status = statusOf(findings);
  const byDistance = candidates.toSorted((x, y) => x.distance - y.distance);
  const { prepared, nearest, distance } = example ?? byDistance[byDistance.length >> 1]!;
  const [pairing, rules] = [nearest!, rulesOf(decision)];
  const { a, b } = pairing;
  const rows = alignedSteps(pairing);
  const window = prepared.policy.compare.window ?? DEFAULT_WINDOW;
  const first = firstDivergence(pairing, rows, window);
  const lead = leadOf({ violations, warnings });
  const shown = { pairing, rows, usual: new UsualVariation(pairing, prepared.baseline) };
  const [before, after] = [totalsOf(a), totalsOf(b)];
  const loops = prepared.loops(b);
  for (const finding of [...violations, ...warnings])
    if (finding.code === "cost_spike") finding.cost_split = costSplitOf(prepared);
  const dialogue = { baseline: shownTurnsOf(a.trace), candidate: shownTurnsOf(b.trace) };
  const graphs = new Map<Run[], FlameGraph>();
  const routesOf = (runs: Run[]): FlameGraph | null =>
    runs.length > 1 ? ensure(graphs, runs, () => flameGraphOf(runs)) : null;
  let stepDiffs: StepDiff[] | undefined;

  return {
    kind: "agentdiff_report",
    schema_version: REPORT_VERSION,
    status,
    summary: summaryOf(status, violations.length, open, warnings, first, prepared.runs.length > 2),
    baseline_id: a.trace.trace_id,
    candidate_id: b.trace.trace_id,
    trajectory_divergence_index: distance,
    highest_divergence: byDistance.at(-1)!.distance,
    baseline_wei: wastedEffort(a),
    candidate_wei: wastedEffort(b),
    loops_detected: prepared.policy.detectLoops || prepared.policy.maxLoops ? loops.sequences : [],
    identical_call_loops: loops.identical,
    tool_call_counts: Object.fromEntries(toolCounts(b)),
    warnings,
    violations,
    cost_delta_percentage: percentChange(before.cost_usd, after.cost_usd),
    latency_delta_percentage: percentChange(before.latency_ms, after.latency_ms),
    token_delta_percentage: percentChange(before.tokens, after.tokens),
    baseline_recovery_steps: recoverySteps(a, pairing.aToB),
    candidate_recovery_steps: recoverySteps(b, pairing.bToA),
    recovery_step_ratio: recoveryRatio(pairing),
    // This field is built on first use: on long runs it is the costliest, and most reports never show it.
    get step_diffs() {
      stepDiffs ??= rows.map((row) => withKeyChanges(pairing, row));
      return stepDiffs;
    },
    set step_diffs(replacement) {
      stepDiffs = replacement;
    },
    passed: status === "pass" || status === "inconclusive",
    gate_provenance: rules.map(({ code, description, source }) => `${code}: ${description} (${source})`).join("; "),
    rules,
    baseline_totals: before,
    candidate_totals: after,
    baseline_statistics: runStatistics(prepared.baseline, prepared),
    candidate_statistics: runStatistics(prepared.candidates, prepared),
    baseline_runs: prepared.baseline.map(figuresOf),
    candidate_runs: prepared.candidates.map(figuresOf),
    bands: baseline.length > 1 ? scenario.features.flatMap((feature) => learnedBand(feature, baseline)) : [],
    get baseline_routes() {
      return routesOf(prepared.baseline);
    },
    get candidate_routes() {
      return routesOf(prepared.candidates);
    },
    attribution: prepared.runs.length > 2 ? attributeFailures(prepared) : null,
    could_miss:
      status === "pass" && (prepared.runs.length > 2 || scenario.input.sampling)
        ? Number(frequencyMissed(candidates.length).toFixed(3))
        : undefined,
    ...(dialogue.candidate.length > 0 && { dialogue }),
    first_divergence: first,
    answer_diff: answerChanges(a, b).map(toPatch),
    leading_divergence: leadingDivergence(lead, shown, window),
    culprit: findCulprit(lead, shown),
    notes: [
      ...settingNotes(scenario),
      ...(prepared.runs.length > 2 ? [] : renameNotes(pairing)),
      ...taskNotes(prepared),
      ...accessNote([...baseline, ...candidates], toolsWeighedByAccess([...violations, ...warnings])),
    ],
  };
}

/**
 * Names the tools whose findings would have another severity if a write were taken for a read, or a read for a write.
 */
function toolsWeighedByAccess(findings: readonly Finding[]): Set<string | undefined> {
  return new Set(findings.flatMap(({ code, tool, write }) => (write || ruleOf(code).dependsOnAccess ? tool : [])));
}

function figuresOf(run: Run): RunFigures {
  return { id: run.trace.trace_id, success: run.trace.success ?? null, ...totalsOf(run) };
}

function learnedBand(feature: Feature, baseline: readonly MeasuredRun[]): LearnedBand[] {
  const amounts = amountsOf(feature, baseline);
  if (!feature.resource || feature.total || !amounts.length) return [];
  const { typical, upper } = bandOf(featureRuleOf(feature), amounts);
  return [
    { measure: feature.resource.key, usual: Number(typical.toPrecision(6)), upper: Number(upper.toPrecision(6)) },
  ];
}
