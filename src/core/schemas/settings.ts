import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../limits.js";
import { compilePattern, parseIgnorePath, toolListConflict } from "../patterns.js";
import { FINDING_CODES } from "../rules.js";
import { closedObject, compilable, wordSchema } from "../validate.js";
import { simulatedUserSchema, turnsSchema } from "./conversation.js";
import { modeSchema } from "./envelope.js";
import { caseLevelExpectations, expectationsSchema } from "./expectations.js";
import { judgeSettingsSchema } from "./judge.js";
import { commandLineSchema, serviceSettingsSchema, variablesSchema } from "./service.js";

const share = z.number().min(0).max(1);
const count = z.int().min(0);
const amount = z.number().min(0);

const invariants = z
  .object({
    fail_on_identical_loops: z.boolean().describe("true: any identical-call loop blocks. false: none does."),
    max_tool_repeats: count.describe("Most calls of any one tool in a run."),
    critical_tools: z
      .array(z.string())
      .describe("Names or globs of tools whose arguments, count and order may not change."),
    allow_repeats: z
      .array(z.string())
      .describe("Names or globs of tools that poll, and so are exempt from the loop rules."),
  })
  .partial();

const toolLists = z
  .object({
    writes: z.array(z.string()).describe("Names or globs of tools that change the world."),
    reads: z.array(z.string()).describe("Names or globs of tools that do not."),
  })
  .partial()
  .check(({ value, issues }) => {
    const message = toolListConflict(value);
    if (message) issues.push({ code: "custom", message, input: value });
  });

const hostEntry = z.string().regex(/^!?(?:\*|(?:https?:\/\/)?(?:\*\.)?[\w.:[\]-]+(?:\/\d{0,3})?)$/, {
  error: 'must be a host with no path, such as "example.com" or "localhost:8080"',
});
const timeout = z.number().positive().max(MAX_TIMEOUT_SECONDS).describe("In seconds, for one run.");

/** These settings say how a scenario runs. A YAML suite can set them for all its cases. */
export const runSettings = {
  command: commandLineSchema,
  agent: z.string().min(1).describe("MODULE:FUNCTION, or an agentrial callable as module.function."),
  service: serviceSettingsSchema.describe("These keys go over those of [service]."),
  env: variablesSchema,
  timeout,
  tags: z.array(z.string()),
  setup: commandLineSchema.describe("Runs before every run and replay."),
  teardown: commandLineSchema.describe("Runs after every run and replay."),
  parallel: z.boolean().describe("Whether its runs may overlap."),
  watch: z.array(z.string().min(1)).describe("Globs of files whose change makes check go live."),
  trials: z.int().min(1).describe("How many runs `run` makes."),
  threshold: share.describe("The pass rate that `run` requires."),
};

export const scenarioSchema = z
  .object({
    ...runSettings,
    input: z.unknown().describe("Text, or a value that is passed as JSON."),
    turns: turnsSchema.describe("The user's messages in a conversation, in place of an input."),
    user: simulatedUserSchema.describe("A model plays the user, after the input or any scripted turns."),
    cases: z.string().min(1).describe("A CSV or JSON Lines file. Each row becomes a scenario, named SCENARIO.ROW."),
    expected: expectationsSchema,
    ...caseLevelExpectations,
    expected_agents: z.array(z.string()).min(1).describe("For delegation accuracy: the agents that should take part."),
    handoff_preserves: z
      .array(z.string())
      .min(1)
      .describe("For hand-off fidelity: the keys whose values must survive."),
    incident: z.boolean().describe("Until it has a baseline, every run must meet its expectations."),
    mode: modeSchema,
    sample_runs: z.int().min(1).describe("How many runs the baseline keeps."),
    max_cost_increase_pct: amount,
    hard_invariants: invariants,
    tools: toolLists.describe("These join the lists of [tools], and beat them where both have a name."),
    tolerances: z.object({ step_count_std_dev: amount, divergence_ceiling: share }).partial(),
  })
  .partial();

const packSchema = closedObject({
  package: z.string().min(1).describe("An npm package, or a folder that starts with ./. By default the pack's name."),
  ...runSettings,
}).partial();

const priceSchema = z
  .object({
    input: amount,
    output: amount,
    cached_input: amount.optional().describe("By default the same as input."),
    cache_write: amount.optional().describe("By default the same as input."),
  })
  .describe("In US dollars for a million tokens.");
export type Price = z.infer<typeof priceSchema>;

