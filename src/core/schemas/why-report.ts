import * as z from "zod";
import { causeSchema } from "./replay-report.js";

const tally = z.object({
  shown: z.int().describe("The trials that showed the fault."),
  known: z.int().describe("All trials."),
});

/** `why --format json` prints this report, and `check --why` has it in `why`. */
export const whyReportSchema = z.object({
  kind: z.literal("agentdiff_why"),
  schema_version: z.string(),
  status: z
    .enum(["found", "no_part", "not_reproduced", "undecided", "error"])
    .describe("no_part: no part of the requests explains the fault."),
  summary: z.string().describe("The result in a few sentences."),
  scenario: z.string(),
  finding: z.object({ code: z.string(), message: z.string() }).describe("The fault that was looked for."),
  culprits: z.array(causeSchema).describe("The smallest set of parts that brings the fault. Empty unless it is found."),
  together: z.boolean().describe("Whether several culprits do their harm together. Otherwise each does by itself."),
  parts: z
    .array(causeSchema)
    .describe("All parts of the change. Text that was added or removed has an empty other side."),
  untested: z.array(causeSchema).describe("The changes that cannot be put back in a request, such as those in code."),
  method: z.enum(["request", "runs"]).nullable().describe("What a trial was: one model call, or a whole run."),
  with: z.array(tally).describe("With the culprits alone: one entry or, if each does harm by itself, one for each."),
  without: tally.nullable().describe("With no part of the change."),
  others: tally.nullable().describe("With every part but the culprits."),
  spent: z.object({
    model_calls: z.int().describe("Those that were sent by themselves."),
    live_runs: z.int(),
    cost_usd: z.number().describe("As far as it is known."),
  }),
});

export type WhyReport = z.infer<typeof whyReportSchema>;
