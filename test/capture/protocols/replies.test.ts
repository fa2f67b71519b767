import { describe, expect, test } from "vitest";
import { RequestRewriter } from "../../../src/capture/edits/rewrite.js";
import { rewriteBody } from "../../../src/capture/exchanges/rewrite-body.js";
import { mapPrompts } from "../../../src/capture/protocols/conversation.js";
import { decompressed } from "../../../src/capture/transports/decompress.js";
import { causesOf, exchange, requestOf, runOf, sse } from "./support.js";

const messages = [{ role: "user", content: "Pay." }];
const chat = (reply) =>
  exchange("POST https://openrouter.ai /api/v1/chat/completions", { model: "m", messages }, reply);

describe("OpenAI's Responses", () => {
  const CALL = { type: "function_call", call_id: "c1", name: "pay", arguments: "{}" };
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  const tools = (description) => ({
    type: "additional_tools",
    role: "developer",
    tools: [{ type: "function", name: "pay", description }],
  });
  const respond = (input, output, path = "/responses") =>
    exchange(`POST openai ${path}`, { model: "gpt-4o-mini", input }, { output, usage });

  test("a compaction costs its tokens, and repeats no call and no answer", () => {
    const history = [...messages, CALL, { type: "function_call_output", call_id: "c1", output: "ok" }];
    const said = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Paid." }] };
    const { steps, trace } = runOf([
      respond(messages, [CALL]),
      respond(history, [said]),
      respond(history, [CALL, said, { type: "compaction", encrypted_content: "x" }], "/responses/compact"),
    ]);
    expect(steps).toEqual(["llm", 'pay() -> "ok"', "llm", "llm"]);
    expect(trace).toMatchObject({ final_output: { result: "Paid." }, total_tokens: { total_tokens: 330 } });
  });

  test("items that steer the model are no calls, and a change in added tools names the tool", () => {
    const steering = [tools("Pays."), { type: "configuration_update" }, { type: "current_time_reminder" }];
    const recorded = respond([...steering, ...messages], [...steering, CALL]);
    expect(runOf([recorded])).toMatchObject({ steps: ["llm", "pay()"], warnings: [] });
    const body = { model: "gpt-4o-mini", input: [tools("Pays more."), ...steering.slice(1), ...messages] };
    expect(causesOf(recorded, { body })).toEqual(["the tool pay.description"]);
  });
});

describe("Anthropic's Messages", () => {
  const use = (id) => ({ type: "mcp_tool_use", id, name: "pay", server_name: "bank", input: { id } });

  test("a listing of an MCP server's tools is no call, in a reply or in a request", () => {
    const content = [{ type: "mcp_tool_listing", mcp_server_name: "bank", tools: [{ name: "pay", input_schema: {} }] }];
    const body = { model: "m", messages: [...messages, { role: "assistant", content }] };
    const run = runOf([exchange("POST anthropic /v1/messages", body, { content: [...content, use("a")] })]);
    expect(run).toMatchObject({ steps: ["llm", "pay(id:a)"], warnings: [] });
  });

  test("no streamed call is lost for want of an index, on Vertex AI too", () => {
    const events = [
      { type: "message_start", message: { role: "assistant", content: [use("a")] } },
      ...["b", "c"].flatMap((id) => [
        { type: "content_block_start", content_block: { ...use(id), input: {} } },
        { type: "content_block_delta", delta: { partial_json: `{"id":"${id}"}` } },
      ]),
      { type: "message_stop" },
    ];
    const line =
      "POST https://us-east5-aiplatform.googleapis.com /v1/projects/p/locations/l/publishers/anthropic/models/claude-sonnet-4@20250514:streamRawPredict";
    const { steps, trace } = runOf([exchange(line, { anthropic_version: "vertex-2023-10-16", messages }, sse(events))]);
    expect(steps).toEqual(["llm", "pay(id:a)", "pay(id:b)", "pay(id:c)"]);
    expect(trace.steps[0].metadata.model).toBe("claude-sonnet-4@20250514");
  });
});

