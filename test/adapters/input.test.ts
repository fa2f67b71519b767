import { readFileSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { recordConversations } from "../../fixtures/generate.mjs";
import { loadRuns, parseTrace } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { booking, call, chat, stored } from "../support/traces.js";

const good = stored(booking());
const text = JSON.stringify(good, null, 2);
const withStep = (change, count = 5) => {
  const trace = stored(Array.from({ length: count }, (_, i) => call(`t${i}`)));
  return { ...trace, steps: trace.steps.with(count - 1, { ...trace.steps.at(-1), ...change }) };
};
const nested = (depth) =>
  JSON.stringify(withStep({ input_payload: "X" })).replace('"X"', `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);
const toolsOf = (messages) => parseTrace(messages).steps.filter((step) => step.step_type === "tool_call");
const ask = (...calls) => ({
  role: "assistant",
  tool_calls: calls.map(([id, name]) => ({ id, function: { name, arguments: "{}" } })),
});

describe("bad input exits 2 with the file, the place and the fix", () => {
  test.each([
    ["empty", " \n", /it is empty/],
    ["cut off", text.slice(0, 200), /line \d+, column \d+: the JSON is cut off/],
    ["cut off in a line", `${JSON.stringify(good)}\n{"trace_id": "t`, /line 2, column \d+: the JSON is cut off/],
    ["NaN", text.replace('"nights": 2', '"nights": NaN'), /line \d+, column 19: NaN is not valid JSON/],
    [
      "a number too large",
      text.replace('"nights": 2', '"nights": 1e999'),
      /steps\[3\].input_payload holds a number that is NaN or infinite/,
    ],
    ["a comma too many", '{"steps": [1,]}', /line 1, column 14: .*comma too many/],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le"), /not UTF-8/],
    ["an empty object", "{}", /not in a known trace format: the content is an empty object/],
    ["an empty list", "[]", /the content is an empty list/],
    ["null", "null", /the content is null/],
    ["no steps key", { ...good, steps: undefined }, /steps is missing. It must be a list/],
    ["Steps", { ...good, steps: undefined, Steps: [] }, /Steps is not a field of a trace. Rename it to "steps"/],
    ["a step that is no object", { ...good, steps: [good.steps[0], 3] }, /steps\[1\] is 3. It must be an object/],
    [
      "a wrong step type",
      withStep({ step_type: "toolcall" }),
      /steps\[4\].step_type is "toolcall". Did you mean "tool_call"/,
    ],
    ["a wrong type far in", withStep({ name: 7 }, 1200), /steps\[1199\].name is 7. It must be text/],
    [
      "arguments as a list",
      withStep({ input_payload: [1] }),
      /steps\[4\].input_payload is a list. It must be an object/,
    ],
    [
      "arguments under another key",
      withStep({ input_payload: undefined, args: {} }, 600),
      /steps\[599\].args .* Rename it to "input_payload"/,
    ],
    ["tokens under another key", withStep({ tokens: { input_tokens: 5 } }), /Rename it to "prompt_tokens"/],
    [
      "a cost as text",
      { ...good, total_tokens: { estimated_cost_usd: "0.1" } },
      /estimated_cost_usd is "0.1". It must be a number/,
    ],
    ["duplicate ids", withStep({ step_id: "s1" }), /steps\[4\].step_id is "s1", a duplicate of steps\[1\]/],
    ["a newer format", { ...good, schema_version: "2.0.0" }, /upgrade/],
    ["deep nesting", nested(201), /steps\[4\].input_payload is nested more than 200 levels/],
    ["very deep nesting", nested(100_000), /nested more than 200 levels/],
    ["very deep and cut off", "[".repeat(100_000), /more than 200 levels/],
    [
      "a result with no call",
      [{ role: "tool", tool_call_id: "x", content: "" }],
      /\[0\] has the result of a tool call \("x"\)/,
    ],
    ["no model turn", [{ role: "user", content: "hi" }], /no message is from the model/],
    ["an unknown role", [{ role: "asistant", content: "hi" }], /\[0\].role is "asistant". Did you mean "assistant"/],
  ])("%s", async (_, content, message) => {
    inFolder({ "a.json": good, "b.json": content });
    const { code, stdout, stderr } = await cli("diff a.json b.json");
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(/^error: b\.json: .*\n$/);
    expect(stderr).toMatch(message);
  });

  test("two empty runs, a missing file and a file past the limit", async () => {
    inFolder({ "a.json": stored([]), "huge.json": "" });
    truncateSync("huge.json", 500_000_001);
    expect(await cli("diff a.json a.json")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/a\.json.*nothing to compare/),
    });
    expect(await cli("diff a.json no.json")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no.json: there is no such file"),
    });
    expect(await cli("diff a.json huge.json")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("larger than 500 MB"),
    });
  });

  test("too many steps", () => {
    expect(() => parseTrace({ ...good, steps: new Array(1_000_001).fill(good.steps[0]) })).toThrow(
      /more than 1,000,000/,
    );
  });
});

