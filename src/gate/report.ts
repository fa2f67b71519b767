import { canonical, sameValue } from "../core/canonical.js";
import { ensure } from "../core/collections.js";
import { counted, listed, showChange, showName, showValue } from "../core/display.js";
import { nearestWord } from "../core/errors.js";
import { ToolNames } from "../core/patterns.js";
import { FINDING_CODES, RULES, ruleOf } from "../core/rules.js";
import type { FlameGraph } from "../core/schemas/insights.js";
import type {
  Finding,
  FirstDivergence,
  LearnedBand,
  Report,
  Rule,
  RunFigures,
  Status,
  StepDiff,
} from "../core/schemas/report.js";
import { REPORT_VERSION } from "../core/versions.js";
import { changesBetween } from "../engine/changes.js";
import { firstDivergence } from "../engine/first-divergence.js";
import { percentChange, recoveryRatio, recoverySteps, toolCounts, totalsOf, wastedEffort } from "../engine/metrics.js";
import type { Pairing } from "../engine/pairing.js";
import { flameGraphOf } from "../engine/route-tree.js";
import type { Run } from "../engine/run.js";
import { alignedSteps, withKeyChanges } from "../engine/step-diffs.js";
import { attributeFailures } from "./attribution.js";
import { costSplitOf } from "./cost-split.js";
import { findCulprit } from "./culprit.js";
import type { ScenarioDecision } from "./decide.js";
import { bandOf, codesOf, possibleDifferencesOf, watchOf } from "./differences.js";
import type { Evidence } from "./evidence.js";
import { amountsOf, type Feature } from "./features.js";
import type { MeasuredRun } from "./measure.js";
import type { MeasuredScenario } from "./measured-scenario.js";
import { frequencyMissed } from "./plan.js";
import { findingsOf, statusOf } from "./rulings.js";
import { runStatistics } from "./run-statistics.js";
import { accessNote } from "./wording/access.js";
import { controlNote, ruleText } from "./wording/notes.js";

const DEFAULT_WINDOW = 2;

/**
 * Builds one scenario's report. With several candidates, the step-level fields describe one that shows the first
 * finding, beside its nearest baseline run. The candidates must have been measured together, so that any two can be
 * aligned.
 */
