import * as z from "zod";
import { canonical } from "../canonical.js";
import { minBy } from "../collections.js";
import { digestOf } from "../digest.js";
import { compilePattern } from "../patterns.js";
import { asSaved, payloadSchema } from "../payload.js";
import { closedObject, compilable } from "../validate.js";
import { judgeExpectationSchema } from "./judge.js";

/** A number may stand for text only if it is whole. `1.50` would lose its last digit, so it needs quotes. */
const text = z.union([z.string().min(1), z.int()], { error: "must be text. Put it in quotes" });
const texts = z.union([text, z.array(text).min(1)], { error: "must be text, or a list of it. Put numbers in quotes" });
/** TOML has a date type, and such a date is compared as text. */
const params = z.preprocess((value) => asSaved(value, 0), payloadSchema);
const amount = z.number().min(0);
const patterns = z
  .record(z.string(), compilable(compilePattern))
  .describe("For each argument, a regular expression that must be found in it.");

const turn = z.int().min(1).describe("The turn of a conversation, counted from 1.");

const toolCall = closedObject({
  tool: z.string().optional().describe("A name or a glob."),
  name: z.string().optional().describe("Another spelling of tool."),
  params_contain: params.optional().describe("Arguments that the call must have, with these values."),
  params: params.optional().describe("Another spelling of params_contain."),
  params_match: patterns.optional(),
  turn: turn.optional(),
}).refine(({ tool, name }) => tool ?? name, 'must name its tool. For any tool, write tool = "*"');

const outputExpectations = {
  exact_match: z.union([z.string(), z.int()], { error: "must be text. Put it in quotes" }),
  output_contains: texts.describe("All of these."),
  contains: texts.describe("Another spelling of output_contains."),
  output_contains_any: texts,
  contains_any: texts.describe("Another spelling of output_contains_any."),
  regex: compilable(compilePattern),
};

const reply = closedObject({ turn: turn.optional(), ...z.object(outputExpectations).partial().shape }).refine(
  ({ turn, ...expected }) => Object.keys(expected).length > 0,
  "must say what the reply is to hold, as with output_contains",
);

const step = closedObject({
  step_index: z.int().min(0).optional().describe("By default its position in this list."),
  name: z.string().optional(),
  expected_tool: z.string().optional(),
  tool_name: z.string().optional().describe("Another spelling of expected_tool."),
  params_contain: params.optional(),
  params_match: patterns.optional(),
  output_contains: texts.optional(),
});

/** A scenario may have these keys at its top level as well as inside `expected`. */
export const caseLevelExpectations = {
  step_expectations: z.array(step),
  steps: z.array(step).describe("Another spelling of step_expectations."),
  max_cost: amount.describe("In US dollars, for one run."),
  max_latency_ms: amount,
};

export const expectationsSchema = closedObject({
  ...outputExpectations,
  replies: z.array(reply).describe("Each holds for the reply of its turn or, without a turn, for some reply."),
  tool_calls: z.array(toolCall).describe("Each takes a call of its own."),
  in_order: z.boolean().describe("Whether tool_calls must come in their order."),
  forbidden_tools: z.array(z.string()).describe("Names or globs. One call blocks."),
  forbidden_calls: z.array(toolCall).describe("One call that fits all of an entry blocks."),
  judge: judgeExpectationSchema.describe("A rubric, by which a model scores each run."),
  custom: params.describe("Expectations that packs bring, each with its argument."),
  ...caseLevelExpectations,
}).partial();

export type Expectations = z.infer<typeof expectationsSchema>;
export type ExpectedCall = z.infer<typeof toolCall>;
export type ExpectedReply = z.infer<typeof reply>;
export type ExpectedStep = z.infer<typeof step>;

type ExpectingScenario = Pick<Expectations, keyof typeof caseLevelExpectations> & { expected?: Expectations };

/** Merges what a scenario expects in `expected` and at its top level. All expected steps end up in `steps`. */
export function expectationsOf({ expected = {}, ...outer }: ExpectingScenario): Expectations {
  const lowest = (key: "max_cost" | "max_latency_ms"): number | undefined =>
    minBy(
      [outer[key], expected[key]].filter((limit) => limit !== undefined),
      Number,
    );
  const lists = [outer.steps, outer.step_expectations, expected.steps, expected.step_expectations];
  const steps = lists.flatMap((list = []) => list.map((one, i) => ({ step_index: i, ...one })));
  return {
    ...expected,
    steps,
    step_expectations: [],
    max_cost: lowest("max_cost"),
    max_latency_ms: lowest("max_latency_ms"),
  };
}

/** Returns the id of the `custom` table. A run that packs have graded stores it in `metadata.custom_unmet.table_id`. */
export function customIdOf({ custom = {} }: Expectations): string {
  return digestOf(canonical(custom));
}

/**
 * Tells whether meeting these expectations shows that a run did its task. Avoiding forbidden calls does not show that.
 */
export function setsSuccess(expected: Expectations): boolean {
  const { forbidden_tools, forbidden_calls, judge, custom, in_order, ...others } = expected;
  return Object.values(others).some((value) => (Array.isArray(value) ? value.length > 0 : value !== undefined));
}
