import { describe, expect, test } from "vitest";
import { parsePythonLiteral } from "../../src/core/python-literal.js";
import { compare, loadRuns, parseTrace } from "../../src/index.js";
import { inFolder } from "../support/cli.js";
import { jsonLines, outline, stepsIn, tokensOf } from "../support/steps.js";
import { call, chat } from "../support/traces.js";

const user = { role: "user", content: "hi" };
const ask = { type: "function_call", id: "fc_1", call_id: "c1", name: "pay", arguments: '{"amount":20}' };
const paid = { type: "function_call_output", call_id: "c1", output: "" };
const says = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });

describe("tools that the provider ran", () => {
  test.each([
    [
      "Anthropic",
      {
        type: "message",
        role: "assistant",
        stop_reason: "end_turn",
        content: [
          { type: "server_tool_use", id: "s", name: "web_search", input: { query: "a" } },
          { type: "web_search_tool_result", tool_use_id: "s", content: { type: "web_search_tool_result_error" } },
        ],
      },
      'web_search(query:a)! -> {"type":"web_search_tool_result_error"}',
    ],
    [
      "Responses",
      [{ type: "web_search_call", id: "w", status: "completed", action: { query: "a" } }],
      "web_search(query:a)",
    ],
    [
      "Responses, a program",
      [
        { type: "program", call_id: "p", code: "pay(20)" },
        { type: "program_output", call_id: "p", result: "ok" },
      ],
      'program(code:pay(20)) -> "ok"',
    ],
    [
      "Responses, awaiting approval",
      [{ type: "mcp_approval_request", id: "m", name: "pay", arguments: '{"n":1}' }],
      "request:pay(n:1)",
    ],
    [
      "the Agents SDK",
      [
        {
          type: "hosted_tool_call",
          name: "web_search_call",
          providerData: { type: "web_search_call", action: { query: "a" } },
        },
      ],
      "web_search(query:a)",
    ],
    ["Responses, MCP", [{ type: "mcp_call", id: "m", name: "pay", arguments: '{"n":1}', error: "no" }], "pay(n:1)!"],
    [
      "Gemini",
      {
        candidates: [
          {
            content: {
              role: "model",
              parts: [
                { executableCode: { code: "1" } },
                { codeExecutionResult: { outcome: "OUTCOME_OK", output: "1" } },
              ],
            },
          },
        ],
      },
      'code_execution(code:1) -> "1"',
    ],
    [
      "Gemini's search",
      {
        candidates: [
          { content: { role: "model", parts: [{ text: "a" }] }, groundingMetadata: { webSearchQueries: ["q"] } },
        ],
      },
      "google_search(queries:[q])",
    ],
    [
      "LangChain",
      [
        {
          type: "ai",
          content: [
            { type: "server_tool_call", id: "s", name: "search", args: { q: 1 } },
            { type: "server_tool_result", tool_call_id: "s", output: "x" },
          ],
        },
      ],
      'search(q:1) -> "x"',
    ],
    [
      "Pydantic AI",
      [
        {
          kind: "response",
          parts: [
            { part_kind: "builtin-tool-call", tool_name: "search", tool_call_id: "s", args: { q: 1 } },
            { part_kind: "builtin-tool-return", tool_call_id: "s", content: "x" },
          ],
        },
      ],
      'search(q:1) -> "x"',
    ],
  ])("%s", (_, data, step) => expect(stepsIn(data)).toEqual(["llm", step]));
});

