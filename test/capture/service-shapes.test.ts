import { describe, expect, test } from "vitest";
import { answerIn } from "../../src/capture/service/reply.js";
import { requestOf, startValues, turnValues } from "../../src/capture/service/request.js";
import { agentOf } from "../../src/project/config/agent.js";

const JSON_TYPE = "application/json";
const SSE = "text/event-stream; charset=utf-8";
const events = (...all) =>
  all.map((one) => `data: ${typeof one === "string" ? one : JSON.stringify(one)}\n\n`).join("");

describe("a reply", () => {
  test.each([
    ["nested JSON", '{"reply":{"text":"Hi"}}', JSON_TYPE, { output: "reply.text" }, "Hi"],
    ["an index", '{"choices":[{"text":"Hi"}]}', JSON_TYPE, { output: "$.choices[0].text" }, "Hi"],
    ["the last item", '{"messages":[{"c":"a"},{"c":"Hi"}]}', JSON_TYPE, { output: "messages.-1.c" }, "Hi"],
    ["JSON with no path", '{"total": 20}', JSON_TYPE, {}, '{"total": 20}'],
    ["a quoted string", '"Say \\"hi\\""', JSON_TYPE, {}, 'Say "hi"'],
    ["a null answer", '{"reply":null}', JSON_TYPE, { output: "reply" }, ""],
    ["plain text", '"Hi", I said', "text/plain", {}, '"Hi", I said'],
    ["events of text", events("It is", " 20", ".50", "[DONE]"), SSE, {}, "It is 20.50"],
    ["events with comments and CRLF", ": ping\r\n\r\ndata: a\r\ndata: b\r\n\r\n", SSE, {}, "a\nb"],
    ["events of JSON", events({ id: 1 }, { delta: "H" }, { delta: "i" }, "[DONE]"), SSE, { output: "delta" }, "Hi"],
    [
      "events of one type",
      events({ type: "reasoning", delta: "Hm" }, { type: "text", delta: "Hi" }),
      SSE,
      { output: "delta", event: "text" },
      "Hi",
    ],
    ["events of one name", 'event: meta\ndata: {"id":1}\n\nevent: data\ndata: "Hi"\n\n', SSE, { event: "data" }, "Hi"],
    ["snapshots", events({ text: "H" }, { text: "Hi" }), SSE, { output: "text", join: false }, "Hi"],
    ["JSON Lines", '{"t":"H"}\n{"t":"i"}\n', "application/x-ndjson", { output: "t" }, "Hi"],
  ])("is read from %s", (_, body, type, service, text) => {
    expect(answerIn(body, type, service).text).toBe(text);
  });

  test("may report a failure as an event, or name its session", () => {
    expect(answerIn(`${events({ t: "H" })}event: error\ndata: boom\n\n`, SSE, { output: "t" }).errorEvent).toBe("boom");
    expect(answerIn('{"id":7,"t":"Hi"}', JSON_TYPE, { output: "t", session: "id" })).toEqual({
      text: "Hi",
      session: 7,
    });
  });

  test.each([
    [events({ delta: "Hi" }), SSE, {}, /events are JSON.* It has text at: delta\./],
    [events({ type: "text", delta: "Hi" }), SSE, { event: "token" }, /event is "token", and the reply has only "text"/],
    ["Hi", "text/plain", { output: "reply" }, /not in the reply.*leave the key out/],
    ['{"t":"Hi"}', JSON_TYPE, { output: "t", session: "id" }, /session is "id", which is not in the reply/],
  ])("that is not as described is an error: %s", (body, type, service, message) => {
    expect(() => answerIn(body, type, service)).toThrow(message);
  });
});

describe("a turn stays text", () => {
  const TEXT = 'a "b"\r\nX-Admin: 1 & {{session}} é';
  const request = (service, turns = [{ user: TEXT }]) =>
    requestOf({ url: "http://localhost:1/", ...service }, turnValues(turns, "s1", startValues(1, { BASE: "v1/a" })));

  test.each([{ text: "{{input}}" }, '{"text": "{{ input }}"}'])("in JSON: %j", (body) => {
    expect(request({ body })).toMatchObject({
      body: JSON.stringify({ text: TEXT }),
      headers: { "content-type": JSON_TYPE },
    });
  });

  test.each([{ q: "{{input}}" }, "q={{input}}"])("in a form: %j", (body) => {
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    expect([...new URLSearchParams(request({ body, headers }).body)]).toEqual([["q", TEXT]]);
  });

  test("in a URL and a header", () => {
    const { url, headers } = request({
      url: "http://localhost:{{port}}/{{env.BASE}}?q={{input}}",
      headers: { q: "{{input}}" },
    });
    expect([url.pathname, ...url.searchParams]).toEqual(["/v1/a", ["q", TEXT]]);
    expect(headers.q).toMatch(/^[ -~]+$/);
  });

  test("and the history and an input's fields keep their types", () => {
    const turns = [{ user: "a", reply: "b" }, { user: '{"n":[1]}' }];
    expect(JSON.parse(request({ body: { all: "{{messages}}", n: "{{input.n}}" } }, turns).body)).toEqual({
      all: [
        { role: "user", content: "a" },
        { role: "assistant", content: "b" },
        { role: "user", content: '{"n":[1]}' },
      ],
      n: [1],
    });
    const { earlier, ui } = JSON.parse(
      request({ body: { earlier: "{{history}}", ui: "{{ui_messages}}" } }, turns).body,
    );
    expect(earlier.map(({ content }) => content)).toEqual(["a", "b"]);
    expect(ui[1]).toEqual({ id: "m2", role: "assistant", parts: [{ type: "text", text: "b" }] });
    expect(() => request({ body: { m: "{{input.m}}" } }, turns)).toThrow("{{input.m}}, which is not in the input");
    expect(() => request({ body: { m: "{{env.GONE}}" } })).toThrow("GONE is not set");
  });
});

describe("a scenario's agent", () => {
  const service = { command: "serve", url: "http://localhost:1/", body: { q: "{{input}}" }, headers: { a: "1" } };

  test("is the service if it has a task and no other agent", () => {
    expect(agentOf("a", { sample_runs: 3 }, { service })).toBeUndefined();
    expect(agentOf("a", { input: "x", command: "run" }, { service })).toEqual({ command: "run" });
    const own = { url: "http://localhost:1/b", headers: { b: "2" } };
    expect(agentOf("a", { turns: ["x"], service: own }, { service })).toEqual({
      service: { ...service, ...own, headers: { a: "1", b: "2" } },
    });
  });

  test.each([
    [{}, { body: { q: "{{inptu}}" } }, '[service] body has {{inptu}}, which names nothing. Did you mean "{{input}}"?'],
    [{ service: { url: "http://localhost:1/{{thread}}" } }, {}, "In the scenario a, service.url has {{thread}}"],
    [{}, { command: "serve {{input}}" }, "[service] command has {{input}}, which names nothing"],
    [{}, { body: { q: "input" } }, "[service] body does not send the input"],
    [{}, { url: undefined }, "[service] url is missing"],
    [{}, { url: "http://localhost:{{port}}/" }, "the server is not told it"],
    [{}, { url: "http://{{input}}/" }, "a turn's template in its host"],
    [{ turns: ["y"] }, {}, "has an input and turns"],
    [{ command: "run", user: { instructions: "Ask." } }, {}, "has a user and a command"],
  ])("is refused with %j and %j", (table, more, message) => {
    expect(() => agentOf("a", { input: "x", ...table }, { service: { ...service, ...more } })).toThrow(message);
  });
});
