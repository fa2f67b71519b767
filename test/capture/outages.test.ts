// A provider's fault in mid-stream says nothing of the agent, and an agent's own choice is no outage.
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { startModel } from "../../fixtures/generators/scripted-model.mjs";
import { withStalls } from "../../src/capture/result/stalls.js";
import { agent, agentdiff, baselineRuns, record, replay, server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const AGENTS = resolve("test/capture/agents");
const OUTAGE = "A model call failed, so the run says nothing of the agent.";
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const piece = (content, finish_reason) => data({ choices: [{ index: 0, delta: { content }, finish_reason }] });
const at = ({ url }) => ({
  OPENAI_BASE_URL: `${url}/v1`,
  ANTHROPIC_BASE_URL: url,
  GOOGLE_GEMINI_BASE_URL: url,
  OLLAMA_HOST: url,
  OPENAI_API_KEY: "key",
  ANTHROPIC_API_KEY: "key",
  GEMINI_API_KEY: "key",
});
const streaming = (send) =>
  server(async (_, response, count) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    await send(response, count);
  });

/** The scripted model, behind a gateway that gives `fault` the events of each answer. */
async function faultyModel(fault) {
  const model = await startModel();
  onTestFinished(model.stop);
  return server(async ({ url, body }, response) => {
    const answer = await fetch(model.url + url, { method: "POST", body: JSON.stringify(body) });
    const type = answer.headers.get("content-type");
    const events = (await answer.text()).split(type.includes("ndjson") ? /(?<=\n)/ : /(?<=\n\r?\n)/);
    fault(response.writeHead(200, { "content-type": type }), events);
  });
}

const ERRORS = {
  "openai-chat": data({ error: { message: "Overloaded" } }),
  "openai-responses": `event: error\n${data({ type: "error", code: "server_error", message: "Overloaded" })}`,
  anthropic: `event: error\n${data({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } })}`,
  gemini: data({ error: { code: 503, message: "Overloaded" } }),
  ollama: '{"error":"Overloaded"}\n',
};
const CLOSING = /\[DONE\]|"finish_reason":"|response\.completed|message_stop|finishReason|"done":true/;
const unclosed = (events) => events.filter((event) => !CLOSING.test(event));
const recordClient = async (client, fault, ...flags) => {
  const model = await faultyModel(fault);
  inFolder();
  return agentdiff(["record", "--runs", "2", ...flags, "--", "node", ...[client].flat()], at(model));
};

describe.each(Object.keys(ERRORS))("with the client of %s", (name) => {
  const client = [`${AGENTS}/${name}.mjs`, "stream"];
  // A client that takes a broken stream for a whole one ends well, and a command is then recorded with a warning.
  const expectOutage = ({ code, stderr }, reason) => {
    expect(stderr).toContain(`${code ? OUTAGE : "the agent went on without it."} ${reason}`);
    expect([0, 2]).toContain(code);
  };

  test("a stream that stalls is an outage", async () => {
    // The client is ended a second into the stall, as a deadline of the agent's own would end it.
    const deadline = `data:text/javascript,const get = fetch; globalThis.fetch = (...all) => get(...all).finally(() => setTimeout(process.exit, 1500, 1));`;
    const ending = await recordClient(["--import", deadline, ...client], (response, events) =>
      response.write(unclosed(events)[0] ?? "\n"),
    );
    expect([ending.code, ending.stderr]).toEqual([2, expect.stringContaining(`${OUTAGE} The model went silent`)]);
  });

  test("so is one that is cut", async () => {
    const cut = (response, events) => response.write(events[0].slice(0, -9), () => response.destroy());
    expectOutage(await recordClient(client, cut), "The answer broke off.");
  });

  test("so is one that ends before its closing event", async () => {
    expectOutage(
      await recordClient(client, (response, events) => response.end(unclosed(events).join(""))),
      "The answer broke off.",
    );
  });

  test("so is one with an error event", async () => {
    expectOutage(
      await recordClient(client, (response, events) => response.end((unclosed(events)[0] ?? "") + ERRORS[name])),
      "Overloaded",
    );
  });
});

const OPEN = `const open = (signal) => fetch(env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body: '{"messages":[]}', signal });`;
const running = (main) => inFolder({ "agent.mjs": agent(`${OPEN} ${main}`) });

