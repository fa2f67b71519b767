import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { proxyExemption, standInsFor } from "../../src/capture/environment.js";
import {
  directRoute,
  pathBelowBase,
  redirectedVariables,
  routesOf,
} from "../../src/capture/transports/http/upstreams.js";
import { STAND_IN_KEY } from "../../src/core/redaction/known-secrets.js";
import {
  agent,
  agentdiff,
  BASELINE,
  baselineRuns,
  CASSETTE,
  chatModel,
  completion,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { outline, tokensOf } from "../support/steps.js";

const at = ({ url }) => ({ OPENAI_BASE_URL: `${url}/v1` });
const frame = (delta, more) => `data: ${JSON.stringify({ choices: [{ index: 0, delta }], ...more })}\n\n`;
const STREAM = `const response = await post(env.OPENAI_BASE_URL + "/chat/completions", { model: "m", messages: [], stream: true });`;

const destinations = (env, ...more) =>
  Object.fromEntries(
    routesOf(env, ...(more.length ? more : [{}])).flatMap(({ bases }) =>
      [...bases].map(([name, url]) => [name, url.href]),
    ),
  );

test("only the variables that the user set are redirected", () => {
  expect(
    destinations({ OPENAI_API_BASE: "https://gw.example/api/v1", OLLAMA_HOST: "box", GEMINI_API_BASE: " " }),
  ).toEqual({
    OPENAI_API_BASE: "https://gw.example/api/v1",
    OLLAMA_HOST: "http://box:11434/",
  });
});

test.each([
  ["https://api.openai.com", "/v1/responses", "openai", "/responses"],
  ["https://api.anthropic.com", "/v1/messages", "anthropic", "/v1/messages"],
  ["http://localhost:11434", "/api/chat", "ollama", "/api/chat"],
  ["https://pay.example:8443", "/v1/refunds", "https://pay.example:8443", "/v1/refunds"],
  ["http://[::1]:4312", "/v1/refunds", "http://localhost", "/v1/refunds"],
])("%s%s is recorded as %s and %s", (origin, target, upstream, path) => {
  const route = directRoute(new URL(origin));
  expect([route.upstream, pathBelowBase(route, target)]).toEqual([upstream, path]);
});

describe("a cassette of format 1", () => {
  const standIns = (env, upstream) => {
    const cassette = { key_variables: [], exchanges: [{ request: { kind: "http", upstream } }] };
    return standInsFor({ cassette, liveOnMiss: false }, env);
  };

  test("is replayed with every alias set, leading to the provider unless the user had a URL", () => {
    expect(standIns({ GEMINI_API_BASE: "https://gw.example/g/v1beta", OLLAMA_HOST: "box" }, "openai")).toEqual({
      OPENAI_API_KEY: STAND_IN_KEY,
      OPENAI_BASE_URL: "https://api.openai.com/v1",
      OPENAI_API_BASE: "https://api.openai.com/v1",
      ANTHROPIC_BASE_URL: "https://api.anthropic.com",
      ANTHROPIC_API_URL: "https://api.anthropic.com",
      ANTHROPIC_API_BASE: "https://api.anthropic.com",
      GOOGLE_GEMINI_BASE_URL: "https://gw.example/g",
      OLLAMA_BASE_URL: "http://box:11434",
      OLLAMA_API_BASE: "http://box:11434",
    });
  });

  test("that called Azure leaves OpenAI's variables alone", () => {
    expect(standIns({}, "azure")).toHaveProperty("AZURE_OPENAI_ENDPOINT");
    expect(standIns({}, "azure")).not.toHaveProperty("OPENAI_BASE_URL");
  });
});

test("only the origin of a URL changes, and a company's proxy is told to leave loopback alone", () => {
  const route = routesOf({}, { CRM_URL: "https://kim:pw@crm.example/api/?v=2" }).at(-1);
  expect(redirectedVariables(route, "127.0.0.1:9")).toEqual({ CRM_URL: "http://kim:pw@127.0.0.1:9/api/?v=2" });
  expect(proxyExemption({ HTTPS_PROXY: "p", no_proxy: "a" })).toEqual({
    no_proxy: "a,127.0.0.1",
    NO_PROXY: "a,127.0.0.1",
  });
  expect(proxyExemption({})).toEqual({});
  expect(() => routesOf({ OPENAI_BASE_URL: "localhost:8080" }, {})).toThrow("must start with http");
  expect(() => routesOf({}, { CRM_URL: "" })).toThrow("CRM_URL is not set");
});

test.each([
  ["", "/v1/messages", "/v1/messages"],
  ["", "/messages", "/v1/messages"],
  ["/gateway/v1", "/messages", "/gateway/v1/messages"],
  ["/gateway", "/v1/messages?beta=true", "/gateway/v1/messages?beta=true"],
])("with ANTHROPIC_BASE_URL at '%s', %s reaches %s", async (base, path, expected) => {
  const model = await server(() => ({ role: "assistant", content: [{ type: "text", text: "Hi." }] }));
  inFolder({ "agent.mjs": agent(`await post(env.ANTHROPIC_BASE_URL + "${path}", { model: "m", messages: [] });`) });
  await record({ ANTHROPIC_BASE_URL: model.url + base });
  expect(model.requests.map(({ url }) => url)).toEqual([expected]);
  expect(await replay()).toMatchObject({ passed: true });
});

test("a base URL in .env is the one that the user had", async () => {
  const model = await chatModel("Hi.");
  inFolder({ ".env": `\ufeffOPENAI_BASE_URL="${model.url}/v1"\r\n`, "agent.mjs": agent(`await ask("Hi");`) });
  expect((await record({})).stderr).toContain("OPENAI_BASE_URL is taken from .env or .env.local.");
  expect(model.requests).toHaveLength(1);
});

test("a chunk is relayed before the next is sent, and a character may be split between two", async () => {
  const model = await server(async (_, response) => {
    const bytes = Buffer.from(frame({ content: "caf" }) + frame({ content: "é" }));
    const cut = bytes.indexOf(0xc3) + 1;
    response.writeHead(200, { "content-type": "text/event-stream" }).write(bytes.subarray(0, cut));
    while (!existsSync("first-chunk")) await delay(5);
    response.end(Buffer.concat([bytes.subarray(cut), Buffer.from("data: [DONE]\n\n")]));
  });
  inFolder({
    "agent.mjs": agent(`${STREAM} for await (const _ of response.body) fs.writeFileSync("first-chunk", "");`),
  });
  await record(at(model));
  expect(baselineRuns()[0].final_output).toEqual({ result: "café" });
});

test("interleaved calls in a stream are put together, and replay in the same pieces", async () => {
  const piece = (index, more) => frame({ tool_calls: [{ index, ...more }] });
  const frames = [
    piece(0, { id: "a", function: { name: "pay", arguments: "" } }),
    piece(1, { id: "b", function: { name: "log", arguments: '{"n"' } }),
    piece(0, { function: { arguments: '{"amount":' } }),
    piece(0, { function: { arguments: "20}" } }),
    piece(1, { function: { arguments: ":1}" } }),
    "data: [DONE]\n\n",
  ].join("");
  const model = await server((_, response) => void response.setHeader("content-type", "text/event-stream").end(frames));
  inFolder({ "agent.mjs": agent(`${STREAM} fs.writeFileSync("got", await response.text());`) });
  await record(at(model));
  expect(outline(baselineRuns()[0])).toEqual(["llm", "pay(amount:20)", "log(n:1)"]);
  await replay();
  expect(read("got")).toBe(frames);
});

test("a gzipped answer is read by the client and by us, live and replayed", async () => {
  const model = await server((_, response) => {
    response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify(completion("Zipped."))));
  });
  const call = 'post(env.OPENAI_BASE_URL + "/chat/completions", { messages: [{ role: "user", content: "Hi" }] })';
  inFolder({ "agent.mjs": agent(`console.log((await (await ${call}).json()).choices[0].message.content);`) });
  await record(at(model));
  expect(baselineRuns()[0].final_output).toEqual({ result: "Zipped." });
  expect(tokensOf(baselineRuns()[0])).toEqual([100, 10]);
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
});

