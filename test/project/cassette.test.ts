import { resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/core/json.js";
import { cassetteText, parseCassette } from "../../src/project/store/cassette/format.js";

const cassetteOf = (exchanges) => ({
  run_id: "r",
  agent: { command: ["node", "agent.mjs"] },
  cwd: resolve("."),
  key_variables: [],
  hashed_prompts: false,
  succeeded: true,
  did_task: true,
  bypassed: false,
  output: "",
  volatile: new Map(),
  exchanges,
});
const exchange = (body, answer = "") => ({
  kind: "http",
  request: { kind: "http", upstream: "openai", method: "POST", path: "/p", body },
  response: { status: 200, headers: {}, body: answer },
});
const textOf = (exchanges) => cassetteText(cassetteOf(exchanges), "b/c.json");
const reread = (exchanges) => parseCassette(parseJson(textOf(exchanges)), "b/c.json");

test("any requests and answers come back as they were", () => {
  const key = fc.constantFrom("a", "2", "1", "#", "#each", "~same", "~text", "~~", "from", "to");
  const text = fc
    .array(fc.constantFrom("line one is quite a long one\n", "\n", "é😀", "x".repeat(499), '"#":"1"'))
    .map((all) => all.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.integer(), fc.constantFrom(null, true, "1")),
      fc.array(tie("value"), { maxLength: 4 }),
      fc.dictionary(key, tie("value"), { noNullPrototype: true }),
    ),
  }));
  const message = fc.array(value, { maxLength: 2 }).map((items) => JSON.stringify(items));
  const events = fc
    .array(fc.oneof(message, text).map((data) => ({ data })))
    .map((events) => ({ framing: "sse", events }));
  const answer = fc.oneof(
    message,
    text,
    events,
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(value, answer), { maxLength: 4 }), (pairs) => {
      const exchanges = [...pairs, ...pairs].map(([body, answer]) => exchange(body, answer));
      expect(reread(exchanges)).toEqual(cassetteOf(exchanges));
    }),
    { seed: 5, numRuns: 150 },
  );
});

test("a file spells a call as a request with the method CALL", () => {
  const wrapped = (wrapper) => ({ kind: "wrapped", request: { kind: "wrapped", wrapper, name: "f", input: { a: 1 } } });
  const calls = [
    { ...wrapped("tool"), concurrent: true, outcome: '{"result":2}' },
    wrapped("step"),
    { kind: "observed", request: { kind: "observed", name: "f", input: { a: 1 } }, nested: true },
  ];
  const request = (upstream) => ({ upstream, method: "CALL", path: "f", body: { a: 1 } });
  expect(JSON.stringify(JSON.parse(textOf(calls)).exchanges)).toBe(
    JSON.stringify([
      { request: request("tool"), concurrent: true, response: { status: 200, json: { result: 2 } } },
      { request: request("step"), response: { status: 0 } },
      { request: request("observed"), nested: true, response: { status: 200 } },
    ]),
  );
  expect(reread(calls).exchanges).toEqual(calls);
});

test("an answer keeps the spelling of its numbers and the order of its keys", () => {
  const answer = '{"b":20.0,"10":1e3,"2":12345678901234567890,"s":"1.0","z":-0}';
  expect(reread([exchange(null, answer)]).exchanges[0].response.body).toBe(answer);
});

const message = (i, who = "") => ({ role: "user", content: `${who}message ${i} ${"with some words ".repeat(8)}` });
const upTo = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test.each([
  ["a conversation", (i) => upTo(i + 1, message)],
  ["one with a changing first message", (i) => [message(i, "system "), ...upTo(i, message)]],
  ["two that interleave", (i) => [message(0), ...upTo(i, (k) => message(k, `${i % 2}`))]],
  ["one that repeats itself", (i) => upTo(i + 1, (k) => message(k % 2))],
  ["one prompt that grows", (i) => [{ content: upTo(i + 1, (k) => message(k).content).join("\n") }]],
])("the file grows linearly with %s", (_, messagesAt) => {
  const size = (turns) => textOf(upTo(turns, (i) => exchange({ messages: messagesAt(i) }))).length;
  expect(size(200) / size(100)).toBeLessThan(2.1);
});

test("a damaged or newer cassette is refused", () => {
  const text = textOf(upTo(2, (i) => exchange({ messages: upTo(i + 1, message) })));
  const parse = (edited) => () => parseCassette(parseJson(edited), "c.json");
  expect(parse(text.replace('"to":1', '"to":9'))).toThrow("record it again");
  expect(parse(text.replace('"2.0.0"', '"3.0.0"'))).toThrow("upgrade");
  expect(parse(text.replace('"status":200', '"status":"ok"'))).toThrow("exchanges[0].response.status");
});