test.each([
  ["after its first chunk", (response) => response.write(piece("I"))],
  ["after its closing event", (response) => response.write(piece("I", "stop"))],
  ["before any event", () => {}],
  [
    "behind pings",
    async (response) => {
      response.write(piece("I"));
      for (; !response.destroyed; await delay(50)) response.write(': busy\n\nevent: ping\ndata: {"type": "ping"}\n\n');
    },
  ],
])("a stream that stalls %s until the run's timeout is an outage", async (_, send) => {
  const model = await streaming(send);
  inFolder({ "agent.mjs": agent(`await ask("Hi");`) });
  const { code, stderr } = await agentdiff("record --runs 3 --timeout 2 -- node agent.mjs", at(model));
  expect([code, model.requests.length, stderr]).toEqual([2, 1, expect.stringContaining(OUTAGE)]);
});

test.each([
  ["a choice that ends in an error", `${piece("", "error")}data: [DONE]\n\n`],
  ["an error event in plain text", "event: error\ndata: Overloaded\n\ndata: [DONE]\n\n"],
])("%s is an outage", async (_, end) => {
  running("await (await open()).text(); process.exit(1);");
  expect((await record(at(await streaming((response) => response.end(piece("I") + end))))).stderr).toContain(OUTAGE);
});

test("a stall that the agent retries is no step, and its replay retries too", async () => {
  const model = await streaming((response, count) =>
    count > 1 ? response.end(piece("Hi.", "stop")) : response.write(piece("H")),
  );
  running(`const stop = new AbortController();
const first = await open(stop.signal);
setTimeout(() => stop.abort(), 1500).unref();
await first.text().catch(async () => (await open()).text());`);
  expect((await record(at(model))).stderr).not.toContain("failed");
  expect(baselineRuns()[0]).toMatchObject({ steps: [{ status: "success" }], final_output: { result: "Hi." } });
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 2 });
});

test.each([
  ["its first chunk", "for await (const _ of response.body) break;", piece("I")],
  ["its headers", "await response.body.cancel();", ""],
])("an agent that leaves a stream after %s meets no outage", async (_, leave, first) => {
  const model = await streaming((response) => response.write(first));
  running(`const response = await open(); ${leave} console.log("Enough.");`);
  const { code, stderr } = await record(at(model));
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("failed")]);
  expect(await replay()).toMatchObject({ passed: true, replayed_requests: 1 });
});

test("an agent that loops until its timeout has failed by itself", async () => {
  const model = await streaming(async (response) => {
    response.write(piece("I"));
    await delay(100);
    response.end(piece(".", "stop"));
  });
  running("for (;;) await (await open()).text();");
  const { code, stderr } = await agentdiff("record --runs 1 --timeout 3 -- node agent.mjs", at(model));
  expect([code, stderr]).toEqual([1, expect.stringContaining("timed out")]);
});

test("a timeout that falls in a pause is a stall only if the model's other pauses were much shorter", () => {
  const request = {
    kind: "http",
    upstream: "openai",
    method: "POST",
    path: "/chat/completions",
    body: { messages: [] },
  };
  const call = (waits, abandoned) => ({
    kind: "http",
    request,
    response: { status: 200, body: "", abandoned },
    end: 600_000,
    waits,
  });
  const isStalled = (longest) => {
    const calls = [call({ first: 300, longest, last: 0 }), call({ first: 300, longest: 0, last: 15_000 }, true)];
    return withStalls(calls, { period: { start: 0, end: 600_000 }, hasFailed: true, timedOutAt: 600_000 })[1].isStalled;
  };
  expect([isStalled(20_000), isStalled(100)]).toEqual([undefined, true]);
});

test("the slower of two models that the agent asked at once has not stalled", async () => {
  const model = await streaming(async (response, count) => {
    response.write(piece("I"));
    if (count === 1) return;
    await delay(800);
    response.end(piece(".", "stop"));
  });
  running(`const slow = await post(env.OPENAI_BASE_URL + "/chat/completions", { model: "slow", messages: [] });
await (await open()).text();
await slow.body.cancel();`);
  const { code, stderr } = await record(at(model));
  expect([code, stderr]).toEqual([0, expect.not.stringContaining("failed")]);
});
