import * as z from "zod";
import { attributionSchema, runStatisticsSchema } from "./report.js";

// Other modules import only types from here, so these schemas cost nothing at start-up.

/** `show --format json` prints this. */
export const profileSchema = z.object({
  kind: z.literal("agentdiff_baseline_profile"),
  schema_version: z.string(),
  scenario: z.string(),
  recorded_at: z.string().nullable(),
  statistics: runStatisticsSchema,
  tools: z.array(z.string()).describe("Which tools are writes and which are reads, and why."),
  habits: z.array(z.string()),
  varies: z.array(z.string()),
  bands: z.array(z.string()),
  self_check: z
    .object({ runs: z.int(), blocked: z.int(), inconclusive: z.int(), codes: z.array(z.string()) })
    .nullable()
    .describe("How the baseline's own runs fare, each against the others."),
  attribution: attributionSchema.nullable(),
  notes: z.array(z.string()),
});

export type Profile = z.infer<typeof profileSchema>;