const redactionRule = closedObject({
  action: wordSchema(["mask", "hash", "drop", "keep"]),
  key_pattern: z.string().min(1).optional().describe("Part of a field's name, in any letter case."),
  path_pattern: z.string().min(1).optional().describe("Part of its dotted path, without list positions."),
  value_pattern: compilable(compilePattern).optional().describe("A regular expression for parts of any text."),
})
  .refine(
    ({ key_pattern, path_pattern, value_pattern }) => Boolean(key_pattern ?? path_pattern) !== Boolean(value_pattern),
    "must have either a value_pattern, or a key_pattern, a path_pattern or both",
  )
  .refine(({ action, value_pattern }) => action !== "keep" || !value_pattern, 'can "keep" only fields, not text');
export type RedactionRule = z.infer<typeof redactionRule>;

/** This is the schema of agentdiff.toml. */
export const settingsSchema = z
  .object({
    compare: z
      .object({
        detect_loops: z.boolean(),
        strict_tool_signatures: z.boolean().describe("Steps align only when their argument values are equal too."),
        ignore: z.array(compilable(parseIgnorePath)).describe("Paths of volatile values."),
        ignore_patterns: z.array(compilable(compilePattern)).describe("Regular expressions for volatile text."),
        error_pattern: compilable(compilePattern).describe("Marks plain-text results as failures. Empty: none."),
        window: count.describe("Steps of context on each side of the first divergence."),
      })
      .partial(),
    gate: z
      .object({
        alpha: z
          .number()
          .min(0.0001)
          .max(0.5)
          .describe("The chance of blocking an unchanged agent, for the whole suite."),
        min_trials: z.int().min(1).describe("The fewest live runs that check makes of a scenario that goes live."),
        max_trials: z
          .int()
          .min(1)
          .describe("The most live runs that check makes of one scenario, beside its controls."),
        detect: z
          .number()
          .min(0.01)
          .max(1)
          .describe("check makes enough runs to see a fault that shows in this share of them."),
        control: z.boolean().describe("Whether check confirms a suspicion against fresh runs of the agent as it was."),
      })
      .partial(),
    adapter: z
      .object({
        name: z.string(),
        plugins: z.array(z.string()).describe("Modules or packages that each export an adapter by default."),
      })
      .partial(),
    capture: z
      .object({
        timeout,
        python: z.string().describe("The interpreter that runs a Python function."),
        upstreams: z
          .record(z.string(), z.string())
          .describe("For each variable that holds an API's URL, the URL to use when it is unset."),
        pass_through: z
          .array(hostEntry)
          .describe("Hosts that are neither recorded nor replayed, so they are always reached."),
      })
      .partial(),
    // A misspelt key here would store a secret, so it is an error and not a warning.
    redaction: closedObject({ prompts: wordSchema(["keep", "hash"]), rules: z.array(redactionRule) }).partial(),
    service: serviceSettingsSchema.describe("The server that runs each scenario with no command or agent."),
    judge: judgeSettingsSchema,
    packs: z.record(z.string(), packSchema).describe("The packs that may load, each under a name of your own."),
    pricing: z.record(z.string(), priceSchema).describe("Prices by model name, which may end in *."),
    cli: z
      .object({
        format: z.string(),
        max_divergence: share,
        max_cost_delta: amount.describe("In percent."),
        max_loops: count,
        max_recovery_ratio: amount,
        max_wasted_effort: share,
        baseline: z.string(),
        stale_baseline_days: amount,
      })
      .partial(),
    assertions: z
      .object({
        max_divergence: share,
        max_cost_increase_pct: amount,
        allow_loops: z.boolean(),
        max_wasted_effort: share,
        max_recovery_step_ratio: amount,
      })
      .partial()
      .describe("Limits that apply where [cli] sets none."),
    invariants,
    tools: toolLists,
    rules: z.object(severities()).partial().describe("The severity of each finding code."),
    suites: z.array(z.string()).describe("Globs of YAML suites. By default test_*.yml, here and in tests/."),
    scenario: z.record(z.string(), scenarioSchema),
    scenarios: z.record(z.string(), scenarioSchema).describe("Another spelling of [scenario]."),
  })
  .partial();

export type Severity = "block" | "warn" | "off";

function severities(): Record<(typeof FINDING_CODES)[number], z.ZodType<Severity, unknown>> {
  const severity = wordSchema(["block", "warn", "off"]);
  return Object.fromEntries(FINDING_CODES.map((code) => [code, severity])) as ReturnType<typeof severities>;
}

export type Settings = z.infer<typeof settingsSchema> & {
  /** The file that the settings came from, which reports name as each rule's source. */
  config_file?: string;
  /** Once the data sets are read, this says where each row's scenario came from, by its name. It is no setting. */
  rows?: ReadonlyMap<string, RowPlace>;
};

export interface RowPlace {
  /** The name of the scenario that has `cases`. */
  dataSet: string;
  file: string;
  line: number;
}

export type ScenarioSettings = z.infer<typeof scenarioSchema>;
