// These tests cover inputs that could silently lose a tool call or its arguments, and the limits on input.
import { existsSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { parseTrace } from "../../src/index.js";
import { agent, BASELINE, builtCli, completion, KEY, record, server } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { call, stored } from "../support/traces.js";

const story = (name) => readFileSync(`fixtures/story/${name}.json`, "utf8");
const renamed = (name, key, other) => JSON.parse(story(name).replaceAll(`"${key}":`, `"${other}":`));
const at = (model) => ({ OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: KEY });

test.each([
  ["anthropic", "input", "arguments"],
  ["autogen-result", "arguments", "args"],
  ["gemini", "args", "arguments"],
  ["openai-responses", "arguments", "parameters"],
  ["pydantic-ai", "args", "tool_input"],
  ["vercel-ai-messages", "input", "arguments"],
  ["vercel-ai-ui", "input", "params"],
])("%s with its %s under %s is refused", (name, key, other) => {
  expect(() => parseTrace(renamed(name, key, other))).toThrow(
    new RegExp(`${other} is not where .* Rename it to "${key}"`),
  );
});

test.each([
  ["autogen-result", "content", /content is missing. It must be a list of calls/],
  ["google-adk", "parts", /content.items\[0\].function_?[cC]all is in no known message format/],
  ["smolagents", "tool_calls", /tool_calls is missing, though the step has observations/],
])("%s without its %s is refused", (name, key, message) => {
  expect(() => parseTrace(renamed(name, key, "items"))).toThrow(message);
});

test("a smolagents step that failed before any call may have a callback's observations", () => {
  const step = {
    step_number: 1,
    model_output: "Hm.",
    tool_calls: [],
    error: "No code.",
    observations: "Current url: x",
  };
  expect(parseTrace([step]).steps).toMatchObject([{ step_type: "llm_call", status: "error" }]);
});

test("Anthropic's blocks are read from JSON text, and refused inside an object", () => {
  const messages = [JSON.parse(story("anthropic"))].flatMap((data) => data.messages ?? data);
  const keptAs = (wrap) =>
    messages.map(({ role, content }) => ({ role, content: Array.isArray(content) ? wrap(content) : content }));
  const tools = (data) => parseTrace(data).steps.filter(({ step_type }) => step_type === "tool_call");
  expect(tools(keptAs(JSON.stringify))).toEqual(tools(messages));
  expect(() => parseTrace(keptAs((blocks) => ({ blocks })))).toThrow(
    /content.blocks\[0\] is in no known message format/,
  );
});

test("deep nesting outside any payload is refused", () => {
  const content = JSON.parse(`${'{"a":'.repeat(50_000)}1${"}".repeat(50_000)}`);
  expect(() => parseTrace([{ role: "assistant", content }])).toThrow(/nested more than 200 levels/);
});

test("figures whose sum could not be stored are refused", () => {
  const twice = (extra) => stored([call("a", {}, "", extra), call("b", {}, "", extra)]);
  expect(() => parseTrace(twice({ tokens: { prompt_tokens: 2 ** 52 } }))).toThrow(
    /prompt_tokens comes to 9007199254740992/,
  );
  expect(() => parseTrace(twice({ latency_ms: 1e308 }))).toThrow(/total_latency_ms comes to Infinity/);
});

test("a stream that ends in good order before its closing event is no baseline", async () => {
  const model = await server((_, response) => {
    response
      .setHeader("content-type", "text/event-stream")
      .end('data: {"choices":[{"delta":{"content":"I will"}}]}\n\n');
  });
  const main =
    'await (await post(env.OPENAI_BASE_URL + "/chat/completions", { messages: [] })).text(); process.exit(1);';
  inFolder({ "agent.mjs": agent(main) });
  const { code, stderr } = await record(at(model));
  expect([code, existsSync(BASELINE)]).toEqual([2, false]);
  expect(stderr).toContain("The answer broke off.");
});

test.each([
  ["breaks off", '{ "content-length": 999 }', 0, "An export of spans broke off"],
  ["is gzip that is cut short", '{ "content-length": body.length, "content-encoding": "gzip" }', 2, "is cut off"],
])("an export of spans that %s does not go unsaid", async (_, headers, code, words) => {
  const main = `const body = fs.readFileSync("spans.gz");
const request = http.request(env.OTEL_EXPORTER_OTLP_ENDPOINT + "/v1/traces", { method: "POST", headers: ${headers} });
await new Promise((done) => request.on("error", () => {}).write(body, done));
await ask("Hi");
process.exit(0);`;
  inFolder({ "agent.mjs": agent(main), "spans.gz": gzipSync('{"resourceSpans":[]}').subarray(0, -6) });
  expect(await record(at(await server(() => completion("Hi."))))).toMatchObject({
    code,
    stderr: expect.stringContaining(words),
  });
});

test.each([
  ["agentdiff.toml", "[gate]\nalpha =\u00a00.01", /line 2, .* a space of a special kind/],
  ["agentdiff.toml", "[scenario.a]\ncommand = \u201cx\u201d", /line 2, .* curly quotes/],
  ["agentdiff.toml", '[scenario.a]\ncommand = ""', /scenario.a.command must not be empty/],
  ["test_a.yml", "suite:\u00a0a\ncases: []", /line 1, .* a space of a special kind/],
  ["test_a.yml", "cases:\n  - input: {{ task }}", /line 2 has a list or a map as a key/],
  ["test_a.yml", "# Nothing yet\n", /test_a.yml: it is empty/],
])("%s with %j is refused by its cause", async (name, text, message) => {
  inFolder({ [name]: text });
  expect(await cli(name.endsWith(".yml") ? `check ${name}` : "check")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test("a file that the heap cannot hold gets advice first, and never a verdict's exit code", async () => {
  inFolder({ "big.json": stored([call("list", {}, Array(2_000_000).fill({}))]) });
  const { code, stdout, stderr } = await builtCli("diff big.json big.json", {
    NODE_OPTIONS: "--max-old-space-size=32",
  });
  expect(stderr).toMatch(/^warning: big.json: its 6 MB may not fit .* NODE_OPTIONS=--max-old-space-size=1024/);
  expect([stdout, [0, 1].includes(code)]).toEqual(["", false]);
});
