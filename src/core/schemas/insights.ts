// The reports of the commands that look at runs and give no verdict, and the parts of those that a verdict has too.
import * as z from "zod";

// As in report.ts, the rest of the program imports only types from here.

export const estimateSchema = z.object({ value: z.number(), lower: z.number(), upper: z.number() }).nullable();
const tally = { runs: z.int(), passed: z.int(), failed: z.int().describe("Success may be unknown for the rest.") };
const header = <Kind extends string>(kind: Kind): { kind: z.ZodLiteral<Kind>; schema_version: z.ZodString } => ({
  kind: z.literal(kind),
  schema_version: z.string(),
});

const routeNode = z.object({
  parent: z.int().nullable().describe("A position in nodes."),
  depth: z.int().describe("How many steps come before these."),
  steps: z.array(z.string()).describe("A stretch that all its runs take. Empty for runs that end where others go on."),
  ...tally,
});

export const flameGraphSchema = z.object({
  ...tally,
  nodes: z.array(routeNode).describe("Each before its children, and the commoner of two siblings first."),
  parting: z
    .object({ node: z.int(), p_value: z.number(), is_clear: z.boolean(), explanation: z.string() })
    .nullable()
    .describe("The turn that best tells failing runs from passing ones. null if none does."),
});

export const flameReportSchema = z.object({
  ...header("agentdiff_flame_graph"),
  scenarios: z.array(flameGraphSchema.extend({ name: z.string() })),
});

export const costSplitSchema = z
  .object({
    unit: z.enum(["usd", "tokens"]),
    calls: z.number(),
    prompts: z.number(),
    outputs: z.number(),
    caching: z.number(),
    model: z.number(),
    other: z.number().describe("What the recorded model calls do not account for."),
  })
  .describe("The change of the mean run. The parts add up to it.");

const share = z.number().nullable();
export const teamworkSchema = z
  .object({
    agents: z.array(z.string()),
    delegation_accuracy: share,
    handoff_fidelity: share,
    redundancy_rate: share,
    cascade_failure_depth: z.number(),
    communication_efficiency: share,
  })
  .describe("Means over the runs, where some run has several agents. null is unknown.");

const scoreParts = z
  .object({ accuracy: share, consistency: share, cost: share, latency: share, trajectory: share, recovery: share })
  .describe("Each from 0 to 1. null is unknown, and is left out of the score.");

export const scoreReportSchema = z.object({
  ...header("agentdiff_score"),
  score: z.number().describe("From 0 to 100."),
  parts: scoreParts,
  weights: z.record(z.string(), z.number()),
  known: z.record(z.string(), z.number()).describe("The share of the runs that have each part. It scales the weight."),
  scenarios: z.array(
    z.object({
      name: z.string(),
      runs: z.int(),
      score: z.number().nullable(),
      parts: scoreParts,
      ceilings: z.object({ cost_usd: z.number(), latency_ms: z.number() }),
    }),
  ),
});

const winner = z.enum(["a", "b", "tie"]);
const contest = z.object({
  a: z.number().nullable(),
  b: z.number().nullable(),
  winner: winner.nullable().describe("null if either side is unknown."),
});

export const benchmarkReportSchema = z.object({
  ...header("agentdiff_benchmark"),
  a: z.string(),
  b: z.string(),
  winner,
  tally: z.object({ a: z.int(), b: z.int(), tie: z.int() }),
  cases: z.array(
    z.object({
      name: z.string(),
      winner,
      runs: z.object({ a: z.int(), b: z.int() }),
      pass_rate: contest,
      steps: contest,
      wasted_effort: contest,
      tokens: contest,
      latency_ms: contest,
    }),
  ),
  unmatched: z.object({ a: z.array(z.string()), b: z.array(z.string()) }).describe("Cases that only one side has."),
});

export const paretoReportSchema = z.object({
  ...header("agentdiff_pareto"),
  scenarios: z.array(z.string()),
  points: z.array(
    z.object({
      name: z.string(),
      runs: z.int(),
      pass_rate: estimateSchema,
      cost_usd: estimateSchema.describe("Of one run."),
      on_frontier: z.boolean().nullable().describe("null if either figure is unknown."),
      dominated_by: z.string().nullable(),
      is_clear: z.boolean().describe("Whether that one is better by more than the intervals, in either figure."),
      error: z.string().optional().describe("Why it could not run."),
    }),
  ),
  best: z.string().nullable().describe("The highest pass rate on the frontier."),
  cheapest: z.string().nullable().describe("The cheapest on the frontier that passes at all."),
});

export type RouteNode = z.infer<typeof routeNode>;
export type FlameGraph = z.infer<typeof flameGraphSchema>;
export type FlameReport = z.infer<typeof flameReportSchema>;
export type CostSplit = z.infer<typeof costSplitSchema>;
export type Teamwork = z.infer<typeof teamworkSchema>;
export type ScoreParts = z.infer<typeof scoreParts>;
export type ScoreReport = z.infer<typeof scoreReportSchema>;
export type Contest = z.infer<typeof contest>;
export type Winner = z.infer<typeof winner>;
export type BenchmarkReport = z.infer<typeof benchmarkReportSchema>;
export type ParetoReport = z.infer<typeof paretoReportSchema>;
