import { resolve } from "node:path";
import { Readable } from "node:stream";
import {
  BedrockRuntimeClient,
  ConverseStreamCommand,
  InvokeModelWithResponseStreamCommand,
} from "@aws-sdk/client-bedrock-runtime";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RequestRewriter } from "../../../src/capture/edits/rewrite.js";
import { streamChunks } from "../../../src/capture/exchanges/event-streams.js";
import { redactExchanges } from "../../../src/capture/exchanges/redact.js";
import { responseBody } from "../../../src/capture/transports/http/bodies.js";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { restoredBody, storedBody } from "../../../src/project/store/cassette/bodies.js";
import { agentdiff, KEY, read } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { controlsFor } from "../../support/controls.js";
import { secureServer, trusting } from "../../support/https.js";
import {
  AWS_STREAM,
  awsFrame,
  causesOf,
  chunkFrames,
  codec,
  converseEvents,
  converseFrames,
  exchange,
  requestOf,
  runOf,
} from "./support.js";

const AGENT = resolve("test/capture/agents/bedrock.mjs");
const ORIGIN = "https://bedrock-runtime.us-east-1.amazonaws.com";
const CLAUDE = "us.anthropic.claude-sonnet-4-20250514-v1:0";
const at = (operation, model = CLAUDE) => `POST ${ORIGIN} /model/${encodeURIComponent(model)}/${operation}`;
const TASK = { role: "user", content: [{ text: "Refund O-7781." }, { cachePoint: { type: "default" } }] };
const ASKED = { messages: [TASK] };
const USAGE = { inputTokens: 100, outputTokens: 10, totalTokens: 110 };
const refund = (input, toolUseId = "t1") => ({ toolUse: { toolUseId, name: "refund", input } });
const replyOf = (content, more) => ({ output: { message: { role: "assistant", content } }, usage: USAGE, ...more });

/** What AWS's client makes of a recorded stream, once it has been stored and loaded. */
async function decodedByClient(body, Command) {
  const chunks = streamChunks(restoredBody(JSON.parse(JSON.stringify(storedBody(body)))));
  const response = { statusCode: 200, headers: { "content-type": AWS_STREAM }, body: Readable.from(chunks) };
  const client = new BedrockRuntimeClient({
    endpoint: "http://127.0.0.1",
    region: "us-east-1",
    credentials: { accessKeyId: "dummy", secretAccessKey: "dummy" },
    requestHandler: { handle: async () => ({ response }) },
  });
  const answer = await client.send(new Command({ modelId: CLAUDE, body: "{}" }));
  return Readable.from(answer.stream ?? answer.body).toArray();
}

