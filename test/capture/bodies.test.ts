// Every body replays as it came.
import { resolve } from "node:path";
import { createParser } from "eventsource-parser";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseStream } from "../../src/capture/exchanges/event-streams.js";
import { rewriteBody } from "../../src/capture/exchanges/rewrite-body.js";
import { recordedResponse, replayResponse } from "../../src/capture/transports/http/messages.js";
import { parseJson } from "../../src/core/json.js";
import { cassetteText, parseCassette } from "../../src/project/store/cassette/format.js";
import {
  agent,
  baselineRuns,
  CASSETTE,
  chatModel,
  everythingWritten,
  KEY,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const API = { kind: "http", upstream: "SHOP_URL", method: "GET", path: "/order" };
const HEAD = {
  run_id: "r",
  agent: { function: "a:b" },
  cwd: resolve("."),
  key_variables: [],
  output: "",
  volatile: new Map(),
};
const FLAGS = { hashed_prompts: false, succeeded: true, did_task: true, bypassed: false };

function sent(response) {
  const chunks = [];
  const body = rewriteBody(response.body, (text) => text);
  replayResponse(
    { ...response, body },
    {
      req: { method: "GET" },
      setHeader() {},
      writeHead() {},
      end() {},
      write: (chunk) => chunks.push(Buffer.from(chunk)),
    },
  );
  return Buffer.concat(chunks);
}

function replayed(bytes, type, ending) {
  const response = recordedResponse(API, { status: 200, headers: { "content-type": type }, bytes, ending });
  const text = cassetteText({ ...HEAD, ...FLAGS, exchanges: [{ kind: "http", request: API, response }] }, "c.json");
  return sent(parseCassette(parseJson(text), "c.json").exchanges[0].response);
}

const value = fc.constantFrom(
  ...[
    "",
    " ",
    "1",
    "20.0",
    "[DONE]",
    "é😀\u2028",
    "null",
    '"a"',
    "[]",
    "{}",
    '{"a":1}',
    '{"a":2}',
    '{"a": 1} ',
    '{"a":1,"a":2}',
    "[1e999]",
  ],
  ...[
    '{"t":"\\u00e9\\/"}',
    '{"#":"1"}',
    '{"#each":[1]}',
    '{"obfuscation":"xy"}',
    '{"__proto__":{"a":1}}',
    '{"2":1,"1":2}',
    "x".repeat(300),
  ],
);
const prefix = fc.constantFrom("data: ", "data: ", "data:", "data", "event: ", "id: ", "retry: ", ": ", "kind: ", "");
const line = fc.tuple(prefix, value, fc.constantFrom("\n", "\n\n", "\n\n", "\r\n", "\r\n\r\n", "\r", "\r\r", ""));
const text = fc.array(line, { maxLength: 8 }).map((lines) => lines.flat().join(""));

test("any body under any type comes back from a cassette byte for byte", () => {
  const encoded = fc.tuple(
    fc.oneof(text, value),
    fc.constantFrom("", "", "\ufeff"),
    fc.constantFrom("utf8", "utf8", "utf8", "latin1", "utf16le"),
  );
  const bytes = fc.oneof(
    { weight: 9, arbitrary: encoded.map(([body, mark, charset]) => Buffer.from(mark + body, charset)) },
    fc.uint8Array().map((array) => Buffer.from(array)),
  );
  const type = fc.constantFrom("text/event-stream", "application/x-ndjson", "application/json", "application/yaml");
  fc.assert(
    fc.property(bytes, type, fc.constantFrom("whole", "cut", "unwanted"), (body, type, ending) => {
      expect(replayed(body, type, ending).toString("latin1")).toBe(body.toString("latin1"));
    }),
    { seed: 18, numRuns: 2000 },
  );
});

test("a stream has the events that a client's parser finds", () => {
  fc.assert(
    fc.property(text, (body) => {
      const events = [];
      createParser({ onEvent: ({ event, data }) => events.push([event, data]) }).feed(`${body}\n\n\n`);
      const ours = parseStream(body, "sse").events.map(({ event, data }) => [event, data]);
      expect(ours).toEqual(events);
    }),
    { seed: 18, numRuns: 1000 },
  );
});

test("a stream that an earlier release stored replays as it did", () => {
  const sse = [{ event: "a", id: "1", count: 2, json: { n: { "#each": [1, 2] } } }, { text: "x\ny" }];
  const exchanges = [{ sse }, { lines: [{ json: { a: 1 } }] }].map((body) => ({
    request: API,
    response: { status: 200, ...body },
  }));
  const stored = { ...HEAD, ...FLAGS, kind: "agentdiff_cassette", schema_version: "1.0.0", volatile: {}, exchanges };
  expect(parseCassette(stored, "c.json").exchanges.map(({ response }) => sent(response).toString())).toEqual([
    'event: a\nid: 1\ndata: {"n":1}\n\nevent: a\nid: 1\ndata: {"n":2}\n\ndata: x\ndata: y\n\n',
    '{"a":1}\n',
  ]);
});

async function recordedShop(bodies, encoding) {
  const shop = await server(({ url }, response) => {
    const [type, body] = bodies[url.slice(1)];
    response.setHeader("content-type", type).end(body);
  });
  inFolder({
    "agentdiff.toml": `[capture.upstreams]\nSHOP_URL = "${shop.url}"`,
    "agent.mjs": agent(`const got = [];
for (let i = 0; i < ${bodies.length}; i++) got.push(Buffer.from(await (await fetch(env.SHOP_URL + "/" + i)).arrayBuffer()).toString("${encoding}"));
fs.writeFileSync("got", JSON.stringify(got));
await ask("Hi");`),
  });
  await record((await chatModel("Hi.")).env);
  expect(await replay()).toMatchObject({ passed: true });
  return JSON.parse(read("got"));
}

test("an agent reads the same bytes in a replay", async () => {
  const bodies = [
    ["application/yaml", "data: 1\nkind: order\nstate: paid\n"],
    ["text/event-stream", ": hello\r\nretry: 50\r\n\r\nid: 1\r\ndata:a\r\ndata: b\r\n\r\n: bye\r\n"],
    ["application/x-ndjson", '{"a": 1}\r\n\r\n{"a":2}'],
    ["application/json", '{\n  "name": "Ren\\u00e9"\n}\n'],
    ["text/csv; charset=latin1", Buffer.from("name\nRené\n", "latin1")],
    ["text/event-stream", ""],
  ];
  expect(await recordedShop(bodies, "hex")).toEqual(bodies.map(([, body]) => Buffer.from(body).toString("hex")));
  expect(baselineRuns()[0].steps[0].output_payload).toEqual({ result: bodies[0][1] });
});

test("a secret is masked around a stream's data, and in text of another charset", async () => {
  const around = (key) => [`: ${key}\nid: ${key}\ndata: 1\n\n: ${key}\n`, `data: René ${key}\n\n`];
  const bodies = around(KEY).map((body) => ["text/event-stream", Buffer.from(body, "latin1")]);
  const got = await recordedShop(bodies, "latin1");
  const stored = parseCassette(parseJson(read(CASSETTE)), CASSETTE)
    .exchanges.slice(0, 2)
    .map(({ response }) => sent(response).toString("latin1"));
  expect(stored.map((body) => body.replace(/\[REDACTED[^\]]*\]/g, "*"))).toEqual(around("*"));
  expect([got.join(), everythingWritten()].join()).not.toContain(KEY);
});

test("a model's stream is read under any type, and stored without its padding", async () => {
  const event = (content, pad) =>
    `data: {"choices": [{"delta": {"content": "${content}"}}], "obfuscation": "${pad}"  }\r\n\r\n`;
  const body = `: wait\r\n\r\n${event("a ", "x")}${event("b ", "yy")}${event("\\u003c", "z")}data: [DONE]\r\n\r\n`;
  const model = await server((_, response) => void response.end(body));
  inFolder({
    "agent.mjs": agent(
      `fs.writeFileSync("got", await (await post(env.OPENAI_BASE_URL + "/chat/completions", { messages: [] })).text());`,
    ),
  });
  await record({ OPENAI_BASE_URL: model.url });
  expect(baselineRuns()[0].final_output).toEqual({ result: "a b <" });
  expect(read(CASSETTE)).toContain('"#each"');
  await replay();
  const compact = (content) =>
    `data: ${JSON.stringify({ choices: [{ delta: { content } }], obfuscation: "" })}\r\n\r\n`;
  expect(read("got")).toBe(`: wait\r\n\r\n${["a ", "b ", "<"].map(compact).join("")}data: [DONE]\r\n\r\n`);
});
