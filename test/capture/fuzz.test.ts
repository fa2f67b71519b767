// What comes to the proxy and the receiver. No agent runs.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as replies from "../../fixtures/generators/scripted-replies.mjs";
import * as streams from "../../fixtures/generators/scripted-streams.mjs";
import { parseDocument } from "../../src/adapters/document.js";
import { Journal } from "../../src/capture/exchanges/journal.js";
import { captureOf } from "../../src/capture/result/capture.js";
import { recordedRequest, recordedResponse } from "../../src/capture/transports/http/messages.js";
import { spanExportsIn } from "../../src/capture/transports/spans.js";
import { parseJson } from "../../src/core/json.js";
import { readTrace } from "../../src/core/read-trace.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { cassetteText, parseCassette } from "../../src/project/store/cassette/format.js";
import { FUZZ_OPTIONS, fuzz } from "../support/fuzz.js";
import { mutate, mutateBytes, mutateJson, pick } from "../support/mutations.js";

const usage = { input: 100, cached: 0, output: 10 };
const calls = ["lookup", "refund"].map((name, i) => ({ id: `c${i}`, name, args: { order: "A-1001", amount: 20 } }));
const TURNS = [
  { number: 0, usage, calls },
  { number: 1, usage, calls: [], text: "Refunded 20 as store credit." },
];
const body = {
  model: "m",
  messages: [{ role: "user", content: "Hi" }],
  stream_options: { include_obfuscation: false },
};
const ANSWERS = [
  ["openai", "/chat/completions", replies.chatCompletion, streams.chatStream],
  ["openai", "/responses", replies.response, streams.responseStream],
  ["anthropic", "/v1/messages", replies.anthropicMessage, streams.anthropicStream],
  ["gemini", "/v1beta/models/m:streamGenerateContent", replies.geminiResponse, streams.geminiStream],
  ["ollama", "/api/chat", replies.ollamaChat, streams.ollamaStream],
].flatMap(([upstream, path, reply, stream]) =>
  TURNS.map((turn) => {
    const whole = reply(turn, "m", body);
    return { request: { kind: "http", upstream, method: "POST", path, body }, whole, ...stream(whole, body) };
  }),
);

async function capture({ journal = new Journal(), spanExports = [] }) {
  const recording = {
    id: "0",
    journal,
    spanExports,
    redactor: new Redactor(undefined, {}),
    wrappedFunctions: new Map(),
    localServers: [],
  };
  const launch = { agent: { command: "agent" }, name: "agent", cwd: "." };
  const run = { launch, recording, period: { start: 0, end: 1 }, duration: 1, traceFile: "no such file" };
  const { trace, cassette, outage } = await captureOf(
    { ...run, ending: { stdout: "", stderr: "" } },
    { settings: {}, readOptions: {}, warn() {} },
  );
  expect(() => readTrace(trace, () => {})).not.toThrow();
  const text = cassetteText(cassette, "c.json");
  expect(() => parseCassette(parseJson(text), "c.json")).not.toThrow();
  return {
    text,
    outage,
    work: trace.steps.map(({ name, input_payload, output_payload }) => [name, input_payload, output_payload]),
  };
}

function answered(request, type, content, ending = "whole") {
  const journal = new Journal();
  const relayed = { status: 200, headers: { "content-type": type }, bytes: Buffer.from(content), ending };
  Object.assign(journal.beginHttp(request, 0), { response: recordedResponse(request, relayed), end: 1 });
  return capture({ journal });
}

test("a damaged answer or request is refused, or gives a run that can be stored", FUZZ_OPTIONS, () =>
  fuzz("model answers", 150, (next) => {
    const { request, whole, contentType, frames } = pick(ANSWERS, next);
    const at = Math.floor(next() * frames.length);
    const damagedFrame = () => frames[at].replace(/\{.*\}/, (json) => mutateJson(json, next));
    const damagedRequest = () => {
      const messages = [
        ...body.messages,
        whole.choices?.[0].message ?? whole,
        { role: "tool", tool_call_id: "c0", content: "ok" },
      ];
      const sent = mutate(Buffer.from(JSON.stringify({ ...body, messages })), next);
      return { ...request, body: recordedRequest({ bases: new Map() }, { url: "/", headers: {} }, sent).body };
    };
    return pick(
      [
        () => answered(request, "application/json", mutate(Buffer.from(JSON.stringify(whole)), next)),
        () => answered(request, contentType, mutateBytes(frames.join(""), next)),
        () => answered(request, contentType, frames.with(at, damagedFrame()).join("")),
        () => answered(request, contentType, frames.with(at, damagedFrame()).join("")),
        () => answered(damagedRequest(), contentType, frames.join("")),
      ],
      next,
    )();
  }),
);

test("a stream that is cut anywhere is an outage, unless all of the reply had come", FUZZ_OPTIONS, () =>
  fuzz("cut streams", 100, async (next) => {
    const { request, contentType, frames } = pick(ANSWERS, next);
    const text = frames.join("");
    const cut = next() < 0.5 ? text.slice(0, next() * text.length) : frames.slice(0, next() * frames.length).join("");
    const whole = await answered(request, contentType, text);
    expect(whole.outage).toBeUndefined();
    const { outage, work } = await answered(request, contentType, cut, pick(["whole", "cut"], next));
    if (!outage) expect(work).toEqual(whole.work);
  }),
);

test("a damaged cassette of a stream is refused, or opens", FUZZ_OPTIONS, () =>
  fuzz("cassettes of streams", 60, async (next) => {
    const { request, contentType, frames } = pick(ANSWERS, next);
    const { text } = await answered(request, contentType, frames.join(""));
    parseCassette(parseDocument(mutate(Buffer.from(text), next).toString()).data, "c.json");
  }),
);

test("a count in a cassette cannot fill the memory", async () => {
  const [{ request, contentType, frames }] = ANSWERS;
  const stored = JSON.parse((await answered(request, contentType, frames.join(""))).text);
  stored.exchanges[0].response.sse = [{ count: 9_000_000, text: "x".repeat(10_000) }];
  expect(() => parseCassette(stored, "c.json")).toThrow("longer than any that can be recorded");
});

test("an agent may stop reading a stream", async () => {
  for (const { request, contentType, frames } of ANSWERS)
    expect((await answered(request, contentType, frames[0], "abandoned")).outage).toBeUndefined();
});

const EXPORTS = readdirSync("fixtures/story")
  .filter((name) => name.includes(".otlp."))
  .map((name) => ({ isProtobuf: name.endsWith(".pb"), bytes: readFileSync(`fixtures/story/${name}`) }));

test("a damaged export of spans is refused, or gives a run that can be stored", FUZZ_OPTIONS, () =>
  fuzz("exports of spans", 50, async (next) => {
    const { isProtobuf, bytes } = pick(EXPORTS, next);
    await capture({ spanExports: await spanExportsIn(mutate(bytes, next), isProtobuf) });
  }),
);