test("an error is passed through and replayed, and one that was retried is no step", async () => {
  const model = await server((_, response, count) => {
    if (count > 1) return completion("Hi.");
    response.writeHead(429, { "retry-after": "7" }).end('{"error":{"message":"Slow down"}}');
  });
  const first = `const { status, headers } = await post(env.OPENAI_BASE_URL + "/chat/completions", { model: "gpt-4o-mini", messages: [{ role: "user", content: "Hi" }] });`;
  inFolder({
    "agent.mjs": agent(`${first} fs.writeFileSync("got", status + " " + headers.get("retry-after")); await ask("Hi");`),
  });
  await record(at(model));
  expect(read("got")).toBe("429 7");
  expect(outline(baselineRuns()[0])).toEqual(["llm"]);
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 2 });
  expect(read("got")).toBe("429 null");
});

test.each([
  [
    "a refused key",
    (_, response) => void response.writeHead(401).end('{"error":{"message":"Bad key"}}'),
    "HTTP 401: Bad key",
  ],
  ["a dropped connection", (_, response) => void response.destroy(), "HTTP 502: agentdiff: cannot reach"],
  ["a web page", (_, response) => void response.end("<html>Log in</html>"), "its answer is not a model's reply"],
])("%s is no baseline", async (_, answer, message) => {
  inFolder({ "agent.mjs": agent(`await ask("Hi");`) });
  const { code, stderr } = await record(at(await server(answer)), 3);
  expect([code, existsSync(BASELINE)]).toEqual([2, false]);
  expect(stderr).toContain(message);
});

