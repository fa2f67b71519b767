import * as z from "zod";
import { suiteReportSchema } from "../../core/schemas/report.js";

const version = z.object({
  hash: z.string().describe("The SHA-256 of its text."),
  number: z.int().nullable().describe("N in vN, once it is tracked."),
  tags: z.array(z.string()),
  tracked_at: z.string().nullable(),
  text: z.string(),
  part_of: z.string().nullable().describe("If no run has just this text: the longer prompt whose runs stand for it."),
  runs: z.int().describe("How many of the runs that were read have it."),
  pass_rate: z.number().nullable(),
  scenarios: z.array(z.string()),
});

/** `prompt list` prints this. So does `prompt track`, for the versions that it was given. */
export const promptListSchema = z.object({
  kind: z.literal("agentdiff_prompts"),
  schema_version: z.string(),
  versions: z.array(version),
});

export const promptDiffSchema = z.object({
  kind: z.literal("agentdiff_prompt_diff"),
  schema_version: z.string(),
  status: suiteReportSchema.shape.status,
  passed: z.boolean(),
  summary: z.string(),
  old_version: version,
  new_version: version,
  lines: z.array(z.object({ mark: z.enum([" ", "-", "+"]), text: z.string() })),
  notes: z.array(z.string()),
  report: suiteReportSchema.nullable().describe("Null if no scenario has runs of both."),
});

export type PromptVersion = z.infer<typeof version>;
export type PromptList = z.infer<typeof promptListSchema>;
export type PromptDiff = z.infer<typeof promptDiffSchema>;
