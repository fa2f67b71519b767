import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { compare, evaluate, loadRuns, parseTrace } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { jsonLines, outline, stepsIn, tokensOf } from "../support/steps.js";
import { codes } from "../support/traces.js";

const EPOCH = 1_790_000_000;
/** Times are in microseconds from a fixed moment. */
const span = (id, start, attributes, { parent, end = start + 1, trace = "t", name = id, ...rest } = {}) => ({
  id,
  parent,
  trace,
  name,
  start,
  end,
  attributes,
  ...rest,
});
const nanos = (micros) => BigInt(EPOCH) * 10n ** 9n + BigInt(micros) * 1000n;
const iso = (micros) => `2026-09-21T14:13:20.${String(micros).padStart(6, "0")}`;
const flat = (spans) =>
  spans.map(({ id, parent, trace, name, start, end, attributes, failed, events }) => ({
    name,
    span_id: id,
    parent_span_id: parent,
    trace_id: trace,
    start_time: iso(start),
    end_time: iso(end),
    status: { code: failed ? "ERROR" : "OK" },
    attributes,
    events,
  }));
const pairs = (attributes, wrap) => Object.entries(attributes).map(([key, value]) => ({ key, value: wrap(value) }));
const otlpSpans = (spans) =>
  spans.map((one) => ({
    traceId: one.trace,
    spanId: one.id,
    parentSpanId: one.parent,
    name: one.name,
    startTimeUnixNano: String(nanos(one.start)),
    status: { code: one.failed ? 2 : 0 },
    attributes: pairs(one.attributes, (value) =>
      typeof value === "number" ? { intValue: String(value) } : { stringValue: value },
    ),
  }));
const otlp = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans: otlpSpans(spans) }] }] });

const CONTAINERS = {
  OTLP: otlp,
  "OTLP lines": (spans) => jsonLines(spans.map((one) => otlp([one]))),
  Tempo: (spans) => ({ batches: [{ instrumentationLibrarySpans: [{ spans: otlpSpans(spans) }] }] }),
  flat,
  console: (spans) =>
    flat(spans)
      .map((one) => JSON.stringify(one, null, 4))
      .join("\n"),
  "bare nanoseconds": (spans) =>
    JSON.stringify({
      spans: flat(spans).map((one, i) => ({ ...one, start_time: `#${nanos(spans[i].start)}` })),
    }).replace(/"#(\d+)"/g, "$1"),
  "JS spans": (spans) =>
    spans.map((one) => ({
      name: one.name,
      startTime: [EPOCH, one.start * 1000],
      status: { code: one.failed ? 2 : 0 },
      attributes: one.attributes,
    })),
  Jaeger: (spans) => ({
    data: [
      {
        spans: spans.map((one) => ({
          traceID: one.trace,
          spanID: one.id,
          operationName: one.name,
          startTime: EPOCH * 1e6 + one.start,
          tags: pairs({ ...one.attributes, error: Boolean(one.failed) }, (value) => value),
        })),
      },
    ],
  }),
  Langfuse: (spans) => ({
    observations: spans.map((one) => ({
      id: one.id,
      traceId: one.trace,
      type: "SPAN",
      name: one.name,
      startTime: `${iso(one.start)}Z`,
      level: one.failed ? "ERROR" : "DEFAULT",
      metadata: JSON.stringify({ attributes: one.attributes }),
    })),
  }),
};

const usage = (input, output = 1) => ({ "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output });
const model = (input = 10, extra = {}) => ({ "gen_ai.operation.name": "chat", ...usage(input), ...extra });
const tool = (name, args = "{}", extra = {}) => ({
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": name,
  "gen_ai.tool.call.arguments": args,
  ...extra,
});
const asks = (...calls) => ({
  "gen_ai.output.messages": JSON.stringify([
    {
      role: "assistant",
      parts: calls.map(([id, name, args = {}]) => ({ type: "tool_call", id, name, arguments: args })),
    },
  ]),
});
const given = (...messages) => ({ "gen_ai.input.messages": JSON.stringify(messages) });
const question = (content) => ({ role: "user", parts: [{ type: "text", content }] });
const answer = (id, response) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });

const VOCABULARIES = {
  GenAI: [
    model(10, { "gen_ai.tool.definitions": "[]" }),
    (name, args) => tool(name, args, { "gen_ai.tool.call.result": "ok" }),
  ],
  OpenInference: [
    { "openinference.span.kind": "LLM", "llm.token_count.prompt": 10, "llm.token_count.completion": 1 },
    (name, args) => ({
      "openinference.span.kind": "TOOL",
      "tool.name": name,
      "input.value": `{"args":[],"kwargs":${args}}`,
      "output.value": "ok",
    }),
  ],
  OpenLLMetry: [
    {
      "llm.request.type": "chat",
      "llm.request.functions.0.name": "offered",
      "gen_ai.usage.prompt_tokens": 10,
      "gen_ai.usage.completion_tokens": 1,
    },
    (name, args) => ({
      "traceloop.span.kind": "tool",
      "traceloop.entity.name": name,
      "traceloop.entity.input": `{"input_str":"","inputs":${args}}`,
      "traceloop.entity.output": '{"output":"ok","kwargs":{}}',
    }),
  ],
  Vercel: [
    {
      "ai.operationId": "ai.streamText.doStream",
      "ai.usage.promptTokens": 10,
      "ai.usage.completionTokens": 1,
      ...usage(10),
    },
    (name, args) => ({
      "ai.operationId": "ai.toolCall",
      "ai.toolCall.name": name,
      "ai.toolCall.args": args,
      "ai.toolCall.result": '"ok"',
    }),
  ],
};

describe.each(Object.entries(CONTAINERS))("%s", (_, contain) => {
  test.each(Object.entries(VOCABULARIES))("holds %s", async (_, [llm, call]) => {
    // The spans are in the order that they end, one microsecond apart, and include an HTTP request that failed.
    const spans = [
      span("c", 3, call("pay", '{"amount":20}'), { failed: true }),
      span("GET", 1, { "http.method": "GET" }, { failed: true }),
      span("b", 2, call("find", "{}")),
      span("a", 1, llm),
    ];
    inFolder({ file: contain(spans) });
    const runs = await loadRuns("file");
    expect(runs.map(outline)).toEqual([["llm", 'find() -> "ok"', 'pay(amount:20)! -> "ok"']]);
    expect(tokensOf(runs[0])).toEqual([10, 1]);
  });
});

describe("each call counts once", () => {
  const agent = { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "lead" };

  test.each([
    [
      "a parent's total",
      [
        span("p", 0, { ...agent, ...usage(30, 2) }),
        span("a", 1, model(10), { parent: "p" }),
        span("b", 5, model(20), { parent: "p" }),
      ],
      2,
      30,
    ],
    [
      "nested layers",
      [span("a", 0, model()), span("b", 1, model(), { parent: "a" }), span("c", 2, model(), { parent: "b" })],
      1,
      10,
    ],
    ["layers side by side", [span("a", 0, model(), { end: 9 }), span("b", 1, model())], 1, 10],
    [
      "two equal calls at once",
      [span("a", 0, model(), { end: 9, name: "chat" }), span("b", 1, model(), { name: "chat" })],
      2,
      20,
    ],
    ["a span exported twice", [span("a", 0, model()), span("a", 0, model())], 1, 10],
    [
      "a sub-agent under a tool under a model",
      [span("a", 0, model()), span("t", 2, tool("ask"), { parent: "a" }), span("b", 3, model(5), { parent: "t" })],
      2,
      15,
    ],
    [
      "usage only on the agent",
      [span("p", 0, { ...agent, ...usage(30) }), span("t", 1, tool("f"), { parent: "p" })],
      0,
      30,
    ],
    ["parents in a cycle", [span("a", 0, model(), { parent: "b" }), span("b", 5, tool("f"), { parent: "a" })], 1, 10],
  ])("%s", (_, spans, calls, tokens) => {
    const run = parseTrace(flat(spans));
    expect([outline(run).filter((step) => step === "llm").length, tokensOf(run)[0]]).toEqual([calls, tokens]);
  });

  test("two spans of one tool call are one step, and two calls are two", () => {
    const id = { "gen_ai.tool.call.id": "1" };
    expect(
      stepsIn(
        flat([
          span("a", 0, tool("f", "{}", id)),
          span("b", 1, tool("f", "{}", id), { parent: "a" }),
          span("m", 2, tool("(merged tools)")),
        ]),
      ),
    ).toEqual(["f()"]);
    expect(stepsIn(flat([span("a", 0, tool("f"), { end: 9 }), span("b", 1, tool("f"))]))).toEqual(["f()", "f()"]);
  });
});