export function buildReport(decision: ScenarioDecision): Report {
  const { scenario, rulings: findings } = decision;
  const { baseline, candidates } = scenario;
  const { violations, warnings, open, example } = findingsOf(findings);
  const status = statusOf(findings);
  const byDistance = candidates.toSorted((x, y) => x.distance - y.distance);
  const { prepared, nearest, distance } = example ?? byDistance[byDistance.length >> 1]!;
  const [pairing, rules] = [nearest!, rulesOf(decision)];
  const { a, b } = pairing;
  const rows = alignedSteps(pairing);
  const first = firstDivergence(pairing, rows, prepared.policy.compare.window ?? DEFAULT_WINDOW);
  const [before, after] = [totalsOf(a), totalsOf(b)];
  const loops = prepared.loops(b);
  for (const finding of [...violations, ...warnings])
    if (finding.code === "cost_spike") finding.cost_split = costSplitOf(prepared);
  const graphs = new Map<Run[], FlameGraph>();
  const routesOf = (runs: Run[]): FlameGraph | null =>
    runs.length > 1 ? ensure(graphs, runs, () => flameGraphOf(runs)) : null;
  let stepDiffs: StepDiff[] | undefined;

  return {
    kind: "agentdiff_report",
    schema_version: REPORT_VERSION,
    status,
    summary: summarise(status, violations.length, open, warnings, first, prepared.runs.length > 2),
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
    first_divergence: first,
    culprit: findCulprit(pairing, rows, violations[0] ?? warnings[0]),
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
  return new Set(findings.flatMap(({ code, tool, write }) => (write || ruleOf(code).byAccess ? tool : [])));
}

function figuresOf(run: Run): RunFigures {
  return { id: run.trace.trace_id, success: run.trace.success ?? null, ...totalsOf(run) };
}

function learnedBand(feature: Feature, baseline: readonly MeasuredRun[]): LearnedBand[] {
  const amounts = amountsOf(feature, baseline);
  if (!feature.resource || feature.total || !amounts.length) return [];
  const { typical, upper } = bandOf(watchOf(feature), amounts);
  return [
    { measure: feature.resource.key, usual: Number(typical.toPrecision(6)), upper: Number(upper.toPrecision(6)) },
  ];
}

/** Lists the user's rules, followed by the built-in rules that had something to check in these runs. */
function rulesOf(decision: ScenarioDecision): Rule[] {
  const { scenario, rulings: findings } = decision;
  const { baseline, candidates, policy } = scenario;
  const isMeasured = (feature: Feature): boolean =>
    possibleDifferencesOf(feature, scenario).some(({ candidates: { known } }) => known) &&
    (feature.kind !== "threw" || candidates.some(feature.of));
  const unmeasured = scenario.features.filter((feature) => !feature.tool && !isMeasured(feature)).flatMap(codesOf);
  const measured = new Set(scenario.features.flatMap(codesOf));
  const builtIn = FINDING_CODES.filter((code) => {
    const { condition, features, ifMeasured } = RULES[code];
    const applies = features
      ? !unmeasured.includes(code) && (!ifMeasured || measured.has(code))
      : findings.some((one) => one.code === code);
    return condition && applies && scenario.usesBuiltInRule(code);
  });
  return [
    ...scenario.userRules.map(({ violations, ...rule }) => rule),
    ...builtIn.map((code) => {
      const isLearned = baseline.length > 1 && RULES[code].features;
      return {
        code,
        description: ruleText(code, decision),
        source: policy.severityOf(code)?.source ?? (isLearned ? "learned" : "default"),
      };
    }),
  ];
}

function settingNotes({ baseline, candidates, policy, input }: MeasuredScenario): string[] {
  const runs = [...baseline, ...candidates];
  const calls = runs.flatMap(({ run, uses }) => [...uses.values()].map((use) => run.steps[use.calls[0]!]!));
  const called = new Set(calls.map(({ name }) => name));
  const isCalled = (name: string): boolean => calls.some((step) => new ToolNames([name]).hasStep(step));
  const uncalled = (policy.criticalTools?.value.names ?? []).filter((name) => !isCalled(name));
  return [
    baseline.length < input.baseline.length && "The mode is strict, so only the baseline's first run counts.",
    runs.every(({ run }) => !run.steps.length) &&
      "No run has a step, so only success, cost, latency and the answer are judged.",
    candidates[0]!.prepared.pricingNote,
    input.sampling && controlNote(input.sampling),
    policy.stepCountDeviations &&
      baseline.length === 1 &&
      "step_count_std_dev is not applied: one baseline run has no spread.",
    !policy.criticalTools &&
      policy.severityOf("tool_order")?.value === "block" &&
      "tool_order judges only critical_tools, and none is set.",
    ...uncalled.map((tool) => {
      const meant = nearestWord(tool, called);
      return `No run calls the critical tool ${showName(tool)}.${meant ? ` Did you mean ${showName(meant)}?` : ""}`;
    }),
  ].filter((note) => typeof note === "string");
}

function summarise(
  status: Status,
  violations: number,
  open: number,
  warnings: readonly Finding[],
  first: FirstDivergence,
  manyRuns: boolean,
): string {
  if (status === "fail")
    return `The candidate regressed: ${counted(violations, "finding")} ${violations === 1 ? "blocks" : "block"} it.`;
  if (status === "error") return "A change showed in every run, and the budget ran out before it was settled.";
  if (status === "inconclusive")
    return `Nothing blocks, but the runs neither confirm nor clear ${counted(open, "finding")}.`;
  const noun = warnings.some(({ code }) => code === "stale_baseline" || ruleOf(code).nature === "gap")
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
