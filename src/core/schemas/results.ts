import * as z from "zod";
import { flameGraphSchema } from "./figures.js";
import { judgeSummarySchema } from "./judge.js";
import { attributionSchema, failureCountSchema, runStatisticsSchema, spentSchema } from "./report.js";
import { type AgentTrace, traceSchema } from "./trace.js";

// Other modules import only types from here, so these schemas cost nothing at start-up.

const status = z
  .enum(["pass", "inconclusive", "fail", "error"])
  .describe("Inconclusive only with an unreliable judge.");

const scenarioResult = z.object({
  name: z.string(),
  status,
  error: z.string().optional().describe("Why it could not run."),
  tags: z.array(z.string()),
  threshold: z.number(),
  statistics: runStatisticsSchema,
  cost_per_correct_usd: z.number().nullable().describe("The cost of all runs over the number that did the task."),
  failures: z.array(failureCountSchema),
  attribution: attributionSchema.nullable(),
  judge: judgeSummarySchema.optional(),
  routes: flameGraphSchema.optional().describe("With --flamegraph."),
  runs: z.array(traceSchema as unknown as z.ZodType<AgentTrace>),
});

/** `run` writes this with --out, and prints it with --format json. */
export const resultsSchema = z.object({
  kind: z.literal("agentdiff_results"),
  schema_version: z.string(),
  status,
  passed: z.boolean(),
  summary: z.string(),
  recorded_at: z.string(),
  spent: spentSchema,
  scenarios: z.array(scenarioResult),
});

export type Results = z.infer<typeof resultsSchema>;
export type ScenarioResult = z.infer<typeof scenarioResult>;