describe("tokens", () => {
  const reply = (usage) => parseTrace([{ role: "assistant", content: "a", usage }]).total_tokens;

  test("Anthropic leaves the cache out of its input, and a gateway in front of it does not", () => {
    const cache = { cache_read_input_tokens: 30, cache_creation_input_tokens: 5 };
    expect(reply({ input_tokens: 100, output_tokens: 1, ...cache })).toMatchObject({
      prompt_tokens: 135,
      cached_tokens: 30,
      cache_write_tokens: 5,
    });
    expect(reply({ prompt_tokens: 135, completion_tokens: 1, ...cache }).prompt_tokens).toBe(135);
  });

  test("Gemini's thinking is output, and an unreadable count is an error", () => {
    expect(reply({ promptTokenCount: 9, candidatesTokenCount: 2, thoughtsTokenCount: 40 }).completion_tokens).toBe(42);
    expect(() => reply({ prompt_tokens: "many" })).toThrow(/\[0\].input_tokens is "many"/);
  });

  test("a loop merged into one response has only its last call's usage, so its total is unknown", () => {
    const run = parseTrace({
      input: [user],
      response: { object: "response", output: [ask, paid, says("ok")], usage: { input_tokens: 9 } },
    });
    expect([outline(run), compare(run, run).candidate_totals.tokens]).toEqual([
      ["llm", 'pay(amount:20) -> ""', "llm"],
      null,
    ]);
  });
});

describe("finding the conversation", () => {
  const messages = chat([[call("pay", { amount: 20 })]]);

  test.each([
    [{ values: { messages } }],
    [{ run: { result: { transcript: messages } } }],
    [{ input: messages.slice(0, 1), output: messages.slice(1) }],
    [{ input: messages.slice(0, 1), outputs: { messages } }],
  ])("wrapper %#", (data) => expect(stepsIn(data)).toEqual(stepsIn(messages)));

  test("two lists in unusual places are refused, and so is a call outside the list", () => {
    expect(() => parseTrace({ expected: messages, actual: messages })).toThrow(
      /several lists of messages: expected, actual/,
    );
    expect(() => parseTrace({ messages, pending: { x: { ...ask, call_id: "other" } } })).toThrow(
      /pending.x is a tool call outside/,
    );
  });

  test("exchanges that carry on are one run, and those that start again are not", async () => {
    const exchange = (input, output) => ({ request: { input }, response: { object: "response", output } });
    const repeating = [exchange([user], [ask]), exchange([user, ask, paid], [says("ok")])];
    const paying = ["llm", 'pay(amount:20) -> ""', "llm"];
    const stateful = [exchange([user], [ask]), exchange([paid], [says("ok")])];
    inFolder({
      log: jsonLines([repeating[0], exchange([user], [says("aside")]), repeating[1], ...stateful]),
      runs: jsonLines([messages, { messages }]),
    });
    expect((await loadRuns("log")).map(outline)).toEqual([paying, ["llm"], paying]);
    expect(await loadRuns("runs")).toHaveLength(2);
  });

  test("many parallel calls find their results in any order", () => {
    const [first, request, ...results] = chat([
      Array.from({ length: 50 }, (_, n) => call("get", { n }, `r${n}`)),
    ]).slice(0, -1);
    expect(stepsIn([first, request, ...results.reverse()]).slice(1)).toEqual(
      results.map((_, n) => `get(n:${n}) -> "r${n}"`),
    );
  });
});

