// These are the schemas of the reports that give a verdict on one scenario or on a suite.
import * as z from "zod";
import type { Json } from "../json.js";
import {
  costSplitSchema,
  estimateSchema as estimate,
  flameGraphSchema,
  multiAgentSchema,
  shownTurnSchema,
} from "./figures.js";
import { causeSchema } from "./replay-report.js";
import { stepSchema, type TraceStep } from "./trace.js";
import { whyReportSchema } from "./why-report.js";

// Other modules import only types from here, so these schemas cost nothing at start-up.

const json = z.custom<Json>();
const step = stepSchema as unknown as z.ZodType<TraceStep>;
const position = z.int().nullable();
const percentChange = z.number().nullable().describe("null when either side is unknown.");
const status = z.enum(["pass", "inconclusive", "fail", "error"]);

const finding = z.object({
  severity: z.enum(["hard", "soft"]),
  code: z.string().describe("An open set: later versions add codes."),
  message: z.string(),
  tool: z.string().optional(),
  argument: z.string().optional(),
  old_value: json.optional(),
  new_value: json.optional(),
  limit: z.number().optional(),
  actual: z.number().optional(),
  p_value: z.number().optional().describe("Adjusted for the whole suite: it compares with alpha."),
  runs_needed: z.int().optional().describe("For an inconclusive finding, the new runs that would settle it."),
  write: z.boolean().optional().describe("true if the finding is about a write."),
  inconclusive: z.boolean().optional().describe("true for a grave finding that is neither confirmed nor cleared."),
  detail: z
    .string()
    .optional()
    .describe("What tells it from others of its code, tool and argument, such as a command."),
  idx_a: z.int().optional().describe("The baseline step that the finding is about."),
  idx_b: z.int().optional().describe("The candidate step that the finding is about."),
  cost_split: costSplitSchema.optional(),
});

const loop = z.object({
  steps: z.array(z.string()),
  step_ids: z.array(z.string()),
  iterations: z.int(),
  start_index: z.int(),
  length: z.int(),
  stagnant: z.boolean(),
  type: z.enum(["graph_cycle", "identical_call"]).optional().describe("Absent for a repeating sequence."),
});

const keyChanges = z
  .record(z.string(), z.object({ status: z.enum(["added", "removed", "changed"]), old_value: json, new_value: json }))
  .nullable();

const stepDiff = z.object({
  step_name: z.string(),
  diff_status: z.enum(["matched", "matched_commutative", "added", "removed", "modified"]),
  idx_a: position,
  idx_b: position,
  baseline_step: step.nullable(),
  candidate_step: step.nullable(),
  argument_diff: keyChanges,
  output_diff: keyChanges,
});

const patch = z.discriminatedUnion("op", [
  z.object({ op: z.literal("remove"), path: z.string(), old: json }),
  z.object({ op: z.literal("add"), path: z.string(), value: json }),
  z.object({ op: z.literal("replace"), path: z.string(), old: json, new: json }),
]);

const stepSummary = z.object({ idx: z.int(), name: z.string(), step_type: z.string(), has_error: z.boolean() });

const firstDivergence = z.object({
  status: z.enum([
    "exact_match",
    "input_divergence",
    "output_divergence",
    "op_divergence",
    "error_divergence",
    "missing_steps",
    "extra_steps",
  ]),
  idx_a: position.describe("Counted from 0. The number of steps when the run has ended; null when no step differs."),
  idx_b: position,
  explanation: z.string(),
  last_equal_idx: z.int().describe("The last baseline step before the divergence, or -1."),
  old_step: stepSummary.nullable(),
  new_step: stepSummary.nullable(),
  input_diff: z.array(patch),
  output_diff: z.array(patch),
  context_a: z.array(stepSummary),
  context_b: z.array(stepSummary),
});

const runTotals = z.object({
  steps: z.int(),
  tokens: z.number().nullable(),
  cost_usd: z.number().nullable(),
  latency_ms: z.number().nullable(),
});

const rule = z.object({
  code: z.string(),
  description: z.string(),
  source: z.string().describe("default, flag, learned, settings, or the config file's name."),
});

export const runStatisticsSchema = z.object({
  runs: z.int(),
  pass_rate: estimate.describe("With its 95% Wilson interval. null if no run records success."),
  pass_hat_k: z.array(z.number()).describe("The chance that k runs all succeed, for k from 1."),
  cost_usd: estimate.describe("The mean, with a 95% bootstrap interval, as for tokens and latency."),
  tokens: estimate,
  latency_ms: estimate,
  multi_agent: multiAgentSchema.optional(),
});

const runFigures = runTotals.extend({ id: z.string(), success: z.boolean().nullable() });
const band = z.object({
  measure: z.enum(["steps", "tokens", "cost_usd", "latency_ms"]),
  usual: z.number().describe("The baseline's geometric mean."),
  upper: z.number(),
});
const routes = flameGraphSchema.nullable().describe("null for a single run.");