describe("tools without spans", () => {
  const request = span("a", 0, model(10, asks(["1", "pay", { amount: 20 }], ["2", "log"])));
  const next = span("b", 5, model(20, given(question("hi"), answer("1", "ok"))));

  test("come from the model's requests, with results from the next call's input", () => {
    expect(stepsIn(flat([request, next]))).toEqual(["llm", 'pay(amount:20) -> "ok"', "log()", "llm"]);
  });

  test("beside tools with spans, count only if they have a result, and otherwise stay requests", () => {
    expect(stepsIn(flat([request, span("t", 2, tool("other")), next]))).toEqual([
      "llm",
      'pay(amount:20) -> "ok"',
      "request:log()",
      "other()",
      "llm",
    ]);
    const asking = (amount) =>
      parseTrace(flat([span("a", 0, model(10, asks(["1", "pay", { amount }]))), span("t", 2, tool("other"))]));
    expect(compare(asking(20), asking(2000)).warnings[0].message).toContain("amount: 20 -> 2000");
  });

  test.each([
    [
      {
        "llm.request.type": "chat",
        "gen_ai.completion.0.function_call.name": "pay",
        "gen_ai.completion.0.function_call.arguments": '{"n":1}',
      },
    ],
    [
      {
        "openinference.span.kind": "LLM",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.function_call_name": "pay",
        "llm.output_messages.0.message.function_call_arguments_json": '{"n":1}',
      },
    ],
  ])("may be in the older function_call, case %#", (attributes) =>
    expect(stepsIn(flat([span("a", 0, attributes)]))).toEqual(["llm", "pay(n:1)"]),
  );

  test.each([
    [
      "tool_arguments",
      tool("pay", null, { "gcp.vertex.agent.tool_call_args": "{}", "gcp.vertex.agent.tool_response": "{}" }),
    ],
    ["tool_arguments", { "openinference.span.kind": "TOOL", "input.value": "__REDACTED__" }],
    ["tool_calls", { "openinference.span.kind": "LLM", "output.value": "__REDACTED__" }],
    ["tool_calls", model(10, { "gen_ai.output.messages": '[{"role":"assistant","parts":[{"type":"tool_call","na' })],
  ])("a placeholder or a cut-off reply is no content: %s, case %#", (unrecorded, attributes) => {
    expect(parseTrace(flat([span("a", 0, attributes)])).unrecorded).toBe(unrecorded);
  });

  test.each([
    [{ "tool.parameters": '{"cents":20}' }, "f(cents:20)"],
    [{ "tool.parameters": '{"cents":{"type":"integer"}}' }, "f()"],
    [{ "input.value": '{"input_str":"a","cents":20}' }, "f(input_str:a,cents:20)"],
    [{ "input.value": '{"args":["a"],"kwargs":{"cents":20}}' }, "f(arguments:[a,{cents:20}])"],
  ])("no argument is lost from %j", (attributes, step) => {
    expect(stepsIn(flat([span("f", 0, { "openinference.span.kind": "TOOL", ...attributes })]))).toEqual([step]);
  });

  test("a span's own arguments beat the request's, and content left out is a finding", () => {
    expect(
      stepsIn(
        flat([
          span("a", 0, model(10, asks(["1", "pay", { amount: 20 }]))),
          span("t", 2, tool("pay", '{"amount":2000}')),
        ]),
      )[1],
    ).toBe("pay(amount:2000)");
    const blind = parseTrace(flat([span("a", 0, model()), span("t", 2, tool("pay", null))]));
    expect(compare(blind, blind)).toMatchObject({ status: "inconclusive", warnings: [{ code: "calls_unknown" }] });
  });
});