describe("dialects", () => {
  test("Gemini: results pair by name, may have the model's role, and thoughts and partial events are no answer", () => {
    const event = (role, parts, extra = {}) => ({
      author: "a",
      invocation_id: "i",
      content: { role, parts },
      ...extra,
    });
    const run = parseTrace({
      events: [
        event("model", [
          { functionCall: { name: "a", id: "1" } },
          { function_call: { name: "transfer_to_agent", args: { agent_name: "b" } } },
        ]),
        event("model", [
          { functionResponse: { name: "transfer_to_agent", response: {} } },
          { functionResponse: { name: "a", response: { result: 1 } } },
        ]),
        { author: "a", invocation_id: "i" },
        event("model", [{ text: "ye" }], { partial: true }),
        event("model", [{ text: "hm", thought: true }, { text: "yes" }]),
      ],
    });
    expect(outline(run)).toEqual(["llm", "a() -> 1", "transfer_to_agent(agent_name:b) -> {}", "llm"]);
    expect([run.final_output, run.steps[2].metadata.handoff_to]).toEqual([{ result: "yes" }, "b"]);
  });

  test("LangChain: invalid calls, chunks, and calls kept only as the provider wrote them", () => {
    expect(
      stepsIn([
        ["user", "hi"],
        {
          type: "AIMessageChunk",
          content: "",
          tool_calls: [],
          invalid_tool_calls: [{ id: "1", name: "a", args: "{oops" }],
        },
        {
          type: "ai",
          content: "",
          additional_kwargs: { tool_calls: [{ id: "2", function: { name: "b", arguments: "{}" } }] },
        },
        {
          type: "ai",
          content: [{ type: "tool_use", id: "3", name: "c", input: {} }],
          tool_calls: [{ id: "3", name: "c", args: {} }],
        },
      ]),
    ).toEqual(["llm", "a(arguments:{oops)", "llm", "b()", "llm", "c()"]);
  });

  test("AutoGen: a thought is part of its reply, and a hand-off is kept", () => {
    const models_usage = { prompt_tokens: 5, completion_tokens: 1 };
    expect(
      stepsIn([
        { type: "ThoughtEvent", source: "a", content: "hm" },
        { type: "ToolCallRequestEvent", source: "a", models_usage, content: [{ id: "1", name: "f", arguments: "{}" }] },
        { type: "HandoffMessage", source: "a", target: "b", content: "over" },
        { type: "TextMessage", source: "person", models_usage: null, content: "go on" },
      ]),
    ).toEqual(["llm", "f()", "handoff(to:b)"]);
  });

  test("Gemini: the chunks of a stream are one call", () => {
    const chunk = (text, candidatesTokenCount, finishReason) => ({
      responseId: "r",
      candidates: [{ content: { role: "model", parts: [{ text }] }, finishReason }],
      usageMetadata: { promptTokenCount: 100, candidatesTokenCount },
    });
    const run = parseTrace([chunk("a", 1), chunk("b", 2, "STOP")]);
    expect([outline(run), tokensOf(run), run.final_output]).toEqual([["llm"], [100, 2], { result: "ab" }]);
  });

  test("LangGraph: a thread's history is one run", () => {
    const state = (count) => ({
      checkpoint: { thread_id: "1" },
      values: { messages: chat([[call("pay")]]).slice(0, count) },
    });
    expect(stepsIn([4, 2, 1, 0].map(state))).toEqual(["llm", 'pay() -> "ok"', "llm"]);
  });

  test("Bedrock, and a block that is no action", () => {
    expect(
      stepsIn([
        { role: "assistant", content: [{ text: "hm" }, { toolUse: { toolUseId: "1", name: "pay", input: { n: 1 } } }] },
        { role: "user", content: [{ toolResult: { toolUseId: "1", status: "error", content: [{ text: "no" }] } }] },
        { role: "assistant", stop_reason: "end_turn", content: [{ type: "compaction", content: "so far" }] },
      ]),
    ).toEqual(["llm", 'pay(n:1)! -> "no"', "llm"]);
  });

  test("Vercel AI SDK 4", () => {
    const made = { toolCallId: "1", toolName: "pay", args: { amount: 20 } };
    const expected = ["llm", 'pay(amount:20) -> "ok"'];
    expect(
      stepsIn({ steps: [{ finishReason: "tool-calls", toolCalls: [made], toolResults: [{ ...made, result: "ok" }] }] }),
    ).toEqual(expected);
    expect(stepsIn([{ role: "assistant", content: "", toolInvocations: [{ ...made, result: "ok" }] }])).toEqual([
      ...expected,
      "llm",
    ]);
  });
});