describe("Converse", () => {
  test.each([
    ["converse", (content) => replyOf(content)],
    ["converse-stream", (content) => converseFrames(converseEvents(content))],
    ["invoke", (content) => replyOf(content)],
    ["invoke-with-response-stream", (content) => chunkFrames(converseEvents(content))],
  ])("its messages give steps, tokens and cost at %s", (operation, answer) => {
    const content = [{ text: "One moment." }, refund({ amount: 20 }), refund({ amount: 5 }, "t2")];
    const results = [
      { toolResult: { toolUseId: "t2", content: [{ text: "card expired" }], status: "error" } },
      { toolResult: { toolUseId: "t1", content: [{ json: { paid: 20 } }] } },
    ];
    const messages = [TASK, { role: "assistant", content }, { role: "user", content: results }];
    const { steps, trace, warnings } = runOf([
      exchange(at(operation, "amazon.nova-pro-v1:0"), { system: [{ text: "Be kind." }], ...ASKED }, answer(content)),
      exchange(at(operation, "amazon.nova-pro-v1:0"), { messages }, answer([{ text: "Refunded." }])),
    ]);
    expect(steps).toEqual(["llm", 'refund(amount:20) -> {"paid":20}', 'refund(amount:5)! -> "card expired"', "llm"]);
    expect(trace.steps[0].metadata.prompts.map(({ text }) => text)).toEqual(["Be kind.", "Refund O-7781."]);
    expect(trace).toMatchObject({ final_output: { result: "Refunded." }, total_tokens: { total_tokens: 220 } });
    expect([trace.total_tokens.estimated_cost_usd > 0, warnings]).toEqual([true, []]);
  });

  test("cached tokens count on top of the input, and the reason for stopping is read", () => {
    const usage = { ...USAGE, cacheReadInputTokens: 30, cacheWriteInputTokens: 20 };
    const cited = { citationsContent: { content: [{ text: "So it says." }], citations: [] } };
    const stepOf = (more) => runOf([exchange(at("converse"), ASKED, replyOf([cited], more))]);
    expect(stepOf({ usage, stopReason: "max_tokens" }).trace.steps[0]).toMatchObject({
      output_payload: { result: "So it says." },
      tokens: { prompt_tokens: 150, cached_tokens: 30, cache_write_tokens: 20 },
      metadata: { cut_off: true },
    });
    expect(stepOf({ stopReason: "malformed_tool_use" })).toMatchObject({
      steps: ["llm!", "invalid_tool_call()!"],
      outage: undefined,
    });
  });

  test("a tool that Bedrock runs itself has its result in the same stream", () => {
    const [start, ...rest] = converseEvents([refund({ amount: 20 })]);
    const result = [
      { contentBlockStart: { contentBlockIndex: 1, start: { toolResult: { toolUseId: "t1", status: "success" } } } },
      { contentBlockDelta: { contentBlockIndex: 1, delta: { toolResult: [{ text: "paid" }] } } },
      { contentBlockDelta: { contentBlockIndex: 2, delta: { reasoningContent: { text: "Hm." } } } },
    ];
    const frames = converseFrames([start, ...rest.slice(0, -2), ...result, ...rest.slice(-2)]);
    expect(runOf([exchange(at("converse-stream"), ASKED, frames)])).toMatchObject({
      steps: ["llm", 'refund(amount:20) -> "paid"'],
      unread: undefined,
    });
  });

  test("a miss names the system prompt, the tool, the result, the setting or the model", () => {
    const spec = (name, description) => ({ toolSpec: { name, description } });
    const body = ({ system = "Be kind.", about = "Pays.", paid = 20, more = [], choice = "auto", turn = 1 } = {}) => {
      const results = [
        ["t1", paid],
        ["t2", 5],
      ].map(([toolUseId, paid]) => ({
        toolResult: { toolUseId, content: [{ json: { paid } }] },
      }));
      const calls = { role: "assistant", content: [refund({}), refund({}, "t2")] };
      return {
        system: [{ text: system }],
        toolConfig: {
          tools: [spec("refund", about), ...more, TASK.content[1]],
          toolChoice: { [choice]: { name: "x" } },
        },
        messages: [TASK, calls, { role: "user", content: turn > 0 ? results : results.reverse() }],
      };
    };
    const recorded = exchange(at("converse"), body(), replyOf([]));
    const changed = (change) => causesOf(recorded, { body: body(change) });
    expect(changed({ turn: -1 })).toEqual([]);
    expect(changed({ system: "Be generous." })).toEqual(["the system prompt"]);
    expect(changed({ about: "Pays back." })).toEqual(["the tool refund.description"]);
    expect(changed({ more: [spec("close", "Closes.")] })).toEqual(["the tool close"]);
    expect(changed({ paid: 2000 })).toEqual(["the result of refund, at paid"]);
    expect(changed({ choice: "tool" })).toContain("the parameter toolConfig.toolChoice.tool");
    expect(causesOf(recorded, requestOf(at("converse", "amazon.nova-pro-v1:0")))).toEqual(["the model"]);
  });
});

describe("InvokeModel", () => {
  const messages = [{ role: "user", content: "Refund O-7781." }];
  const metrics = { "amazon-bedrock-invocationMetrics": { inputTokenCount: 100, outputTokenCount: 10 } };
  const toolUse = { type: "tool_use", id: "t1", name: "refund", input: { amount: 20 } };
  const claude = { role: "assistant", model: "claude-sonnet-4", usage: { input_tokens: 100, output_tokens: 10 } };
  const tool_calls = [{ id: "t1", index: 0, function: { name: "refund", arguments: '{"amount":20}' } }];
  const [forClaude, OSS] = [{ anthropic_version: "bedrock-2023-05-31", messages }, "openai.gpt-oss-120b-1:0"];

  test.each([
    ["Anthropic's body", at("invoke"), forClaude, { ...claude, content: [toolUse] }],
    [
      "Anthropic's stream",
      at("invoke-with-response-stream"),
      forClaude,
      chunkFrames([
        { type: "message_start", message: { ...claude, content: [] } },
        { type: "content_block_start", index: 0, content_block: { ...toolUse, input: {} } },
        { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: '{"amount":20}' } },
        { type: "message_stop", ...metrics },
      ]),
    ],
    ["OpenAI's body", at("invoke", OSS), { messages }, { choices: [{ message: { tool_calls } }], usage: USAGE }],
    [
      "OpenAI's stream",
      at("invoke-with-response-stream", OSS),
      { messages },
      chunkFrames([{ choices: [{ delta: { tool_calls } }] }, { choices: [{ finish_reason: "stop" }], ...metrics }]),
    ],
    [
      "a stream of messages",
      at("invoke-with-response-stream", "mistral.mistral-large-2402-v1:0"),
      { messages },
      chunkFrames([{ choices: [{ message: { tool_calls }, stop_reason: "tool_calls" }], ...metrics }]),
    ],
  ])("%s is read and priced", (_, line, body, reply) => {
    const { steps, trace, outage } = runOf([exchange(line, body, reply)]);
    expect([steps, outage]).toEqual([["llm", "refund(amount:20)"], undefined]);
    expect(trace.total_tokens).toMatchObject({ total_tokens: 110, estimated_cost_usd: expect.any(Number) });
    expect(line).toContain(encodeURIComponent(trace.steps[0].metadata.model));
  });

  test("any other body is an unread call, but an embedding is no call", () => {
    const unreadAt = (model, body) => runOf([exchange(at("invoke", model), body, { generation: "Hi." })]).unread;
    expect(unreadAt("meta.llama3-8b-instruct-v1:0", { prompt: "Hi" })).toHaveLength(1);
    expect(unreadAt("cohere.command-r-v1:0", { messages })).toHaveLength(1);
    expect(unreadAt("amazon.titan-embed-text-v2:0", { inputText: "Hi" })).toBeUndefined();
  });
});

