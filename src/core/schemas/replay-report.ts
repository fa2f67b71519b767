import * as z from "zod";
import type { Json } from "../json.js";
import { shownTurnSchema } from "./figures.js";
import { runSummarySchema } from "./stored-run.js";
import { stepSchema, type TraceStep } from "./trace.js";

// Only other schemas import values from here. The rest of the program imports types, so these cost nothing at start-up.

const json = z.custom<Json>();

export const causeSchema = z.object({
  kind: z
    .string()
    .describe(
      "prompt, tool_schema, model, parameter, tool_result, argument, endpoint, model_snapshot, watched_file, watched_variable or simulated_user. An open set.",
    ),
  subject: z.string().describe("What changed, in words."),
  path: z.string().describe("Where it stands in the request."),
  old_value: json.optional(),
  new_value: json.optional(),
});

const requestName = z.object({
  index: z.int().describe("Counted from 0, in start order."),
  description: z.string(),
});

const missSchema = z.object({
  request: requestName,
  nearest: requestName.nullable().describe("The most similar recorded request."),
  explanation: z.string(),
  causes: z.array(causeSchema),
});

/** `replay --rerun --format json` prints this report. */
export const replayReportSchema = z.object({
  kind: z.literal("agentdiff_replay"),
  schema_version: z.string(),
  status: z
    .enum(["pass", "live", "fail"])
    .describe("live: it went live after a miss, and the new run is not evaluated."),
  passed: z.boolean(),
  summary: z.string(),
  run_id: z.string().describe("Of the recording."),
  recorded_requests: z.int(),
  replayed_requests: z.int(),
  live_requests: z.int(),
  miss: missSchema.nullable().describe("The first request that is not in the recording."),
  never_made: z.array(requestName).describe("Recorded requests that were not made. Empty after a miss."),
  changed_order: z
    .string()
    .nullable()
    .describe("Wrapped tools or writes to an API that changed places, or requests that changed turns, in words."),
  changed_output: z.object({ old_value: z.string(), new_value: z.string() }).nullable(),
  new_run_id: z.string().nullable().describe("The stored run, if the replay went live."),
});

/** `show RUN` and a plain `replay` print this report with `--format json`. */
export const runReportSchema = runSummarySchema.extend({
  kind: z.literal("agentdiff_run_report"),
  schema_version: z.string(),
  final_output: json,
  dialogue: z.array(shownTurnSchema).optional(),
  steps: z.array(stepSchema as unknown as z.ZodType<TraceStep>),
});

/** `list --format json` prints this report. */
export const runListSchema = z.object({
  kind: z.literal("agentdiff_run_list"),
  schema_version: z.string(),
  total: z.int().describe("Whatever the limit."),
  runs: z.array(runSummarySchema).describe("The newest first."),
});

export type Cause = z.infer<typeof causeSchema>;
export type Miss = z.infer<typeof missSchema>;
export type RequestName = z.infer<typeof requestName>;
export type ReplayReport = z.infer<typeof replayReportSchema>;
export type RunReport = z.infer<typeof runReportSchema>;
export type RunList = z.infer<typeof runListSchema>;
