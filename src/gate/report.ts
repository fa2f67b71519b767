import { changesBetween } from "../engine/changes.js";
import { firstDivergence } from "../engine/first-divergence.js";
import {
  divergence,
  percentChange,
  recoveryRatio,
  recoverySteps,
  toolCounts,
  totalsOf,
  wastedEffort,
} from "../engine/metrics.js";
import type { Pairing } from "../engine/pairing.js";
import type { Run } from "../engine/run.js";
import { alignedSteps, withKeyChanges } from "../engine/step-diffs.js";
import { canonical, sameValue } from "../model/canonical.js";
import { ensure } from "../model/collections.js";
import type { FlameGraph } from "../model/insights.js";
import type { Finding, FirstDivergence, Report, RunFigures, Status, StepDiff } from "../model/report.js";
import { REPORT_VERSION } from "../model/versions.js";
import { counted, listed, showChange, showValue } from "../model/wording.js";
import { attributeFailures } from "./attribution.js";
import { costSplitOf } from "./cost-split.js";
import { findCulprit } from "./culprit.js";
import type { Evidence } from "./evidence.js";
import { flameGraphOf } from "./flame-graph.js";
import { runStatistics } from "./run-statistics.js";
import type { Scenario } from "./scenario.js";
import { traitsOf } from "./traits/all.js";

const DEFAULT_WINDOW = 2;

/** With several new runs, the step-level fields describe one that shows the first finding, beside its nearest baseline run. */
export function buildReport(scenario: Scenario): Report {
  const { evidence, judgement } = scenario;
  const { violations, warnings } = judgement.findings();
  const { status } = judgement;
  const pairing = evidence.nearestAmong(evidence.usual, exampleRun(scenario, violations[0] ?? warnings[0]));
  const { a, b } = pairing;
  const rows = alignedSteps(pairing);
  const first = firstDivergence(pairing, rows, evidence.policy.compare.window ?? DEFAULT_WINDOW);
  const [before, after] = [totalsOf(a), totalsOf(b)];
  const loops = evidence.loops(b);
  for (const finding of [...violations, ...warnings])
    if (finding.code === "cost_spike") finding.cost_split = costSplitOf(evidence);
  const graphs = new Map<Run[], FlameGraph>();
  const routesOf = (runs: Run[]): FlameGraph | null =>
    runs.length > 1 ? ensure(graphs, runs, () => flameGraphOf(runs)) : null;
  let stepDiffs: StepDiff[] | undefined;

  return {
    kind: "agentdiff_report",
    schema_version: REPORT_VERSION,
    status,
    summary: summarise(status, violations, warnings, first, evidence.runs.length > 2),
    baseline_id: a.trace.trace_id,
    candidate_id: b.trace.trace_id,
    trajectory_divergence_index: divergence(pairing),
    highest_divergence:
      evidence.fresh.length > 1
        ? Math.max(...evidence.fresh.map((run) => evidence.distanceToNearest(evidence.usual, run)))
        : divergence(pairing),
    baseline_wei: wastedEffort(a),
    candidate_wei: wastedEffort(b),
    loops_detected: evidence.policy.detectLoops || evidence.policy.maxLoops ? loops.sequences : [],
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
    // Built on first use: on long runs it is the costliest field, and most reports never show it.
    get step_diffs() {
      stepDiffs ??= rows.map((row) => withKeyChanges(pairing, row));
      return stepDiffs;
    },
    set step_diffs(replacement) {
      stepDiffs = replacement;
    },
    passed: status === "pass" || status === "inconclusive",
    gate_provenance: judgement.rules
      .map(({ code, description, source }) => `${code}: ${description} (${source})`)
      .join("; "),
    rules: judgement.rules,
    baseline_totals: before,
    candidate_totals: after,
    baseline_statistics: runStatistics(evidence.baseline, evidence),
    candidate_statistics: runStatistics(evidence.candidates, evidence),
    baseline_runs: evidence.baseline.map(figuresOf),
    candidate_runs: evidence.candidates.map(figuresOf),
    bands: scenario.learns ? scenario.traits.flatMap((trait) => trait.band?.(evidence.usual) ?? []) : [],
    get baseline_routes() {
      return routesOf(evidence.baseline);
    },
    get candidate_routes() {
      return routesOf(evidence.candidates);
    },
    attribution:
      evidence.runs.length > 2
        ? attributeFailures(evidence, () => (scenario.learns ? scenario.traits : traitsOf(evidence)))
        : null,
    first_divergence: first,
    culprit: findCulprit(pairing, rows, violations[0] ?? warnings[0]),
    notes: [...judgement.notes, ...(evidence.runs.length > 2 ? [] : renameNotes(pairing)), ...taskNotes(evidence)],
  };
}

function figuresOf(run: Run): RunFigures {
  return { id: run.trace.trace_id, success: run.trace.success ?? null, ...totalsOf(run) };
}

function exampleRun({ evidence, judgement }: Scenario, finding: Finding | undefined): number {
  const { usual, fresh } = evidence;
  if (fresh.length === 1) return fresh[0]!;
  const byDistance = fresh.toSorted(
    (x, y) => evidence.distanceToNearest(usual, x) - evidence.distanceToNearest(usual, y),
  );
  return (finding && judgement.exampleOf(finding)) ?? byDistance[byDistance.length >> 1]!;
}

function summarise(
  status: Status,
  violations: readonly Finding[],
  warnings: readonly Finding[],
  first: FirstDivergence,
  manyRuns: boolean,
): string {
  const unsettled = counted(warnings.filter((finding) => finding.runs_needed).length, "change");
  if (status === "fail")
    return `The candidate regressed: ${counted(violations.length, "finding")} ${violations.length === 1 ? "blocks" : "block"} it.`;
  if (status === "error") return "A change showed in every run, but the runs ran out before it was settled.";
  if (status === "inconclusive") return `Nothing blocks, but the runs cannot settle ${unsettled}.`;
  const noun = warnings.some(({ code }) => code === "stale_baseline" || code.endsWith("_unknown"))
    ? "finding"
    : "change";
  if (warnings.length) return `The candidate passes, with ${counted(warnings.length, noun)} to review.`;
  if (manyRuns) return "The candidate passes: it keeps to what the baseline does.";
  return first.status === "exact_match"
    ? "The candidate passes: it did the same as the baseline."
    : "The candidate passes: it acts the same, though some results differ.";
}

function renameNotes({ b }: Pairing): string[] {
  const renames = [...b.renames.ids].map(([own, earlier]) => `${showValue(earlier.text)} -> ${showValue(own)}`);
  return renames.length ? [`Ids that were renamed throughout count as no change: ${listed(renames, 3)}.`] : [];
}

function taskNotes({ baseline, candidates }: Evidence): string[] {
  const [task, other] = [baseline[0]!.trace.task_input, candidates[0]!.trace.task_input];
  const isFixed = baseline.every(({ trace }) => sameValue(trace.task_input, task));
  const [change] =
    isFixed && Object.keys(task).length && Object.keys(other).length
      ? changesBetween(canonical(task), canonical(other))
      : [];
  return change ? [`The runs were given different tasks: ${showChange(change.before, change.after, 30)}`] : [];
}
