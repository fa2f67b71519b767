// Defines what `score`, `benchmark` and `pareto` print as JSON. The flame graph's schema is in core, since `run` shows
// flame graphs too.
import * as z from "zod";
import { estimateSchema, shareSchema as share } from "../../core/schemas/figures.js";

const scoreParts = z
  .object({ accuracy: share, consistency: share, cost: share, latency: share, trajectory: share, recovery: share })
  .describe("Each from 0 to 1. null is unknown, and is left out of the score.");

const scoreRange = z
  .object({ lower: z.number(), upper: z.number() })
  .nullable()
  .describe("The score if the runs of unknown success all failed, and if they all passed. null if there are none.");

export const scoreReportSchema = z.object({
  kind: z.literal("agentdiff_score"),
  schema_version: z.string(),
  score: z.number().describe("From 0 to 100, of the parts that are known."),
  range: scoreRange,
  parts: scoreParts,
  weights: z.record(z.string(), z.number()),
  known: z.record(z.string(), z.number()).describe("The share of the runs that have each part. It scales the weight."),
  scenarios: z.array(
    z.object({
      name: z.string(),
      runs: z.int(),
      score: z.number().nullable(),
      range: scoreRange,
      parts: scoreParts,
      ceilings: z.object({ cost_usd: z.number(), latency_ms: z.number() }),
    }),
  ),
});

const winner = z.enum(["a", "b", "tie"]);
const comparison = z.object({
  a: z.number().nullable(),
  b: z.number().nullable(),
  winner: winner.nullable().describe("null if either side is unknown."),
});

export const benchmarkReportSchema = z.object({
  kind: z.literal("agentdiff_benchmark"),
  schema_version: z.string(),
  a: z.string(),
  b: z.string(),
  winner,
  tally: z.object({ a: z.int(), b: z.int(), tie: z.int() }),
  cases: z.array(
    z.object({
      name: z.string(),
      winner,
      withheld: z.string().nullable().describe("Why the side that is ahead on the other measures does not win."),
      runs: z.object({ a: z.int(), b: z.int() }),
      pass_rate: comparison,
      steps: comparison,
      wasted_effort: comparison,
      tokens: comparison,
      latency_ms: comparison,
    }),
  ),
  unmatched: z.object({ a: z.array(z.string()), b: z.array(z.string()) }).describe("Cases that only one side has."),
});

export const paretoReportSchema = z.object({
  kind: z.literal("agentdiff_pareto"),
  schema_version: z.string(),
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

export type ScoreParts = z.infer<typeof scoreParts>;
export type ScoreReport = z.infer<typeof scoreReportSchema>;
export type MetricComparison = z.infer<typeof comparison>;
export type Winner = z.infer<typeof winner>;
export type BenchmarkReport = z.infer<typeof benchmarkReportSchema>;
export type ParetoReport = z.infer<typeof paretoReportSchema>;
