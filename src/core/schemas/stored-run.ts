import * as z from "zod";

export const RUN_KIND = "agentdiff_run";

export const runSummarySchema = z.object({
  id: z.string(),
  name: z.string(),
  command: z.string().nullable().describe("Shortened, for people to read."),
  recorded_at: z.string().nullable(),
  success: z.boolean().nullable(),
  failure: z.string().nullable().describe("How the agent ended, if it failed."),
  model_calls: z.int(),
  tool_calls: z.int(),
  tokens: z.number().nullable(),
  cost_usd: z.number().nullable(),
  latency_ms: z.number().nullable(),
  batch: z.string().optional().describe("The same for all the runs that one command made. Older runs have none."),
  outage: z.literal(true).optional().describe("The provider failed, so the run says nothing of the agent."),
  swapped_model: z.string().optional().describe("The model that pareto put in place of the agent's own."),
});
export type RunSummary = z.infer<typeof runSummarySchema>;

export const PUBLICATION_KIND = "agentdiff_publication";
export const CHECK_KIND = "agentdiff_check";
export const RESULTS_KIND = "agentdiff_results";