describe("Gemini", () => {
  const generate = (reply) => exchange("POST gemini /models/gemini-2.5-flash:generateContent", { contents: [] }, reply);
  const candidate = (parts, more) => ({ candidates: [{ content: { role: "model", parts }, ...more }] });

  test("a tool that Google ran is one call, with its result", () => {
    const parts = [
      { toolCall: { id: "s", toolType: "GOOGLE_SEARCH_WEB", args: { queries: ["tea"] } } },
      { toolResponse: { id: "s", toolType: "GOOGLE_SEARCH_WEB", response: { hits: 1 } } },
      { text: "Tea." },
    ];
    const { steps, trace } = runOf([generate(candidate(parts, { groundingMetadata: { webSearchQueries: ["tea"] } }))]);
    expect([steps, trace.final_output]).toEqual([
      ["llm", 'google_search(queries:[tea]) -> {"hits":1}'],
      { result: "Tea." },
    ]);
  });

  test("a malformed call is a failed step, no outage, and a failed tool unless the model is asked again", () => {
    const malformed = generate({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] });
    expect(runOf([malformed]).steps).toEqual(["llm!", "invalid_tool_call()!"]);
    const { steps, trace, outage } = runOf([malformed, generate(candidate([{ text: "Hi." }]))]);
    expect([steps, outage, trace.steps[0].error_message]).toEqual([
      ["llm!", "llm"],
      undefined,
      "MALFORMED_FUNCTION_CALL",
    ]);
  });

  test("arguments that are streamed by their paths are joined, and are rewritten in their own call", () => {
    const piece = (jsonPath, value) => ({ partialArgs: [{ jsonPath, ...value }], willContinue: true });
    const call = (name) => [
      { name: "mail", willContinue: true },
      piece("$.to[0].name", { stringValue: name.slice(0, 1), willContinue: true }),
      piece("$.to[0].name", { stringValue: name.slice(1), willContinue: true }),
      piece("$.to[0].name", { stringValue: "" }),
      piece("$['copies']", { numberValue: 0 }),
      {},
    ];
    const chunks = [...call("Kim"), ...call("Lee")].map((functionCall) => candidate([{ functionCall }]));
    const streamed = generate(sse([...chunks, candidate([], { finishReason: "STOP" })]));
    streamed.response.body = rewriteBody(streamed.response.body, (text) => text.replace("Lee", "Sam"));
    expect(runOf([streamed]).steps).toEqual([
      "llm",
      "mail(to:[{name:Kim}],copies:0)",
      "mail(to:[{name:Sam}],copies:0)",
    ]);
  });

  test("an interaction gives its own steps and not its request's, and a miss names the result", () => {
    const text = (text) => [{ type: "text", text }];
    const input = (result) => [
      { type: "user_input", content: text("Pay.") },
      { type: "model_output", content: text("Looking.") },
      { type: "function_call", id: "c1", name: "find", arguments: {} },
      { type: "function_result", call_id: "c1", result },
    ];
    const steps = [
      ...input({ total: 20 }),
      { type: "thought", summary: text("Hm.") },
      { type: "mcp_server_tool_call", id: "c2", name: "pay", server_name: "bank", arguments: { amount: 20 } },
      { type: "mcp_server_tool_result", call_id: "c2", result: "paid" },
      { type: "code_execution_call", id: "c3", arguments: { code: "1/0" } },
      { type: "code_execution_result", call_id: "c3", result: "no", is_error: true },
      { type: "model_output", content: text("Paid.") },
    ];
    const body = (total) => ({ model: "m", input: input({ total }) });
    const recorded = exchange("POST gemini /interactions", body(20), { id: "i", status: "completed", steps });
    expect(runOf([recorded])).toMatchObject({
      steps: ["llm", 'pay(amount:20) -> "paid"', 'code_execution(code:1/0)! -> "no"'],
      trace: { task_input: { input: "Pay." }, final_output: { result: "Paid." } },
      warnings: [],
    });
    expect(causesOf(recorded, { body: body(25) })).toEqual(["the result of find, at total"]);
    expect(JSON.stringify(mapPrompts(steps, () => "PROMPT")).match(/PROMPT/g)).toHaveLength(1);
  });
});

