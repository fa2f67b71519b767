// What a local MCP server does by itself, beside answering calls.
import { expect, test } from "vitest";
import { Journal } from "../../src/capture/exchanges/journal.js";
import { assemble } from "../../src/capture/steps/assemble.js";
import { completion } from "../support/capture.js";

/** The model asks for a refund of 20, and the server works on it from 20 to 30 ms. */
function argumentsOfRefund(wrappedInput, wrappedAt) {
  const [journal, input] = [new Journal(), { order: "O-1", amount: 20 }];
  const body = { model: "gpt-4o-mini", messages: [{ role: "user", content: "Refund it." }] };
  const request = { kind: "http", upstream: "openai", method: "POST", path: "/chat/completions", body };
  const reply = JSON.stringify(completion([["refund", input]]));
  journal.beginHttp(request, 10).response = { status: 200, headers: {}, body: reply };
  Object.assign(journal.beginMcp({ kind: "mcp", server: "shop", method: "tools/call", name: "refund", input }, 20), {
    outcome: '{"result":{"content":[]}}',
    serverWork: [{ covers: "all", start: 20, end: 30 }],
  });
  journal.beginCall({ kind: "wrapped", wrapper: "tool", name: "refund", input: wrappedInput }, wrappedAt).outcome =
    "{}";
  const sources = { exchanges: journal.exchanges, spans: [], own: [], isReturned: false, apis: [], isReplay: false };
  const { steps } = assemble(sources, () => {}).trace;
  return steps.filter(({ step_type }) => step_type === "tool_call").map(({ input_payload }) => input_payload);
}

test("a tool that is wrapped inside its server shows the arguments that differ from the call's", () => {
  const call = { order: "O-1", amount: 20 };
  expect(argumentsOfRefund(call, 25)).toEqual([call]);
  expect(argumentsOfRefund({ args: ["O-1", 20] }, 25)).toEqual([call]);
  expect(argumentsOfRefund({ ...call, amount: 2000 }, 25)).toEqual([{ ...call, ran_with: { amount: 2000 } }]);
  // A wrapper around the call is the agent's, so the server's arguments are the later ones.
  expect(argumentsOfRefund({ ...call, amount: 0.2 }, 19.9)).toEqual([call]);
});
