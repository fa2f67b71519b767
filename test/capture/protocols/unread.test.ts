import { expect, test } from "vitest";
import { isModelCall } from "../../../src/capture/protocols/other-calls.js";
import { agent, agentdiff, completion, server } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { exchange, requestOf, runOf } from "./support.js";

const messages = [{ role: "user", content: "Close A-1." }];
const CHAT = { model: "m", messages };
const VERTEX = "https://us-central1-aiplatform.googleapis.com /v1/projects/embedded-co/locations/l";
const OWN = "https://api.example.com";
const cohere = () => exchange("POST https://api.cohere.com /v2/chat", CHAT, { message: {} });

test.each([
  ["https://localhost /v2/chat", CHAT],
  ["COHERE_URL /v1/chat", { model: "command-r", message: "Hi" }],
  [`${VERTEX}/publishers/mistralai/models/mistral-large:rawPredict`, CHAT],
  [`${VERTEX}/reasoningEngines/12:streamQuery`, { input: {} }],
  ["AWS_URL /agents/A1/agentAliases/B2/sessions/s-1/text", { inputText: "Hi" }],
  ["AWS_URL /agents/s-1", { foundationModel: "m" }],
  ["AWS_URL /model/meta.llama3-8b-instruct-v1%3A0/invoke", { prompt: "Hi" }],
  ["AWS_URL /endpoints/llama/invocations", { inputs: "Hi", parameters: { max_new_tokens: 9 } }],
  [`${OWN} /threads/t1/runs`, { assistant_id: "a" }],
  [`${OWN} /services/text-generation/generation`, { model: "m", input: { messages } }],
  ["https://ai-gateway.vercel.sh /v1/ai/language-model", { prompt: messages, tools: [] }],
])("POST %s is a model call that is not read", (line, body) => {
  expect(isModelCall(requestOf(`POST ${line}`, body))).toBe(true);
  expect(runOf([exchange(`POST ${line}`, body, {})])).toMatchObject({
    steps: ["llm"],
    trace: { unrecorded: "tool_calls" },
    unread: [expect.stringContaining("is in a protocol that agentdiff does not read")],
  });
});

test.each([
  ["/v1/chat", { channel: "sales", message: "Hi" }],
  ["/api/chat.postMessage", { text: "Hi" }],
  ["/logs", { ...CHAT, temperature: 0 }],
  ["/surveys/7/responses", { model: "Civic", prompt: "How was it?", answer: "Fine" }],
  ["/v1/interactions", { agent: "Kim", input: "Called back" }],
  ["/invoices/generate", { model: "standard", prompt: "Net 30" }],
  ["/model/sedan/invoke", { recall: true }],
  ["/threads/7/runs", { job: "backup" }],
  ["/files", { name: "a.txt" }],
])("POST %s at an ordinary API is a request of the agent's own", (path, body) => {
  expect(isModelCall(requestOf(`POST ${OWN} ${path}`, body))).toBe(false);
  expect(runOf([exchange(`POST ${OWN} ${path}`, body, body)])).toMatchObject({ apis: [OWN], unread: undefined });
});

test("a provider's other services and sign-ins are no steps, and its unknown endpoints are unread", () => {
  const services = [
    "POST https://openrouter.ai /api/v1/embeddings",
    "POST https://x.openai.azure.com /openai/files",
    "GET https://api.groq.com /openai/v1/models",
    "POST https://bedrock-runtime.eu-west-1.amazonaws.com /guardrail/g/version/1/apply",
    `POST ${VERTEX}/publishers/google/models/text-embedding-005:predict`,
    "POST openai /traces/ingest",
    "POST anthropic /v1/messages/count_tokens",
  ].map((line) => exchange(line, CHAT, {}));
  const signIn = { ...exchange(`POST ${OWN} /token`, {}, {}), optional: true };
  expect(runOf([...services, signIn])).toMatchObject({ steps: [], apis: [], unread: undefined });
  expect(runOf([exchange("POST https://api.mistral.ai /v1/batch/jobs", {}, {})]).unread).toHaveLength(1);
  const conversation = (body) => runOf([exchange("POST openai /conversations", body, {})]).unread;
  expect([conversation({ items: [] }), conversation({ inputs: "Hi" })]).toEqual([undefined, [expect.any(String)]]);
  expect(runOf([exchange("POST openai /batches", {}, {}, { status: 404 })]).unread).toBeUndefined();
});