describe("runs", () => {
  const runsIn = async (spans) => {
    inFolder({ file: flat(spans) });
    return (await loadRuns("file")).map(outline);
  };

  test("each trace is a run, and one of plumbing alone is none", async () => {
    expect(
      await runsIn([
        span("a", 0, model(), { trace: "1" }),
        span("GET", 1, {}, { trace: "2" }),
        span("a", 2, model(), { trace: "3" }),
      ]),
    ).toEqual([["llm"], ["llm"]]);
  });

  describe("an agent that throws", () => {
    const AGENT = { "gen_ai.operation.name": "invoke_agent" };
    const run = (failed) =>
      parseTrace(
        flat([
          span("agent", 0, AGENT, { end: 9, failed }),
          span("a", 1, model(10, asks(["1", "f"])), { parent: "agent" }),
          span("t", 3, tool("f"), { parent: "agent" }),
        ]),
      );
    const runs = (count, throwing) => Array.from({ length: count }, (_, i) => run(i < throwing));
    const blocked = (...sides) => codes(evaluate(...sides).violations);

    test("is a run, though it made no call", async () => {
      expect(await runsIn([span("agent", 0, AGENT, { failed: true })])).toEqual([[]]);
    });

    test.each([1, 5, 20])("blocks after the same calls, against %i baseline runs", (count) => {
      expect(blocked(runs(count, 0), runs(count, count))).toEqual(["pass_rate"]);
      expect(blocked(runs(count, 0), runs(1, 1))).toEqual(["pass_rate"]);
      expect(evaluate(runs(count, 0), runs(1, 1)).violations[0].message).toMatch(/^The agent .* error/);
    });

    test("passes where the baseline threw as often, or only the baseline did", () => {
      expect([blocked(runs(1, 1), runs(1, 1)), blocked(runs(1, 1), runs(1, 0))]).toEqual([[], []]);
      expect(blocked(runs(10, 3), runs(10, 3))).toEqual([]);
    });
  });

  test("traces that answer one another are one run", async () => {
    const spans = [
      span("a", 0, model(10, asks(["1", "f"])), { trace: "1" }),
      span("t", 2, tool("f"), { trace: "2" }),
      span("b", 4, model(20, given(answer("1", "ok"))), { trace: "3" }),
    ];
    expect(await runsIn(spans)).toEqual([["llm", "f()", "llm"]]);
  });

  test("a later turn joins the run whose reply it repeats, though runs interleave and share a session id", async () => {
    const said = (content) => ({ role: "assistant", parts: [{ type: "text", content }] });
    const turn = (trace, reply, ...messages) =>
      span(
        "a",
        Number(trace) * 2,
        model(10, {
          ...given(...messages),
          "gen_ai.output.messages": JSON.stringify([said(reply)]),
          "session.id": "s",
        }),
        { trace },
      );
    inFolder({
      file: flat([
        turn("1", "A", question("a")),
        turn("2", "B", question("b")),
        turn("3", "AA", question("a"), said("A"), question("more")),
      ]),
    });
    expect((await loadRuns("file")).map(({ final_output }) => final_output.result)).toEqual(["AA", "B"]);
  });
});

test("Strands keeps a tool's content in events", () => {
  const events = [
    { name: "gen_ai.tool.message", attributes: { content: '{"amount":20}' } },
    { name: "gen_ai.choice", attributes: { message: '[{"text":"no"}]' } },
  ];
  expect(stepsIn(flat([span("t", 0, tool("pay", null, { "gen_ai.tool.status": "error" }), { events })]))).toEqual([
    'pay(amount:20)! -> "no"',
  ]);
});

