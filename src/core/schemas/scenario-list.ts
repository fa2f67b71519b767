import * as z from "zod";

// Other modules import only types from here, so these schemas cost nothing at start-up.

const listedScenario = z.object({
  name: z.string(),
  tags: z.array(z.string()),
  suite: z.string().nullable().describe("The name of its YAML suite."),
  file: z
    .string()
    .describe("Where it is defined: the config, a YAML suite, a data set, or the cassette of a recorded command."),
  line: z.int().nullable().describe("Counted from 1. null for a cassette."),
  baseline: z.string().describe("The path of its baseline."),
  has_baseline: z.boolean(),
});

/** `scenarios` prints this. It leaves out commands, inputs and variables, since those may hold secrets. */
export const scenarioListSchema = z.object({
  kind: z.literal("agentdiff_scenario_list"),
  schema_version: z.string(),
  scenarios: z
    .array(listedScenario)
    .describe("Those that check would run. A path may be relative to the current folder."),
});

export type ListedScenario = z.infer<typeof listedScenario>;
export type ScenarioList = z.infer<typeof scenarioListSchema>;