export const attributionSchema = z.object({
  found: z.boolean(),
  p_value: z.number(),
  explanation: z.string(),
  tool: z.string().optional(),
  argument: z.string().optional(),
  step: z.int().optional(),
});

const gateChange = z.object({
  kind: z.enum(["setting", "scenario", "baseline", "cassette", "file"]),
  subject: z.string().describe("The setting's key, the scenario's name, or the file's path."),
  change: z.enum(["added", "changed", "removed"]),
  loosens: z.boolean().describe("Whether the gate is known to let more through for it."),
  message: z.string(),
  old_value: json.optional(),
  new_value: json.optional(),
  details: z.array(z.string()),
});
const gateChanges = z.array(gateChange).optional().describe("With --base-ref or --baseline-config, the gravest first.");

export const reportSchema = z.object({
  kind: z.literal("agentdiff_report"),
  schema_version: z.string(),
  status,
  summary: z.string().describe("The verdict in one sentence."),
  baseline_id: z.string(),
  candidate_id: z.string(),
  trajectory_divergence_index: z.number(),
  highest_divergence: z.number().describe("The highest TDI of any new run from its nearest baseline run."),
  baseline_wei: z.number(),
  candidate_wei: z.number(),
  loops_detected: z.array(loop),
  identical_call_loops: z.array(loop),
  tool_call_counts: z.record(z.string(), z.int()),
  warnings: z.array(finding),
  violations: z.array(finding),
  cost_delta_percentage: percentChange,
  latency_delta_percentage: percentChange,
  token_delta_percentage: percentChange,
  baseline_recovery_steps: z.int(),
  candidate_recovery_steps: z.int(),
  recovery_step_ratio: z.number(),
  step_diffs: z.array(stepDiff),
  passed: z.boolean(),
  gate_provenance: z.string(),
  rules: z.array(rule).describe("Each rule that was applied, as in gate_provenance."),
  baseline_totals: runTotals,
  candidate_totals: runTotals,
  baseline_statistics: runStatisticsSchema,
  candidate_statistics: runStatisticsSchema,
  baseline_runs: z.array(runFigures),
  candidate_runs: z.array(runFigures),
  bands: z.array(band).describe("What was learned from a baseline of several runs."),
  baseline_routes: routes,
  candidate_routes: routes,
  attribution: attributionSchema
    .nullable()
    .describe("What separates failing from passing runs. null unless there are both."),
  could_miss: z
    .number()
    .optional()
    .describe("For a pass: a fault in less than this share of runs goes unseen over 1 time in 10."),
  dialogue: z
    .object({ baseline: z.array(shownTurnSchema), candidate: z.array(shownTurnSchema) })
    .optional()
    .describe("For a conversation: the turns of the two runs shown."),
  first_divergence: firstDivergence,
  answer_diff: z.array(patch).optional().describe("How the final answers of the two runs shown differ, if they do."),
  leading_divergence: firstDivergence
    .nullable()
    .optional()
    .describe("Where the gravest finding shows. null if there is no finding, or if no step or answer shows it."),
  culprit: z.object({ idx_a: position, idx_b: position, explanation: z.string() }).nullable(),
  notes: z.array(z.string()).describe("What a reader should know about how the verdict was reached."),
  gate_changes: gateChanges,
});

/** `--format json` prints this when a command could not run. */
export const errorReportSchema = z.object({
  kind: z.literal("agentdiff_error"),
  schema_version: z.string(),
  status: z.literal("error"),
  passed: z.literal(false),
  summary: z.string(),
});

/** `diff --update-baseline --format json` prints this when there was no baseline to compare with. */
export const creationReportSchema = errorReportSchema.extend({
  kind: z.literal("agentdiff_baseline_created"),
  status: z.literal("pass"),
  passed: z.literal(true),
});

export const failureCountSchema = z.object({ message: z.string(), runs: z.int() });

/** `check` and `merge` add these fields to each scenario's report. */
const checked = z
  .object({
    replayed: z.boolean().describe("Whether a replay settled it, with no model call."),
    live_runs: z.int().describe("Of the changed agent."),
    control: z
      .object({ kind: z.enum(["checkout", "checkout_new_dependencies", "reverted_requests", "none"]), runs: z.int() })
      .describe("If one was sought: what stood for the agent as it was."),
    went_live: z.string().nullable().describe("Why the replay did not settle it."),
    causes: z.array(causeSchema).describe("What changed, as far as a replay and the runs show."),
    failures: z.array(failureCountSchema).describe("Why new runs did not do their task, the commonest first."),
    answers: z
      .object({ old_value: json, new_value: json })
      .nullable()
      .describe("Of the two runs shown, if they differ."),
  })
  .partial();