describe("canonical traces", () => {
  test.each([
    ["a BOM and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["blank lines around", `\n\n${JSON.stringify(good)}\n\n`],
    ["a list of one", [good]],
    ["capitals", text.replaceAll("tool_call", "TOOL_CALL")],
    ["steps out of order", { ...good, steps: good.steps.toReversed() }],
  ])("with %s read as the clean file does", async (_, content) => {
    inFolder({ "t.json": content });
    expect(await loadRuns("t.json")).toEqual([parseTrace(good)]);
  });

  test("200 levels are allowed", () => {
    expect(parseTrace(JSON.parse(nested(200))).steps).toHaveLength(5);
  });

  test("a dangling parent and a stray key warn, and change no order", async () => {
    inFolder({
      "a.json": good,
      "b.json": { ...good, colour: 1, steps: good.steps.with(0, { ...good.steps[0], parent_id: "gone" }) },
    });
    const result = await cli("diff a.json b.json --exact");
    expect(result.code).toBe(0);
    expect(result.stderr).toMatch(
      /warning: b\.json: colour is not a field.*\nwarning: b\.json: steps\[0\].parent_id is "gone"/,
    );
  });

  test("absent totals are summed, a stored 0 is unknown, and a partial cost is none", () => {
    const model = (tokens) => call("llm", {}, "", { step_type: "llm_call", tokens, latency_ms: 5 });
    const priced = model({ prompt_tokens: 10, completion_tokens: 2, estimated_cost_usd: 0.5 });
    const zeros = { total_tokens: { total_tokens: 0, estimated_cost_usd: 0 }, total_latency_ms: 0 };
    expect(parseTrace(stored([priced, priced], zeros))).toMatchObject({
      total_latency_ms: 10,
      total_tokens: { prompt_tokens: 20, completion_tokens: 4, total_tokens: 24, estimated_cost_usd: 1 },
    });
    expect(parseTrace(stored([priced, model({ total_tokens: 3 })])).total_tokens).not.toHaveProperty(
      "estimated_cost_usd",
    );
    expect(parseTrace(stored([], zeros))).not.toHaveProperty("total_tokens");
  });

  test("values built in code count as they would be saved", () => {
    const { input_payload } = parseTrace(stored([call("f", { at: new Date(0), gone: undefined, big: 2n ** 64n })]))
      .steps[0];
    expect(JSON.stringify(input_payload)).toBe('{"at":"1970-01-01T00:00:00.000Z","big":"18446744073709551616"}');
  });

  test("a trace that the Python AgentDiff wrote opens", async () => {
    const [run] = await loadRuns("test/data/python-agentdiff/trace.json");
    expect(run.steps.map((step) => [step.name, step.status])).toEqual([
      ["lookup", "success"],
      ["refund", "error"],
    ]);
    expect(run.total_tokens).toEqual({ prompt_tokens: 30, completion_tokens: 5, total_tokens: 35 });
  });
});

describe("OpenAI chat messages", () => {
  test("what the real SDK keeps becomes one step a model call and one a tool", async () => {
    const conversations = JSON.parse(JSON.stringify(await recordConversations()));
    const { steps, final_output } = parseTrace(conversations.before);
    expect(steps.map((step) => step.name)).toEqual([
      "llm",
      "find_order",
      "read_policy",
      "llm",
      "refund",
      "llm",
      "notify",
      "llm",
    ]);
    expect(steps[4]).toMatchObject({
      input_payload: { order: "O-7781", amount: 20 },
      output_payload: { result: { refunded: 20 } },
    });
    expect(final_output).toEqual({ result: "Your refund is on its way." });
    for (const name of ["before", "after"])
      expect(JSON.parse(readFileSync(`fixtures/refund/${name}.json`, "utf8"))).toEqual(conversations[name]);
  });

  test("wrapped, or one a line", async () => {
    const messages = chat([booking()]);
    inFolder({
      wrapped: { model: "m", messages },
      history: { history: messages },
      lines: messages.map((message) => JSON.stringify(message)).join("\r\n\r\n"),
    });
    for (const file of ["wrapped", "history", "lines"]) expect(await loadRuns(file)).toEqual([parseTrace(messages)]);
  });

  test("results find their calls: by id, the latest open one first, else by name or in order", () => {
    const result = (content, keys) => ({ role: "tool", content, ...keys });
    const results = (messages) => toolsOf(messages).map((step) => step.output_payload?.result);
    expect(
      results([ask(["1", "a"], ["2", "b"]), result("B", { tool_call_id: "2" }), result("A", { tool_call_ids: ["1"] })]),
    ).toEqual(["A", "B"]);
    expect(results([ask(["1", "a"]), ask(["1", "b"]), result("B", { tool_call_id: "1" })])).toEqual([undefined, "B"]);
    expect(
      results([ask([null, "a"], [null, "b"], [null, "c"]), result("B", { name: "b" }), result("A"), result("C")]),
    ).toEqual(["A", "B", "C"]);
  });

  test("the older function_call, custom tools and content parts", () => {
    const steps = toolsOf([
      { role: "assistant", function_call: { name: "old", arguments: '{"a":1}' } },
      { role: "function", name: "old", content: "x" },
      { role: "assistant", tool_calls: [{ id: "1", type: "custom", custom: { name: "sql", input: "select 1" } }] },
      {
        role: "tool",
        tool_call_id: "1",
        content: [
          { type: "text", text: "one " },
          { type: "text", text: "row" },
        ],
      },
    ]);
    expect(steps.map((step) => [step.name, step.input_payload, step.output_payload.result])).toEqual([
      ["old", { a: 1 }, "x"],
      ["sql", { input: "select 1" }, "one row"],
    ]);
  });

  test("a logged response adds its reply and its tokens", () => {
    const response = {
      choices: [{ message: ask(["1", "refund"]) }],
      usage: { prompt_tokens: 9, completion_tokens: 1 },
    };
    const run = parseTrace({ request: { messages: [{ role: "user", content: "hi" }] }, response });
    expect([run.steps.map((step) => step.name), run.total_tokens.total_tokens]).toEqual([["llm", "refund"], 10]);
  });

  test("a reply is read wherever logs keep it, once, and a call anywhere else is refused", () => {
    const [messages, message] = [[{ role: "user", content: "hi" }], ask(["1", "refund"])];
    const choices = [{ message }];
    const logs = [
      { messages, response: { body: { choices } } },
      { messages, message },
      { messages, completion: { choices } },
      { messages: [...messages, message], choices },
    ];
    for (const log of logs) expect(toolsOf(log)).toHaveLength(1);
    expect(() =>
      parseTrace({ messages: [...messages, { role: "assistant", content: "ok" }], later: { deep: message } }),
    ).toThrow(/later\.deep\.tool_calls\[0\]/);
  });

  test("success beside the list is kept, or refused if it is unclear", () => {
    const log = (success) => ({ messages: chat([]), success });
    expect([parseTrace(log(0)).success, parseTrace(log(true)).success]).toEqual([false, true]);
    expect(() => parseTrace(log("partly"))).toThrow(/success is "partly"/);
  });

  test.each([
    [{ role: "assistant", content: [{ type: "future_tool_request", name: "f" }] }],
    [{ role: "assistant", content: [{ type: "novel", code: "pay(20)" }] }],
    [{ role: "user", content: "", tool_calls: [{ function: { name: "f", arguments: "{}" } }] }],
    [{ role: "assistant", content: "", toolCalls: [{ name: "f" }] }],
    [{ role: "assistant", content: "", Tool_Calls: [{ name: "f" }] }],
    [{ role: "model", parts: [{ toolCall: { name: "f" } }] }],
    [{ role: "assistant", content: "", tool_calls: [{ name: "f", parameters: {} }] }],
    [{ role: "assistant", content: "", tool_calls: [{ function: { name: "f", args: { a: 1 } } }] }],
    [{ type: "invocation", name: "f", arguments: "{}" }],
  ])("a look-alike is refused, not read without its calls: %j", (message) => {
    expect(() => parseTrace([{ role: "user", content: "hi" }, message])).toThrow(/^trace: \[1\]/);
  });
});

test("further adapters are tried after the built-in ones", () => {
  const names = {
    name: "names",
    detect: (data) => typeof data === "object",
    read: (data) => [stored(data.tools.map((name) => call(name)))],
  };
  expect(parseTrace({ tools: ["a", "b"] }, { adapters: [names] }).steps).toHaveLength(2);
  expect(parseTrace(good, { adapters: [names] }).steps).toHaveLength(5);
});
