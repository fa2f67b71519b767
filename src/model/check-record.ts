import * as z from "zod";
import type { Json } from "./json.js";
import { causeSchema } from "./replay-report.js";
import { settingsSchema } from "./settings.js";
import { CHECK_KIND } from "./stored-run.js";

const samplingSchema = z.enum(["complete", "stopped early", "unplanned", "out of budget"]);
export type Sampling = z.infer<typeof samplingSchema>;

const examination = z.object({
  name: z.string(),
  baseline: z.string().describe("A digest of the baseline that it was checked against."),
  outcome: z.enum(["replayed", "live", "missed", "error"]),
  explanation: z.string().nullable().describe("Why the replay did not settle it."),
  problem: z.array(z.string()).optional().describe("Why it could not run, with any details."),
  causes: z.array(causeSchema),
  notes: z.array(z.string()),
  sampling: samplingSchema.optional(),
  min_trials: z.int().min(1).optional(),
  runs: z.array(z.custom<Json>()).describe("The live runs. Of a replay: its trace with the old output, then the new."),
  cassette: z.custom<Json>().optional(),
});

/** What one `check` saw, from which `merge` judges and `approve` updates. */
export const checkRecordSchema = z.object({
  kind: z.literal(CHECK_KIND),
  schema_version: z.string(),
  checked_at: z.string(),
  commit: z.string().nullable(),
  head: z.string().optional().describe("With --pr, the commit that was checked out."),
  pr_key: z.string().optional(),
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }),
  suite: z.array(z.string()).describe("The scenarios of all shards."),
  plan: z.string().describe("A digest of their baselines and settings."),
  suite_files: z.array(z.string()).describe("The YAML suites that they come from."),
  pack: z.string().optional().describe("Or the pack."),
  flags: settingsSchema,
  fail_on_inconclusive: z.boolean(),
  notes: z.array(z.string()),
  spent: z.object({
    replays: z.int(),
    live_runs: z.int(),
    cost_usd: z.number(),
    unpriced_runs: z.int(),
    judge_calls: z.int().optional(),
    unpriced_judge_calls: z.int().optional(),
  }),
  scenarios: z.array(examination),
});

export type StoredCheck = z.infer<typeof checkRecordSchema>;
export type StoredExamination = z.infer<typeof examination>;