describe("chat completions", () => {
  const named = (name, text = "", more = {}) => ({ function: { name, arguments: text }, ...more });
  const more = (text, rest) => named(undefined, text, rest);
  const streamOf = (pieces) =>
    chat(
      sse([
        ...pieces.map((piece) => ({ choices: [{ delta: { tool_calls: [piece] } }] })),
        { choices: [{ finish_reason: "stop" }] },
      ]),
    );

  test.each([
    ["whole calls", [named("pay", '{"n":1}'), named("pay", '{"n":2}')]],
    ["whole calls as objects", [named("pay", { n: 1 }), named("pay", { n: 2 })]],
    ["a name and then pieces", [named("pay"), more('{"n"'), more(":1}"), named("pay"), more('{"n":'), more("2}")]],
    ["the name in every piece", [named("pay", '{"n"'), named("pay", ":1}"), named("pay", '{"n":2}'), named("pay")]],
    ["one index for all", [named("pay", '{"n":1}', { index: 0 }), named("pay", '{"n":2}', { index: 0 })]],
    [
      "an index at first only",
      [named("pay", "", { index: 0 }), more('{"n":1}'), named("pay", "", { index: 1 }), more('{"n":2}')],
    ],
    [
      "ids that interleave",
      [
        named("pay", "", { id: "a" }),
        named("pay", "", { id: "b" }),
        more('{"n":1}', { id: "a" }),
        more('{"n":2}', { id: "b" }),
      ],
    ],
    ["one id for all", [named("pay", '{"n":1}', { id: "0" }), named("pay", '{"n":2}', { id: "0" })]],
  ])("two streamed calls stay two, with %s", (_, pieces) => {
    expect(runOf([streamOf(pieces)]).steps).toEqual(["llm", "pay(n:1)", "pay(n:2)"]);
  });

  test("calls with no arguments, no index and no id are told apart by their names", () => {
    expect(runOf([streamOf([named("look"), named("wipe")])]).steps).toEqual(["llm", "look()", "wipe()"]);
  });

  test("a rewritten id stays in its own call", () => {
    const streamed = streamOf([named("pay", '{"to":"A-1"}'), named("wipe", '{"to":"B'), more('-2"}')]);
    streamed.response.body = rewriteBody(streamed.response.body, (text) => text.replace("B-2", "B-3"));
    expect(runOf([streamed]).steps).toEqual(["llm", "pay(to:A-1)", "wipe(to:B-3)"]);
  });

  test("an error inside a 200 is an outage", () => {
    const choices = [
      { message: { content: "" }, finish_reason: "stop", error: { code: 502, message: "Provider down" } },
    ];
    for (const reply of [{ choices }, sse([{ choices }]), { error: { message: "Provider down" } }])
      expect(runOf([chat(reply)]).outage).toBe("Provider down");
    const error = { message: "Provider down" };
    for (const reply of [
      { status: "failed", errors: [error] },
      { status: "completed", steps: [{ type: "model_output", error }] },
    ])
      expect(runOf([exchange("POST gemini /interactions", { model: "m" }, reply)]).outage).toBe("Provider down");
  });

  test("a swap reaches a model at any origin, and leaves a path that names none", () => {
    const parsed = requestOf("POST https://x.services.ai.azure.com /models/chat/completions", { model: "a", messages });
    const request = { url: parsed.path, headers: {} };
    const sent = new RequestRewriter([{ kind: "model_swap", model: "b" }]).rewrite(
      request,
      Buffer.alloc(0),
      () => parsed,
    );
    expect([request.url, JSON.parse(sent).model]).toEqual([parsed.path, "b"]);
  });
});

describe("zstd", () => {
  // The reference compressor made this of `"Refund O-7781. " * 20`.
  const frame = Buffer.from("28b52ffd602c00b5000078526566756e64204f2d373738312e2001001aa2ce3a", "hex");
  /** A frame of blocks that each repeat one byte 131,072 times. */
  const repeating = (blocks, window) =>
    Buffer.from(`28b52ffd00${window}${"02001061".repeat(blocks - 1)}03001061`, "hex");

  test("a body is read, in one frame or several", () => {
    expect(String(decompressed(frame, "zstd"))).toBe("Refund O-7781. ".repeat(20));
    expect(decompressed(Buffer.concat([frame, repeating(2, "38")]), "zstd")).toHaveLength(300 + 2 * 131_072);
  });

  test("a body that is damaged, or would fill the memory, is refused", () => {
    for (const bytes of [frame.subarray(0, -3), Buffer.from("plain text")])
      expect(() => decompressed(bytes, "zstd")).toThrow("marked as zstd, but is not");
    for (const bytes of [repeating(800, "38"), repeating(1, "a0")])
      expect(() => decompressed(bytes, "zstd")).toThrow("larger than");
  });
});