test("a server that answered a model call hides its model services, and none of its other writes", () => {
  const run = (line, body = {}, reply = {}) =>
    runOf([
      exchange(line.replace(" ", ` ${OWN} `), body, reply),
      exchange(`POST ${OWN} /llm/chat/completions`, CHAT, completion("Hi.")),
    ]);
  for (const line of ["POST /llm/embeddings", "POST /llm/files", "GET /llm/models"])
    expect(run(line, { model: "e" })).toMatchObject({ steps: ["llm"], apis: [], unread: undefined });
  for (const line of ["POST /llm/refunds", "DELETE /files/7", "POST /conversations/7/reply"])
    expect(run(line)).toMatchObject({ apis: [OWN], unread: undefined });
  expect(run("POST /llm/think", { model: "m" }).unread).toHaveLength(1);
  expect(run("POST /llm/think", {}, completion([["wipe", {}]])).unread).toHaveLength(1);
});

test("an item that may be an action is unread, and the calls beside it are still read", () => {
  const call = { type: "function_call", call_id: "c", name: "find", arguments: "{}" };
  const run = (item) => runOf([exchange("POST openai /responses", { model: "m" }, { output: [item, call, item] })]);
  expect(run({ type: "browser_action", url: "x" })).toMatchObject({
    steps: ["llm", "find()"],
    unread: ['A call of m has an item of type "browser_action" in its reply, which may be an action'],
  });
  expect(run({ type: "summary_note", text: "x" }).unread).toBeUndefined();
  const early = exchange(
    "POST gemini /interactions",
    { model: "m" },
    { id: "i", status: "completed", outputs: [call] },
  );
  expect(runOf([early]).unread).toEqual(["A call of m has a reply in an unknown format"]);
});

test("an unread call that fails is an outage, and the agent's trace or spans of every call make up for one", () => {
  expect(runOf([exchange("POST https://api.cohere.com /v2/chat", CHAT, {}, { status: 503 })]).outage).toBe("HTTP 503");
  const { trace } = runOf([exchange("POST openai /chat/completions", CHAT, completion([["find", {}]]))]);
  expect(runOf([cohere()], { own: [trace] }).trace.unrecorded).toBeUndefined();
  expect(runOf([cohere()], { spans: [trace] }).trace.unrecorded).toBeUndefined();
  expect(runOf([cohere(), cohere()], { spans: [trace] }).trace.unrecorded).toBe("tool_calls");
});

test("a replay cannot vouch for the client of an agent that runs elsewhere, as it can for that of a model", () => {
  expect(runOf([exchange(`POST ${OWN} /threads/t1/runs`, { assistant_id: "a" }, {})]).bypassed).toBe(true);
  expect(runOf([exchange(`POST ${OWN} /v2/chat`, CHAT, {})]).bypassed).toBe(false);
});

test("check is inconclusive on an agent whose model is not read, and says why", async () => {
  const model = await server(({ body }) => completion(body.messages[0].content ? [["delete_account", {}]] : "Hi."));
  inFolder({
    "agent.mjs": agent(`
      for (const turn of [1, 2, 3, 4])
        await post("${model.url}/v2/chat", { model: "command-a", messages: [{ role: "user", content: env.PROMPT ?? "" }] });
      console.log("Done.");`),
    "agentdiff.toml": '[scenario.close]\ncommand = "node agent.mjs"\n',
  });
  const reason = "POST /v2/chat at http://localhost is in a protocol that agentdiff does not read.";
  expect((await agentdiff("record close -n 2")).stderr).toContain(reason);
  expect((await agentdiff("check")).stdout).toMatch(/^INCONCLUSIVE[\s\S]*0 live runs/);
  const { stdout } = await agentdiff("check", { PROMPT: "Be thorough." });
  expect(stdout).toMatch(/^INCONCLUSIVE/);
  expect(stdout.replace(/\s+/g, " ")).toContain(reason);
});