test("a stream that breaks off does so for the agent too, live and replayed", async () => {
  const model = await server((_, response) => {
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(frame({ content: "Hal" }), () => response.destroy());
  });
  inFolder({ "agent.mjs": agent(`${STREAM} console.log(await response.text().catch(() => "broken"));`) });
  await record(at(model));
  expect(baselineRuns()[0]).toMatchObject({
    final_output: { result: "broken" },
    steps: [{ error_message: "The answer broke off." }],
  });
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
});

test("a provider's endpoint that is not read is replayed, and the trace says that it may lack calls", async () => {
  const model = await server(({ url }) => (url.endsWith("completions") ? completion("Hi.") : { data: [0.5] }));
  const call = (path) => agent(`await post(env.OPENAI_BASE_URL + "${path}", { input: "x" }); await ask("Hi");`);
  inFolder({ "agent.mjs": call("/threads/runs"), "embeds.mjs": call("/embeddings") });
  expect((await record(at(model))).stderr).toContain("POST /threads/runs at openai is an endpoint that agentdiff");
  expect(baselineRuns()[0].unrecorded).toBe("tool_calls");
  await agentdiff("record -n 1 -- node embeds.mjs", at(model));
  expect(baselineRuns()[0].unrecorded).toBeUndefined();
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 2 });
});

test("results without ids find their calls though conversations interleave", async () => {
  const model = await server(({ body: { messages } }) => ({
    message:
      messages.length > 1
        ? { content: "Done." }
        : {
            role: "assistant",
            content: "",
            tool_calls: [{ function: { name: "find", arguments: { who: messages[0].content } } }],
          },
  }));
  inFolder({
    "agent.mjs": agent(`
const chat = async (messages) => (await (await post(env.OLLAMA_HOST + "/api/chat", { model: "m", messages })).json()).message;
const [a, b] = [[{ role: "user", content: "a" }], [{ role: "user", content: "b" }]];
for (const messages of [a, b]) messages.push(await chat(messages));
for (const messages of [a, b]) await chat([...messages, { role: "tool", content: "found " + messages[0].content }]);`),
  });
  await record({ OLLAMA_HOST: model.url });
  expect(outline(baselineRuns()[0]).filter((step) => step !== "llm")).toEqual([
    'find(who:a) -> "found a"',
    'find(who:b) -> "found b"',
  ]);
});

test("another API is recorded and replayed by its variable, redirects and all", async () => {
  const crm = await server(({ url }, response) => {
    if (url === "/api/old") return void response.writeHead(302, { location: `${crm.url}/api/logo` }).end();
    if (url === "/api/logo") return void response.setHeader("set-cookie", "id=1").end(Buffer.from([255, 0, 1]));
    response.setHeader("x-total", "3").end('{"paid": 20.0, "10": 1, "2": 12345678901234567890}');
  });
  const model = await chatModel([["refund", { amount: 20 }]]);
  inFolder({
    "agentdiff.toml": `[capture.upstreams]\nCRM_URL = "${crm.url}/api"`,
    "agent.mjs": agent(`
await converse("Refund.", { async refund({ amount }) {
  const response = await post(env.CRM_URL + "/refunds?dry=no", { amount: amount * (env.FACTOR ?? 1) });
  const logo = Buffer.from(await (await fetch(env.CRM_URL + "/old")).arrayBuffer());
  return [response.url, response.headers.get("x-total"), (await response.text()).replaceAll(" ", ""), logo.toString("hex")].join(" ");
} });`),
  });
  await record(model.env);
  expect(baselineRuns()[0].steps.map(({ step_type, name }) => `${step_type} ${name}`)).toEqual([
    "llm_call llm",
    "tool_call refund",
    ...Array(3).fill("routing CRM_URL"),
    "llm_call llm",
  ]);
  expect(read(CASSETTE)).not.toMatch(/set-cookie|id=1|127\.0\.0\.1/);
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 5 });
  expect((await replay({ FACTOR: "100" })).miss.causes).toMatchObject([
    { subject: "the field amount", old_value: 20, new_value: 2000 },
  ]);
  expect(crm.requests).toHaveLength(3);
});