const unevaluated = { name: z.string(), violations: z.array(finding), warnings: z.array(finding), ...checked.shape };
const scenarioReport = z.discriminatedUnion("kind", [
  reportSchema.extend({ name: z.string(), ...checked.shape }),
  errorReportSchema.extend({ ...unevaluated, details: z.array(z.string()).optional() }),
  errorReportSchema
    .extend({ ...unevaluated, kind: z.literal("agentdiff_replay_miss"), status: z.literal("fail") })
    .describe("From check --offline."),
  errorReportSchema
    .extend({
      ...unevaluated,
      kind: z.literal("agentdiff_incident"),
      status: z.enum(["fail", "inconclusive"]),
      passed: z.boolean(),
    })
    .describe("From check, for an incident that has no baseline yet."),
]);

const members = z.array(z.string()).describe("The scenarios that share it. The first is the example.");
const findingGroup = z.object({
  finding: finding.describe("As the example has it, where it is gravest."),
  scenarios: members,
  blocks: z.int().describe("How many of the scenarios it blocks."),
  variants: z
    .array(z.object({ message: z.string(), scenarios: members }))
    .optional()
    .describe("The finding with other values than the example's, each with the scenarios that have those."),
});
const causeGroup = z.object({
  cause: causeSchema.nullable().describe("null if the replay names no change."),
  went_live: z.string().nullable().describe("As the example has it."),
  scenarios: members,
});
const errorGroup = z.object({ summary: z.string(), scenarios: members });
const groups = z.object({
  findings: z.array(findingGroup).describe("The gravest first."),
  causes: z.array(causeGroup),
  errors: z.array(errorGroup),
});

export const spentSchema = z.object({
  replays: z.int(),
  live_runs: z.int(),
  control_runs: z.int().optional().describe("How many of the live runs were controls."),
  cost_usd: z.number().describe("Of the live runs and all other calls, as far as it is known."),
  unpriced_runs: z.int(),
  judge_calls: z.int().optional().describe("Those that the cache could not answer."),
  unpriced_judge_calls: z.int().optional(),
  user_calls: z.int().optional().describe("The calls of the model that plays a simulated user."),
  unpriced_user_calls: z.int().optional(),
});

export const suiteReportSchema = z.object({
  kind: z.literal("agentdiff_suite_report"),
  why: whyReportSchema.optional().describe("With --why, if the check blocks. What it spent is not in `spent`."),
  schema_version: z.string(),
  passed: z.boolean(),
  status,
  summary: z.string(),
  violations: z.array(finding).describe("Findings about the suite as a whole. Each scenario has its own."),
  warnings: z.array(finding),
  notes: z.array(z.string()),
  groups: groups.optional().describe("Each finding, cause and error of the scenarios, once."),
  scenarios: z.array(scenarioReport).describe("Those that need attention first: by status, then by gravest finding."),
  spent: spentSchema.optional().describe("From check and merge, as are the two lists."),
  outdated_cassettes: z.array(z.string()).optional().describe("Scenarios that passed, and will go live again."),
  refreshed_cassettes: z.array(z.string()).optional(),
  gate_changes: gateChanges,
});

export type SuiteReport = z.infer<typeof suiteReportSchema>;
export type ScenarioReport = z.infer<typeof scenarioReport>;
export type Groups = z.infer<typeof groups>;
export type FindingGroup = z.infer<typeof findingGroup>;
export type CauseGroup = z.infer<typeof causeGroup>;
export type ErrorGroup = z.infer<typeof errorGroup>;
export type CreationReport = z.infer<typeof creationReportSchema>;
export type RunStatistics = z.infer<typeof runStatisticsSchema>;
export type Attribution = z.infer<typeof attributionSchema>;
export type Report = z.infer<typeof reportSchema>;
export type ErrorReport = z.infer<typeof errorReportSchema>;
export type Status = z.infer<typeof status>;
export type Finding = z.infer<typeof finding>;
export type Loop = z.infer<typeof loop>;
export type StepDiff = z.infer<typeof stepDiff>;
export type KeyChanges = z.infer<typeof keyChanges>;
export type Patch = z.infer<typeof patch>;
export type StepSummary = z.infer<typeof stepSummary>;
export type FirstDivergence = z.infer<typeof firstDivergence>;
export type RunTotals = z.infer<typeof runTotals>;
export type Rule = z.infer<typeof rule>;
export type CheckDetails = z.infer<typeof checked>;
export type FailureCount = z.infer<typeof failureCountSchema>;
export type Spent = z.infer<typeof spentSchema>;
export type GateChange = z.infer<typeof gateChange>;
export type RunFigures = z.infer<typeof runFigures>;
export type LearnedBand = z.infer<typeof band>;