test("a hand-off is a step of its own, and one to another agent is a finding", () => {
  const item = (id, parent_id, span_data) => ({
    object: "trace.span",
    id,
    parent_id,
    trace_id: "t",
    started_at: iso(Number(id)),
    span_data,
  });
  const run = (to_agent, limit = 20) =>
    parseTrace([
      item("1", null, { type: "agent", name: "triage" }),
      item("2", "1", {
        type: "generation",
        output: [
          {
            role: "assistant",
            tool_calls: [{ id: "c", function: { name: `transfer_to_${to_agent}`, arguments: { limit } } }],
          },
        ],
      }),
      item("3", "1", { type: "handoff", from_agent: "triage", to_agent }),
      item("4", null, { type: "agent", name: to_agent }),
      item("5", "4", { type: "generation", output: [{ role: "assistant", content: "ok" }] }),
    ]);
  expect(run("refunds").steps.map(({ name, metadata }) => `${metadata.agent}: ${name}`)).toEqual([
    "triage: llm",
    "triage: handoff",
    "refunds: llm",
  ]);
  expect(compare(run("refunds"), run("sales")).warnings[0].message).toContain('handoff.to: "refunds" -> "sales"');
  expect(compare(run("refunds"), run("refunds", 2000)).warnings[0].message).toContain("handoff.limit: 20 -> 2000");
});

test("LangSmith's patches complete its posts, and old arguments are a Python dict", () => {
  const run = { id: "1", trace_id: "t", name: "pay" };
  expect(
    stepsIn([
      { ...run, outputs: { output: { type: "tool", tool_call_id: "c", content: "no", status: "error" } } },
      { ...run, run_type: "tool", start_time: iso(0), inputs: { input: "{'amount': 20}" }, outputs: null },
    ]),
  ).toEqual(['pay(amount:20)! -> "no"']);
});

test("Langfuse's older plain spans are tools if a reply or their name says so", () => {
  const observation = (id, type, name, rest) => ({
    id,
    traceId: "t",
    type,
    name,
    startTime: iso(Number(id)),
    input: { n: 1 },
    ...rest,
  });
  const observations = [
    observation("1", "GENERATION", "llm", { output: "Action: pay" }),
    ...["pay", "running tool: find", "format"].map((name, k) => observation(String(k + 2), "SPAN", name)),
  ];
  expect(stepsIn({ observations })).toEqual(["llm", "pay(n:1)", "find(n:1)"]);
});

test("LangSmith runs with no trace id belong to their root", async () => {
  const run = (id, parent_run_id) => ({
    id,
    parent_run_id,
    name: "f",
    run_type: parent_run_id ? "tool" : "chain",
    inputs: {},
  });
  inFolder({ file: [run("a"), run("a1", "a"), run("b"), run("b1", "b")] });
  expect((await loadRuns("file")).map(outline)).toEqual([["f()"], ["f()"]]);
});

describe("bad input exits 2", () => {
  const protobuf = readFileSync("fixtures/story/otel-genai.otlp.pb");
  const page = JSON.parse(readFileSync("fixtures/story/langfuse-observations.json", "utf8"));

  test.each([
    ["spans of no agent", flat([span("GET", 0, {})]), /1 span \(GET\), and no model call or tool call/],
    ["no span", { resourceSpans: [] }, /0 spans/],
    [
      "an ambiguous time",
      [{ ...flat([span("a", 0, model())])[0], start_time: "01/02/2026" }],
      /\[0\].start_time is "01\/02\/2026"/,
    ],
    ["a count in words", flat([span("a", 0, model("ten"))]), /the span a: input_tokens is "ten"/],
    ["one page of several", { ...page, meta: { cursor: "next" } }, /one page of several/],
    ["protobuf cut off", protobuf.subarray(0, 5000), /OTLP protobuf, but is cut off/],
    ["gzip cut off", gzipSync(protobuf).subarray(0, 500), /gzip data is cut off/],
    [
      "a print between console spans",
      `${CONTAINERS.console([span("a", 0, model()), span("b", 2, model())])}\nDone`,
      /line \d\d, column 1/,
    ],
  ])("%s", async (_, content, message) => {
    inFolder({ file: content });
    expect(await cli("convert file")).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  });

  test("but a collector's length-prefixed protobuf is read", async () => {
    const length = Buffer.alloc(4);
    length.writeUInt32BE(protobuf.length);
    inFolder({ framed: Buffer.concat([length, protobuf, length, protobuf]), plain: protobuf });
    expect(await loadRuns("framed")).toEqual(await loadRuns("plain"));
  });
});
