import { resolve } from "node:path";
import { expect, test } from "vitest";
import { redactExchanges } from "../../../src/capture/exchanges/redact.js";
import { withoutRepeatedPolls } from "../../../src/capture/protocols/background.js";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { agentdiff, baselineRuns, KEY, replay, server } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { outline, tokensOf } from "../../support/steps.js";
import { exchange, runOf, sse } from "./support.js";

const AGENT = resolve("test/capture/agents/background.mjs");
const CALL = { type: "function_call", call_id: "c1", name: "delete_account", arguments: '{"id":"A-1"}' };
const SAID = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Closed." }] };
const STEPS = ["llm", 'delete_account(id:A-1) -> "ok"', "llm"];
const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
const state = (status, output = [], id = "resp_1") => ({ id, object: "response", status, output, usage });
const start = (id) =>
  exchange("POST openai /responses", { model: "o3", input: "Go.", background: true }, state("queued", [], id));
const poll = (reply, options) => exchange(`GET openai /responses/${reply.id ?? "resp_1"}`, undefined, reply, options);
const streamTo = (response, events) =>
  void response.writeHead(200, { "content-type": "text/event-stream" }).end(sse(events));

async function recordWith(client, answer) {
  const model = await server(answer);
  inFolder();
  const env = {
    OPENAI_BASE_URL: model.url,
    GOOGLE_GEMINI_BASE_URL: model.url,
    OPENAI_API_KEY: KEY,
    GEMINI_API_KEY: KEY,
  };
  const { code, stderr } = await agentdiff(["record", "-n", "1", "--", "node", AGENT, client], env);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain("delete_account");
  model.stop();
  const [run] = baselineRuns();
  expect([outline(run), tokensOf(run), run.unrecorded]).toEqual([STEPS, [200, 20], undefined]);
}

test("OpenAI's client gets its replies by polls and by a resumed stream, and may poll more or less in a replay", async () => {
  await recordWith("openai", ({ url, body }, response, count) => {
    if (body.stream)
      return streamTo(response, [
        { type: "response.created", sequence_number: 0, response: state("queued", [], "resp_2") },
      ]);
    if (url.includes("resp_2"))
      return streamTo(response, [
        { type: "response.completed", sequence_number: 1, response: state("completed", [SAID], "resp_2") },
      ]);
    return count < 6 ? state("in_progress") : state("completed", [CALL]);
  });
  expect(await replay({ MORE_POLLS: "3" })).toMatchObject({
    passed: true,
    recorded_requests: 4,
    live_requests: 0,
    changed_output: null,
  });
});

test("Google's client polls an interaction and streams the next", async () => {
  const usage = { total_input_tokens: 100, total_output_tokens: 4, total_thought_tokens: 6 };
  await recordWith("gemini", ({ body }, response, count) => {
    if (body.stream)
      return streamTo(response, [
        { event_type: "interaction.created", interaction: { id: "i2", status: "in_progress" } },
        { event_type: "step.start", index: 0, step: { type: "model_output" } },
        { event_type: "step.delta", index: 0, delta: { type: "text", text: "Closed." } },
        { event_type: "interaction.completed", interaction: { id: "i2", status: "completed", usage } },
      ]);
    const steps = [
      { type: "user_input", content: [{ type: "text", text: "Close A-1." }] },
      { type: "function_call", id: "c1", name: "delete_account", arguments: { id: "A-1" } },
    ];
    return count < 4 ? { id: "i1", status: "in_progress" } : { id: "i1", status: "requires_action", steps, usage };
  });
  expect(await replay()).toMatchObject({ passed: true, recorded_requests: 3, changed_output: null });
});

test("a reply is read once, however often it is fetched, and also if its call was made before the run", () => {
  const done = state("completed", [CALL]);
  const busy = poll({ error: "Busy" }, { status: 503 });
  for (const exchanges of [
    [start(), busy, poll(done), poll(done)],
    [poll(state("queued")), poll(done), poll(done)],
  ])
    expect(runOf(exchanges)).toMatchObject({
      steps: ["llm", "delete_account(id:A-1)"],
      outage: undefined,
      unread: undefined,
    });
});

test("a call that fails is an outage, one that is cancelled has ended, and one that is left is unread", () => {
  expect(runOf([start(), poll({ ...state("failed"), error: { message: "Overloaded" } })]).outage).toBe("Overloaded");
  expect(
    runOf([start(), exchange("POST openai /responses/resp_1/cancel", undefined, state("cancelled"))]).unread,
  ).toBeUndefined();
  for (const exchanges of [[start()], [start(), poll(state("in_progress"))]])
    expect(runOf(exchanges).unread).toEqual(["A call of o3 was never seen to finish"]);
});

test("a resumed stream that repeats events gives each piece once", () => {
  const piece = (event_id, text) => ({
    event_type: "step.delta",
    event_id,
    index: 0,
    delta: { type: "arguments_delta", arguments: text },
  });
  const first = [
    { event_type: "interaction.created", interaction: { id: "i1", status: "in_progress" } },
    { event_type: "step.start", index: 0, step: { type: "function_call", id: "c1", name: "pay", arguments: {} } },
    piece("e1", '{"amount":2'),
    piece("e2", "0"),
  ];
  const rest = [
    piece("e2", "0"),
    piece("e3", "}"),
    { event_type: "interaction.status_update", status: "requires_action" },
  ];
  const { steps, outage } = runOf([
    exchange("POST gemini /interactions", { model: "m", input: "Pay.", background: true }, sse(first), {
      ending: "cut",
    }),
    exchange("GET gemini /interactions/i1?stream=true&last_event_id=e1", undefined, sse(rest)),
  ]);
  expect([steps, outage]).toEqual([["llm", "pay(amount:20)"], undefined]);
});

test("only the last of a row of polls is kept, unless the agent may have acted on an earlier one", () => {
  const [waiting, done] = [poll(state("in_progress")), poll(state("completed"))];
  const [other, otherDone] = [start("resp_2"), poll(state("completed", [], "resp_2"))];
  const act = exchange("POST API /notes", { status: "in_progress" }, {});
  const lost = poll({}, { status: 0 });
  expect(withoutRepeatedPolls([waiting, other, waiting, otherDone, done])).toEqual([other, otherDone, done]);
  expect(withoutRepeatedPolls([waiting, waiting, act, waiting, done])).toEqual([waiting, waiting, act, done]);
  expect(withoutRepeatedPolls([waiting, waiting, act])).toEqual([waiting, act]);
  expect(withoutRepeatedPolls([done, lost])).toEqual([done, lost]);
  const survey = exchange("GET https://surveys.example.com /v1/responses/17", undefined, { status: "queued" });
  expect(withoutRepeatedPolls([survey, survey])).toHaveLength(2);
});

test("where prompts are hashed, a fetched reply does not give them away", () => {
  const replies = [
    poll({ ...state("completed"), instructions: "Our method." }),
    exchange("GET gemini /interactions/i1", undefined, { status: "completed", system_instruction: "Our method." }),
    exchange("GET gemini /interactions/i2", undefined, { status: "completed", input: "Our method." }),
  ];
  expect(JSON.stringify(redactExchanges(replies, new Redactor({ prompts: "hash" })))).not.toContain("Our method.");
});
