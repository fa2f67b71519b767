// What every agent here shares: the story's prompt, task and tools, and the arguments it was started with.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

const story = JSON.parse(readFileSync(new URL("../../../fixtures/generators/story.json", import.meta.url), "utf8"));

export const instructions = process.env.PROMPT ?? story.instructions;
export const { task } = story;
export const streamed = process.argv.includes("stream");

export const tools = [
  ["lookup_order", "Find an order.", { order_id: "string" }],
  ["lookup_customer", "Find a customer.", { email: "string" }],
  ["issue_refund", "Refund an order.", { order_id: "string", amount: "number", method: "string" }],
].map(([name, description, types]) => ({
  name,
  description,
  parameters: {
    type: "object",
    properties: Object.fromEntries(Object.entries(types).map(([key, type]) => [key, { type }])),
    required: Object.keys(types),
    additionalProperties: false,
  },
}));

/** The story's `{ result }` or `{ error }` for a call. */
export function outcome(name, args) {
  const calls = story.turns.flatMap((turn) => turn.calls ?? []);
  const call = calls.find((call) => call.name === name && isDeepStrictEqual(call.args, args));
  if (!call) throw new Error(`The story has no call ${name}(${JSON.stringify(args)})`);
  return { result: call.result, error: call.error };
}

/** A call's outcome for the protocols that cannot mark a failure. */
export function outcomeText(name, args) {
  const { result, error } = outcome(name, args);
  return error ? `Error: ${error}` : JSON.stringify(result);
}