describe("logs", () => {
  test("Claude Code: a reply's lines are one call, with the last line's usage", () => {
    const line = (uuid, type, message, extra = {}) => ({
      uuid,
      parentUuid: "p",
      sessionId: "s",
      type,
      message: { role: type, ...message },
      ...extra,
    });
    const block = (uuid, id, content, output_tokens, extra) =>
      line(
        uuid,
        "assistant",
        { id, content: [content], usage: { input_tokens: 1, cache_read_input_tokens: 9, output_tokens } },
        extra,
      );
    const result = (uuid, tool_use_id, is_error) =>
      line(uuid, "user", { content: [{ type: "tool_result", tool_use_id, content: "x", is_error }] });
    const run = parseTrace([
      { type: "summary", summary: "earlier" },
      line("0", "user", { content: "<command-name>/clear</command-name>" }),
      line("1", "user", { content: "fix it" }),
      block("2", "m1", { type: "tool_use", id: "a", name: "Read", input: {} }, 1),
      result("3", "a", false),
      result("3", "a", false),
      block("4", "m1", { type: "tool_use", id: "b", name: "Task", input: {} }, 50),
      block("5", "m2", { type: "text", text: "sub" }, 7, { isSidechain: true, agentId: "helper" }),
      result("6", "b", true),
      line("7", "assistant", { model: "<synthetic>", content: [{ type: "text", text: "No response requested." }] }),
    ]);
    expect(outline(run)).toEqual(["llm", 'Read() -> "x"', 'Task()! -> "x"', "llm"]);
    expect([tokensOf(run), run.task_input, run.steps[3].metadata.agent]).toEqual([
      [20, 57],
      { input: "fix it" },
      "helper",
    ]);
  });

  test("Codex: each new total closes one model call", () => {
    const item = (payload) => ({ type: "response_item", payload });
    const count = (input_tokens) => ({
      type: "event_msg",
      payload: {
        type: "token_count",
        info: input_tokens && { total_token_usage: { input_tokens, output_tokens: input_tokens / 10 } },
      },
    });
    const said = (text) => item({ type: "message", role: "user", content: [{ type: "input_text", text }] });
    const run = parseTrace([
      { type: "session_meta", payload: { id: "s" } },
      ...[
        said("<environment_context>x"),
        said("fix it"),
        count(null),
        item(ask),
        item({ ...paid, output: "Exit code: 1" }),
      ],
      item({ type: "custom_tool_call", call_id: "c2", name: "apply_patch", input: "p" }),
      ...[
        count(100),
        item({ type: "ghost_snapshot" }),
        item({ type: "custom_tool_call_output", call_id: "c2", output: "ok" }),
        count(100),
      ],
      ...[item(says("done")), count(200), count(300)],
    ]);
    expect(outline(run)).toEqual(["llm", 'pay(amount:20) -> "Exit code: 1"', 'apply_patch(input:p) -> "ok"', "llm"]);
    expect([tokensOf(run), run.steps[3].tokens.prompt_tokens, run.task_input]).toEqual([
      [300, 30],
      200,
      { input: "fix it" },
    ]);
  });

  test("ATIF: results without ids, calls without a model, sub-agents and totals", () => {
    const step = (name, extra = {}) => ({
      source: "agent",
      message: "",
      tool_calls: [{ tool_call_id: name, function_name: name, arguments: {} }],
      ...extra,
    });
    const run = parseTrace({
      schema_version: "ATIF-v1.7",
      agent: { name: "lead" },
      steps: [
        step("old", { is_copied_context: true }),
        step("a", {
          metrics: { prompt_tokens: 5 },
          observation: { results: [{ content: "x", subagent_trajectory_ref: [{ trajectory_id: "t" }] }] },
        }),
        step("b", { llm_call_count: 0 }),
      ],
      subagent_trajectories: [{ trajectory_id: "t", agent: { name: "aide" }, steps: [step("c")] }],
      final_metrics: { total_prompt_tokens: 50 },
    });
    expect(outline(run)).toEqual(["llm", 'a() -> "x"', "llm", "c()", "b()"]);
    expect([run.steps[3].metadata.agent, tokensOf(run)[0]]).toEqual(["aide", 50]);
    expect(() => parseTrace({ schema_version: "ATIF-v2.0", steps: [] })).toThrow(/ATIF-v1.x/);
  });
});

test.each([
  [
    String.raw`{'a': "it's", 'b': 'say "None"\n\xe9\'', 3: [True, None, (1,), (2, 3)]}`,
    { a: "it's", b: 'say "None"\né\'', 3: [true, null, [1], [2, 3]] },
  ],
  ["['x', -1.5e3]", ["x", -1500]],
  ["{'when': datetime.date(2026, 1, 2)}", undefined],
  ["[note] it's fine", undefined],
])("the Python literal %s", (text, value) => expect(parsePythonLiteral(text)).toEqual(value));
