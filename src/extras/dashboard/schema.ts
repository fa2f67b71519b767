// Defines the data that the dashboard shows.
import * as z from "zod";
import { estimateSchema } from "../../core/schemas/figures.js";

// The rest of the dashboard imports only types from here, so that these schemas are not built at start-up.

const spread = z
  .object({ value: z.number(), lower: z.number(), upper: z.number(), runs: z.int() })
  .nullable()
  .describe("The mean, and the 10th and 90th percentiles, of the runs that have the figure. null if none has.");

const figures = z.object({
  runs: z.int(),
  passed: z.int(),
  failed: z.int().describe("Success may be unknown for the rest."),
  pass_rate: estimateSchema.describe("With its 95% Wilson interval. null if no run records success."),
  cost_usd: spread,
  tokens: spread,
  latency_ms: spread,
});

const period = figures.extend({
  key: z.string().describe("What stands for it in an address."),
  label: z.string().describe("The time of a command, or a stretch of time, in UTC; or a file."),
  recorded_at: z.string().nullable().describe("Of its newest run."),
});

const listedRun = z.object({
  key: z.string(),
  id: z.string(),
  scenario: z.string(),
  file: z.string().nullable().describe("null for a stored run."),
  recorded_at: z.string().nullable(),
  success: z.boolean().nullable(),
  tool_calls: z.int(),
  tokens: z.number().nullable(),
  cost_usd: z.number().nullable(),
  latency_ms: z.number().nullable(),
});

const history = figures.extend({ name: z.string(), periods: z.array(period).describe("The oldest first.") });

/** `dashboard --format json` prints this. */
export const dashboardSchema = z.object({
  kind: z.literal("agentdiff_dashboard"),
  schema_version: z.string(),
  sources: z.array(z.string()),
  runs: z.int(),
  scenarios: z.array(history),
  newest_runs: z.array(listedRun),
});

export type Dashboard = z.infer<typeof dashboardSchema>;
export type History = z.infer<typeof history>;
export type Period = z.infer<typeof period>;
export type PeriodFigures = z.infer<typeof figures>;
export type ListedRun = z.infer<typeof listedRun>;
