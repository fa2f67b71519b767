// Defines the figures that describe runs and decide nothing: estimates, routes, the cost split and multi-agent metrics.
import * as z from "zod";

// Code outside the schema files imports only types from here, so that these schemas are not built at start-up.

export const estimateSchema = z.object({ value: z.number(), lower: z.number(), upper: z.number() }).nullable();
const tally = { runs: z.int(), passed: z.int(), failed: z.int().describe("Success may be unknown for the rest.") };

const routeNode = z.object({
  parent: z.int().nullable().describe("A position in nodes."),
  depth: z.int().describe("How many steps come before these."),
  steps: z.array(z.string()).describe("A stretch that all its runs take. Empty for runs that end where others go on."),
  ...tally,
});

export const flameGraphSchema = z.object({
  ...tally,
  nodes: z.array(routeNode).describe("Each before its children, and the commoner of two siblings first."),
  parting: z
    .object({
      node: z.int(),
      nodes: z.array(z.int()).optional().describe("Every place where runs take it. node is the commonest of them."),
      p_value: z.number(),
      is_clear: z.boolean(),
      explanation: z.string(),
    })
    .nullable()
    .describe("The turn or step that best tells failing runs from passing ones. null if none does."),
});

export const flameReportSchema = z.object({
  kind: z.literal("agentdiff_flame_graph"),
  schema_version: z.string(),
  scenarios: z.array(flameGraphSchema.extend({ name: z.string() })),
});

export const costSplitSchema = z
  .object({
    unit: z.enum(["usd", "tokens"]),
    calls: z.number(),
    prompts: z.number(),
    outputs: z.number(),
    caching: z.number(),
    model: z.number(),
    other: z.number().describe("What the recorded model calls do not account for."),
  })
  .describe("The change of the mean run. The parts add up to it.");

/** A share goes from 0 to 1, and is null if it is unknown. */
export const shareSchema = z.number().nullable();

export const multiAgentSchema = z
  .object({
    agents: z.array(z.string()),
    delegation_accuracy: shareSchema,
    handoff_fidelity: shareSchema,
    redundancy_rate: shareSchema,
    cascade_failure_depth: z.number(),
    communication_efficiency: shareSchema,
  })
  .describe("Means over the runs, where some run has several agents. null is unknown.");

export type RouteNode = z.infer<typeof routeNode>;
export type FlameGraph = z.infer<typeof flameGraphSchema>;
export type FlameReport = z.infer<typeof flameReportSchema>;
export type CostSplit = z.infer<typeof costSplitSchema>;
export type MultiAgentFigures = z.infer<typeof multiAgentSchema>;

export const shownTurnSchema = z.object({
  user: z.string(),
  calls: z.array(z.string()).describe("The tools that were called in this turn, in order."),
  reply: z.string().nullable(),
});
export type ShownTurn = z.infer<typeof shownTurnSchema>;
