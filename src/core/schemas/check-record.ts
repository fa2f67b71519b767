import * as z from "zod";
import type { Json } from "../json.js";
import type { Cassette } from "./cassette.js";
import { causeSchema } from "./replay-report.js";
import { settingsSchema } from "./settings.js";
import { CHECK_KIND } from "./stored-run.js";
import type { AgentTrace } from "./trace.js";

const planSchema = z.object({
  shard: z.int().min(1).describe("The shard that ran it."),
  shards: z.int().min(1),
  screening: z.int().min(1).describe("The runs that it gets though nothing is suspected."),
  looks: z.array(z.int().min(1)).describe("The numbers of runs at which it may be tested against its baseline."),
  share: z.number().min(0).max(1).describe("The part of alpha that those tests have."),
});

const controlKindSchema = z.enum(["checkout", "checkout_new_dependencies", "reverted_requests", "none", "untried"]);

const pairSchema = z.object({
  stake: z.number().min(0).lt(1),
  outcome: z
    .int()
    .min(-1)
    .max(1)
    .describe("1 if only the candidate showed the suspected feature, -1 if only the control."),
});

const samplingSchema = planSchema.extend({
  control: controlKindSchema,
  control_note: z.string().optional().describe("What the control is, or why there is none."),
  pairs: z.array(pairSchema),
  out_of_budget: z.boolean().optional(),
});

/** A plan fixes, before a scenario's first live run, how its runs are to be made and tested. */
export type Plan = z.infer<typeof planSchema>;
/** A scenario's plan, with the control and the pairs of runs that it came to have. */
export type Sampling = z.infer<typeof samplingSchema>;
export type ControlKind = z.infer<typeof controlKindSchema>;

export const codeSchema = z.object({
  commit: z.string().nullable(),
  files: z
    .record(z.string(), z.string().nullable())
    .describe("A digest of each file that differs from the commit, or null if it is gone. Outside git, of every file."),
  written: z.array(z.string()).optional().describe("The files that the agent changed as it ran, such as its logs."),
  edited: z.array(z.string()).optional().describe("The code and prompts that someone changed while it ran."),
});
/** The state of a project's files, by which a later command tells whether the agent has changed. */
export type CodeState = z.infer<typeof codeSchema>;

const strayBaselineSchema = z.object({
  name: z.string(),
  file: z.string(),
  likely_name: z.string().optional().describe("A scenario with no baseline, which this one may have become."),
});
export type StrayBaseline = z.infer<typeof strayBaselineSchema>;

const scenarioRecordSchema = z.object({
  name: z.string(),
  baseline: z.string().describe("A digest of the baseline that it was checked against."),
  launch: z.string().optional().describe("A digest of the command, input and variables that the agent was given."),
  outcome: z.enum(["replayed", "live", "missed", "error", "incident"]),
  explanation: z.string().nullable().describe("Why the replay did not settle it."),
  problem: z.array(z.string()).optional().describe("Why it could not run, with any details."),
  causes: z.array(causeSchema),
  notes: z.array(z.string()),
  sampling: samplingSchema.optional(),
  min_trials: z.int().min(1).optional().describe("The runs that it got before anything was decided."),
  replay_failure: z.string().optional().describe("How its replay failed, if the recorded run had not."),
  unseen_servers: z
    .array(z.string())
    .optional()
    .describe("The edited MCP servers whose own requests are not recorded."),
  unjudged_apis: z
    .array(z.string())
    .optional()
    .describe("Recorded APIs whose writes have changed, and whose requests the baseline does not hold."),
  rejected: z.boolean().optional().describe("true once approve --interactive has rejected its runs."),
  controls: z.array(z.custom<Json>()).optional().describe("The runs of the agent as it was."),
  runs: z.array(z.custom<Json>()).describe("The live runs. Of a replay: its trace with the old output, then the new."),
  cassette: z.custom<Json>().optional(),
});

/** The record of one `check`, from which `merge` gives a verdict and `approve` updates baselines. */
export const checkRecordSchema = z.object({
  kind: z.literal(CHECK_KIND),
  schema_version: z.string(),
  checked_at: z.string(),
  commit: z.string().nullable(),
  code: codeSchema.optional(),
  head: z.string().optional().describe("With --pr, the commit that was checked out."),
  pr_key: z.string().optional(),
  shard: z.object({ index: z.int().min(1), count: z.int().min(1) }),
  suite: z.array(z.string()).describe("The scenarios of all shards."),
  plan: z.string().describe("A digest of their baselines and settings."),
  suite_files: z.array(z.string()).describe("The YAML suites that they come from."),
  pack: z.string().optional().describe("The pack that the scenarios come from, with --pack."),
  stray_baselines: z.array(strayBaselineSchema).optional().describe("The baselines that have no scenario."),
  flags: settingsSchema,
  fail_on_inconclusive: z.boolean(),
  notes: z.array(z.string()),
  spent: z.object({
    replays: z.int(),
    live_runs: z.int(),
    control_runs: z.int().optional(),
    cost_usd: z.number(),
    unpriced_runs: z.int(),
    judge_calls: z.int().optional(),
    unpriced_judge_calls: z.int().optional(),
    user_calls: z.int().optional(),
    unpriced_user_calls: z.int().optional(),
  }),
  scenarios: z.array(scenarioRecordSchema),
});

/** In memory, a record's runs and cassette are parsed. */
export interface ScenarioRecord extends Omit<z.infer<typeof scenarioRecordSchema>, "runs" | "controls" | "cassette"> {
  runs: AgentTrace[];
  controls?: AgentTrace[];
  cassette?: Cassette;
}

export interface CheckRecord extends Omit<z.infer<typeof checkRecordSchema>, "kind" | "schema_version" | "scenarios"> {
  scenarios: ScenarioRecord[];
}
