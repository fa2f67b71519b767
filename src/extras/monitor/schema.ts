import * as z from "zod";
import { payloadSchema } from "../../core/payload.js";

export const MONITOR_VERSION = "1.0.0";
export const MONITOR_STATE_KIND = "agentdiff_monitor_state";

const count = z.int().min(0);
const signalSchema = z.enum([
  "pass_rate",
  "run_errors",
  "cost",
  "tokens",
  "latency",
  "tool_errors",
  "tool_calls",
  "tool_use",
]);
export type SignalName = z.infer<typeof signalSchema>;

export const driftEventSchema = z.object({
  kind: z.enum(["agentdiff_drift", "agentdiff_recovery"]),
  schema_version: z.string(),
  id: z.string().describe("The same if the event is sent again."),
  time: z.string(),
  baseline: z.string(),
  run: count.describe("How many runs had been counted."),
  trace_id: z.string().describe("Of the last of them."),
  signal: signalSchema,
  tool: z.string().optional(),
  direction: z.enum(["up", "down"]).describe("Of the drift."),
  detector: z.enum(["cusum", "page_hinkley", "kolmogorov_smirnov"]),
  old_value: z.number().describe("The mean of the reference runs."),
  new_value: z.number().describe("The mean of the latest runs."),
  message: z.string(),
});
export type DriftEvent = z.infer<typeof driftEventSchema>;

const meanSchema = z.object({ value: z.number(), runs: count });
const levelSchema = z.object({
  signal: signalSchema,
  baseline: meanSchema.nullable(),
  learned: meanSchema.nullable().describe("Of the first production runs, which top the baseline up as the reference."),
  recent: meanSchema.describe("Of the latest runs, 100 at most."),
});
export type Level = z.infer<typeof levelSchema>;

export const monitorSummarySchema = z.object({
  kind: z.literal("agentdiff_monitor"),
  schema_version: z.string(),
  status: z.enum(["pass", "fail", "error"]),
  passed: z.boolean(),
  summary: z.string(),
  runs: count.describe("Counted since the state was made or reset."),
  new_runs: count,
  last_run_at: z.string().nullable().describe("When a run was last counted."),
  unreadable: count.describe("Lines, files, exports and traces that were skipped this time."),
  ignored_traces: count.describe("Those with no call and no failed agent, such as health checks."),
  open_traces: count.describe("Traces whose root span has not come yet."),
  undelivered: count.describe("Events that the webhook has not taken yet."),
  watched: z.array(signalSchema).describe("The signals that the new runs had."),
  missing: z.array(signalSchema).describe("Those that the baseline or earlier runs had, and the latest runs lack."),
  learned: z.array(signalSchema).describe("Watched with too few baseline values to see a drift from the start."),
  levels: z.array(levelSchema).describe("The means of each signal but tool_calls and tool_use."),
  undecided: z.array(signalSchema).describe("Those that look worse than the baseline, but not beyond chance."),
  drifting: z.array(driftEventSchema).describe("Every alarm that is still open."),
});
export type MonitorSummary = z.infer<typeof monitorSummarySchema>;

const excursion = z.object({ sum: z.number(), length: count });

const seriesSchema = z.object({
  seen: count,
  learned: z.array(z.number()),
  recent: z.array(z.number()),
  cusum: excursion,
  page_hinkley: excursion.extend({ count, mean: z.number(), variance: z.number() }),
  /** While an alarm is open, this counts the values since it was raised. */
  drifting_for: count.optional(),
});
export type SeriesState = z.infer<typeof seriesSchema>;

const driftSchema = z.object({
  runs: count,
  series: z.array(z.tuple([z.string(), seriesSchema])),
  tools: z.array(z.string()),
  open: z.array(driftEventSchema),
});
export type DriftState = z.infer<typeof driftSchema>;

const cursorSchema = z.object({
  path: z.string(),
  inode: z.string(),
  /** This holds the file's size and modification time when it was last read to its end. */
  stamp: z.string(),
  changed_at: z.number(),
  offset: count,
  /** The mark describes the last bytes that were read, by which the file is recognised under any name. */
  mark: z.object({ from: count, to: count, digest: z.string() }).optional(),
  lines: count,
  /** This counts the usable lines of a log, or the items of a file that is read whole. */
  taken: count,
  /** Only a file that is read whole has this digest of the items that were counted. */
  items_digest: z.string().optional(),
});
export type Cursor = z.infer<typeof cursorSchema>;

const filesSchema = z.object({
  started_at: z.number(),
  cursors: z.array(cursorSchema),
  /**
   * Each folder may have a horizon. A file in it that last changed before that time has been read, though its cursor is
   * gone.
   */
  horizons: z.record(z.string(), z.number()),
});
export type FilesState = z.infer<typeof filesSchema>;

const spanSchema = z.object({
  id: z.string().optional(),
  parentId: z.string().optional(),
  traceId: z.string(),
  name: z.string(),
  start: z.number().optional(),
  duration: z.number().optional(),
  attributes: payloadSchema,
  events: z.array(z.object({ name: z.string(), attributes: payloadSchema })),
  error: z.string().optional(),
});

const tracesSchema = z.object({
  open: z.array(z.object({ id: z.string(), heard_at: z.number(), spans: z.array(spanSchema) })),
  closed: z.array(z.string()),
});
export type TracesState = z.infer<typeof tracesSchema>;

export const monitorStateSchema = z.object({
  kind: z.literal(MONITOR_STATE_KIND),
  schema_version: z.string(),
  baseline_digest: z.string(),
  last_run_at: z.string().nullable(),
  drift: driftSchema.optional(),
  /** For each signal that production runs have had, this counts how many runs in a row have lacked it. */
  gaps: z.partialRecord(signalSchema, count),
  /**
   * This is true if too much of the newest input was unreadable. It is saved because a bad line is read only once, so a
   * later command with no new input would not know.
   */
  was_unreadable: z.boolean(),
  files: filesSchema,
  traces: tracesSchema,
  outbox: z.array(driftEventSchema),
});
export type MonitorState = z.infer<typeof monitorStateSchema>;