test("a model has its price by its id, its profile or its ARN, unless that hides it", () => {
  const costOf = (model) =>
    runOf([exchange(at("converse", model), ASKED, replyOf([]))]).trace.total_tokens.estimated_cost_usd;
  const arn = (resource) => `arn:aws:bedrock:us-east-1:123456789012:${resource}`;
  const names = [
    CLAUDE.slice(3),
    `us-gov${CLAUDE.slice(2)}`,
    arn(`inference-profile/${CLAUDE}`),
    arn(`foundation-model/${CLAUDE.slice(3)}`),
  ];
  expect(costOf(CLAUDE)).toBeGreaterThan(0);
  expect(names.map(costOf)).toEqual(names.map(() => costOf(CLAUDE)));
  expect(costOf(arn("application-inference-profile/a1b2c3"))).toBeUndefined();
});

describe("the event stream", () => {
  const events = converseEvents([{ text: "Déjà payé." }, refund({ amount: 20 })]);
  const bodyOf = (frames, operation = "converse-stream") => exchange(at(operation), ASKED, frames).response.body;

  test("is stored as JSON without its padding, and AWS's client reads it back", async () => {
    const body = bodyOf(converseFrames(events));
    expect(storedBody(body)).toEqual(storedBody(bodyOf(converseFrames(events))));
    expect(storedBody(body).aws[0]).toEqual({ event: "messageStart", json: { role: "assistant" } });
    expect(await decodedByClient(body, ConverseStreamCommand)).toEqual(events);
    expect(bodyOf(awsFrame("metadata", '{"a":20.0,"p":"abc","z":{"p":"x"}}')).events[0].data).toBe(
      '{"a":20.0,"z":{"p":"x"}}',
    );
  });

  test("loses a secret that is split over chunks, and keeps its checksums right", async () => {
    const frames = chunkFrames(converseEvents([{ text: `Use ${KEY} now.` }]));
    const [{ response }] = redactExchanges(
      [exchange(at("invoke-with-response-stream"), ASKED, frames)],
      new Redactor(),
    );
    const chunks = await decodedByClient(response.body, InvokeModelWithResponseStreamCommand);
    const texts = chunks.map(({ chunk }) => JSON.parse(Buffer.from(chunk.bytes)).contentBlockDelta?.delta.text ?? "");
    expect(texts.join("")).toBe("Use [REDACTED] now.");
  });

  const begun = converseFrames(events.slice(0, 3));
  const text = (value) => ({ type: "string", value });
  const headers = {
    ":message-type": text("error"),
    ":error-code": text("InternalFailure"),
    ":error-message": text("Oops"),
  };

  test.each([
    [
      awsFrame("throttlingException", { message: "Slow down" }, "exception"),
      "throttlingException: Slow down",
      "ThrottlingException",
    ],
    [codec.encode({ headers, body: Buffer.alloc(0) }), "InternalFailure: Oops", "InternalFailure"],
  ])("a failure in it is an outage, and is thrown again in a replay (%#)", async (frame, outage, name) => {
    const failed = exchange(at("converse-stream"), ASKED, Buffer.concat([begun, frame]));
    expect(runOf([failed]).outage).toBe(outage);
    await expect(decodedByClient(failed.response.body, ConverseStreamCommand)).rejects.toMatchObject({ name });
  });

  test("a stream that stops early or is damaged is an outage, as is throttling with no retry", () => {
    const whole = converseFrames(events);
    const damaged = Buffer.from(whole).fill(1, 200, 201);
    for (const frames of [begun, whole.subarray(0, 200), damaged, Buffer.alloc(0)])
      expect(runOf([exchange(at("converse-stream"), ASKED, frames)]).outage).toBe("The answer broke off.");
    const throttled = exchange(at("converse"), ASKED, { message: "Too many requests" }, { status: 429 });
    expect(runOf([throttled]).outage).toBe("HTTP 429: Too many requests");
    expect(runOf([throttled, exchange(at("converse"), ASKED, replyOf([]))])).toMatchObject({
      steps: ["llm"],
      outage: undefined,
    });
  });

  test("bytes in an older cassette are read, and another service's stream is kept as it is", () => {
    const old = exchange(at("converse-stream"), ASKED, {});
    old.response.body = converseFrames(events);
    expect(runOf([old]).steps).toEqual(["llm", "refund(amount:20)"]);
    const binary = awsFrame("chunk", { bytes: "/w==" });
    expect(Buffer.from(responseBody(binary, AWS_STREAM, false))).toEqual(binary);
    const cited = awsFrame("chunk", { attribution: { citations: [] }, bytes: "SGk=" });
    expect(streamChunks(responseBody(cited, AWS_STREAM, false))).toEqual([cited]);
  });

  test("no payload makes reading throw", () => {
    const types = fc.constantFrom("chunk", "contentBlockStart", "contentBlockDelta", "messageStop", "metadata");
    const inner = fc.dictionary(
      fc.constantFrom("toolUse", "toolResult", "text", "other"),
      fc.jsonValue({ maxDepth: 1 }),
    );
    const payload = fc.dictionary(
      fc.constantFrom("start", "delta", "bytes", "p", "contentBlockIndex"),
      fc.oneof(inner, fc.jsonValue({ maxDepth: 1 })),
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(types, payload)), (parts) => {
        const frames = Buffer.concat(parts.map(([type, value]) => awsFrame(type, value)));
        expect(runOf([exchange(at("converse-stream"), ASKED, frames)]).steps[0]).toMatch(/^llm/);
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

test("a swap changes the model in the path, unless that would break a signature", () => {
  const swap = (authorization, edit) => {
    const parsed = requestOf(at("converse"), ASKED);
    const request = { url: parsed.path, headers: { authorization } };
    new RequestRewriter([{ kind: "model_swap", ...edit }]).rewrite(request, Buffer.from("{}"), () => parsed);
    return decodeURIComponent(request.url);
  };
  const signed = "AWS4-HMAC-SHA256 Credential=dummy";
  expect(swap("Bearer key", { model: "amazon.nova-pro-v1:0", replaces: CLAUDE })).toBe(
    "/model/amazon.nova-pro-v1:0/converse",
  );
  expect(swap(signed, { model: CLAUDE })).toBe(`/model/${CLAUDE}/converse`);
  expect(() => swap(signed, { model: "amazon.nova-pro-v1:0" })).toThrow("AWS_BEARER_TOKEN_BEDROCK");
});

test("with AWS's client, an unchanged agent replays, and a hundredfold refund is blocked, with no control", async () => {
  const model = await secureServer(({ body: { system, messages } }, response, count) => {
    const amount = system[0].text.includes("cents") ? 2000 : 20;
    const content = messages.length > 1 ? [{ text: "Refunded." }] : [refund({ amount })];
    // The second run, which the cassette holds, is throttled once.
    if (count === 3) response.writeHead(429, { "x-amzn-errortype": "ThrottlingException" }).end('{"message":"Slow"}');
    else response.writeHead(200, { "content-type": AWS_STREAM }).end(converseFrames(converseEvents(content)));
  });
  inFolder({ "agentdiff.toml": `[scenario.refund]\ncommand = ${JSON.stringify(["node", AGENT])}\n` });
  const env = { BEDROCK_URL: model.url, AWS_EC2_METADATA_DISABLED: "true", ...trusting() };
  expect((await agentdiff("record refund -n 2", env)).code).toBe(0);
  expect(read("baselines/refund.cassette.json")).toMatch(/ThrottlingException.*"contentBlockDelta"/s);
  expect((await agentdiff("check --offline", env)).stdout).toMatch(/^PASS/);
  expect(model.requests).toHaveLength(5);
  const changed = { ...env, PROMPT: "Amounts are in cents." };
  const { code, stdout } = await agentdiff("check --max-trials 1", changed);
  expect([code, stdout]).toEqual([1, expect.stringContaining("refund.amount: 20 -> 2000")]);
  const { find } = await controlsFor(model, { env: changed });
  expect((await find()).reason).toContain("gives no control: the model call is signed with AWS credentials");
});
