import * as z from "zod";

export const pruneReportSchema = z.object({
  kind: z.literal("agentdiff_prune"),
  schema_version: z.string(),
  dry_run: z.boolean(),
  store: z.string(),
  older_than_days: z.number(),
  keep: z.int(),
  freed_bytes: z.int(),
  runs_left: z.int(),
  files: z
    .array(
      z.object({
        type: z
          .enum(["run", "judge_answer", "shard", "leftover"])
          .describe("A leftover is of a command that was cut short."),
        path: z.string(),
        bytes: z.int(),
      }),
    )
    .describe("What was deleted, or in a dry run would be."),
});
export type PruneReport = z.infer<typeof pruneReportSchema>;
