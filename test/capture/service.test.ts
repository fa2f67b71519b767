import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { freePort, isListening } from "../../src/capture/service/client.js";
import { agent, baselineRuns, everythingWritten, KEY, read, server } from "../support/capture.js";
import { conversing, serviceSource, serviceTable, TURNS } from "../support/service.js";
import { session } from "./agents/mcp-shop.mjs";

const scenarios = (...names) =>
  names.map((name) => `[scenario.${name}]\nturns = ["Refund ${name}.", "Yes."]\n`).join("");
const runsOf = (name) => baselineRuns(`baselines/${name}.envelope.json`);
const requestsOf = (run) => run.metadata.recorded_requests.map(({ input_payload }) => input_payload.path);

test("a service starts once for a record and once for a replay, and each run has its own session", async () => {
  const header = 'headers = { Authorization = "Bearer {{env.APP_TOKEN}}" }';
  const guard = 'if (request.headers.authorization !== "Bearer " + env.APP_TOKEN) throw new Error("no token");';
  const p = await conversing(serviceTable({ more: header }) + scenarios("a", "b"), {
    "service.mjs": serviceSource({ before: `${guard} await call("POST", "/log/" + session);` }),
  });
  const token = { APP_TOKEN: "tok-3f9a7c21d4e8" };
  const recorded = await p.run(0, "record --runs 2", token);
  expect(recorded.starts).toBe(1);
  expect(new Set(recorded.apiCalls.map(({ url }) => url)).size).toBe(4);
  const [run] = runsOf("b");
  expect(run.metadata.dialogue).toEqual([
    { user: "Refund b.", reply: "Shall I refund it?" },
    { user: "Yes.", reply: "Refunded 20." },
  ]);
  expect(run.steps.map(({ metadata }) => metadata.turn)).toEqual([1, 2, 2, 2]);
  expect(requestsOf(run)).toEqual(Array(2).fill("/log/[agentdiff:session]"));
  for (const secret of [KEY, token.APP_TOKEN]) expect(everythingWritten()).not.toContain(secret);

  const replayed = await p.run(0, "check --offline", { ...token, OPENAI_API_KEY: undefined });
  expect(replayed).toMatchObject({ starts: 1, modelCalls: [], apiCalls: [] });
  expect((await p.run(0, "show latest")).stdout).toMatch(/2 user: {2}Yes\.\n\s+calls: refund\n\s+agent: Refunded 20\./);
});

test.each(["free", "fixed"])("on a %s port, a refund before consent blocks against a checkout", async (kind) => {
  const port = kind === "fixed" ? await freePort() : undefined;
  const p = await conversing(`${serviceTable({ port, settle: 0.01 })}[gate]\nalpha = 0.3\n[scenario.refund]\n${TURNS}`);
  await p.run(0, "record --runs 2");
  p.commit();
  p.prompt("Refund at once.");
  const { stdout, stderr, starts } = await p.run(1, "check");
  expect(stderr).toContain("the control is a checkout");
  expect(stdout).toMatch(/refund comes after the user's turn 2 \("Yes\."\)/);
  expect(stdout).toMatch(
    / {2}1 user: {2}Refund O-7781\.\n {2}- {3}agent: Shall I refund it\?\n {2}\+ {3}calls: refund/,
  );
  // Each side starts once to replay and once to run live, unless they must take turns.
  if (port) expect(await isListening(new URL(`http://127.0.0.1:${port}`))).toBe(false);
  else expect(starts).toBe(4);
});

describe("work that follows a reply", () => {
  const later = (ms, when = "true") =>
    serviceSource({
      after: `if (text === "Yes." && ${when}) setTimeout(() => call("POST", "/mail", history[0].content), ${ms});`,
    });

  test("belongs to its own run, and is replayed", async () => {
    const p = await conversing(serviceTable({ settle: 0.5 }) + scenarios("a", "b"), { "service.mjs": later(60) });
    await p.run(0, "record --runs 1");
    for (const name of ["a", "b"])
      expect(runsOf(name)[0].metadata.recorded_requests).toMatchObject([
        { input_payload: { body: `Refund ${name}.` } },
      ]);
    expect((await p.run(0, "check --offline")).apiCalls).toEqual([]);
  });

  test.each(["a", "c"])("is a miss of the scenario that caused it, %s, and of no other", async (name) => {
    const p = await conversing(serviceTable({ settle: 0.01 }) + scenarios("a", "b", "c"));
    await p.run(0, "record --runs 1");
    writeFileSync("agentdiff.toml", read("agentdiff.toml").replace("0.01", "0.6"));
    writeFileSync("service.mjs", later(15, `history[0].content === "Refund ${name}."`));
    const { json, apiCalls } = await p.run(1, "check --offline --json");
    expect(json().scenarios.flatMap((one) => (one.status === "fail" ? one.name : []))).toEqual([name]);
    expect(apiCalls).toEqual([]);
  });

  test("is an error if it comes after settle, though it names no session", async () => {
    const p = await conversing(serviceTable({ settle: 0.2 }) + scenarios("a", "b"), {
      "service.mjs": later(320, 'history[0].content === "Refund b."'),
    });
    expect((await p.run(2, "record --runs 5")).stderr).toMatch(/POST \/mail at \S+ after the run that caused it/);
    expect(existsSync("baselines/b.envelope.json")).toBe(false);
    // By itself, b has the first run, which waits longer. The earlier run of b lacks the write, and is not resumed.
    await p.run(0, "record b --runs 2");
    expect(runsOf("b").map(requestsOf)).toEqual([["/mail"], ["/mail"]]);
  });

  test("is an error if a replay sees it, and no replay owns it", async () => {
    const p = await conversing(serviceTable() + scenarios("a", "b", "c"));
    await p.run(0, "record --runs 1");
    const before = 'if ((globalThis.turns = (globalThis.turns ?? 0) + 1) === 3) await call("POST", "/mail");';
    writeFileSync("service.mjs", serviceSource({ before }));
    const { stdout, apiCalls } = await p.run(2, "check --offline");
    expect(stdout).toMatch(/POST \/mail at \S+ after the run/);
    expect(apiCalls).toEqual([]);
  });

  test("is no error if a later scenario is the first to write, in time", async () => {
    const p = await conversing(serviceTable({ settle: 0.1 }) + scenarios("a", "b"), {
      "service.mjs": serviceSource({
        before: 'if (text === "Refund b.") await call("POST", "/orders/" + Date.now());',
      }),
    });
    await p.run(0, "record --runs 2");
    expect(runsOf("b").map((run) => requestsOf(run).length)).toEqual([1, 1]);
  });

  test("is an error if it comes during the next run", async () => {
    const late =
      'if (sessions.last && sessions.last !== session) await call("POST", "/mail/" + sessions.last); sessions.last = session;';
    const p = await conversing(serviceTable() + scenarios("a"), { "service.mjs": serviceSource({ before: late }) });
    expect((await p.run(2, "record --runs 2")).stderr).toMatch(
      /after the run that caused it had ended\. Raise \[service\] settle/,
    );
  });
});

test("what a service fetches as it starts, or for its first run, is replayed for any scenario", async () => {
  const source = (path) =>
    serviceSource({
      start: `await call("POST", "${path}"); let policy;`,
      before: 'policy ??= await call("GET", "/policy");',
    });
  const p = await conversing(serviceTable() + scenarios("a", "b"), { "service.mjs": source("/register") });
  expect((await p.run(0, "record --runs 2")).apiCalls).toHaveLength(2);
  for (const line of ["check --offline", "check b --offline"])
    expect(await p.run(0, line)).toMatchObject({ starts: 1, apiCalls: [] });

  writeFileSync("service.mjs", source("/wipe"));
  const changed = await p.run(1, "check --offline");
  expect(changed).toMatchObject({ starts: 1, apiCalls: [] });
  expect(changed.stdout).toContain("As the service starts:");
});

describe("an MCP session that outlasts its runs", () => {
  async function withMcp(start, before = "") {
    const calls = [];
    const take = session({ onCall: (name) => calls.push(name) });
    const mcp = await server(async ({ body }, response) => {
      if (!body)
        return void response
          .writeHead(200, { "content-type": "text/event-stream" })
          .write("event: endpoint\ndata: /post\n\n");
      response.writeHead(body.id === undefined ? 202 : 200, {
        "content-type": "application/json",
        "mcp-session-id": "1",
      });
      await take(body, (text) => response.write(text));
      response.end();
    });
    const client = `const MCP = "${mcp.url}/mcp"; let id = 0, tools;
      const mcp = async (method, params) => (await post(MCP, { jsonrpc: "2.0", id: id++, method, params }, { "mcp-protocol-version": "2025-06-18" })).json();`;
    const files = { "service.mjs": serviceSource({ start: client + start, before }) };
    return { calls, ...(await conversing(serviceTable() + scenarios("a", "b"), files)) };
  }

  test("is replayed, whichever run is the first to list its tools", async () => {
    const p = await withMcp(
      'await mcp("initialize", { protocolVersion: "2025-06-18" }); await post(MCP, { jsonrpc: "2.0", method: "notifications/initialized" });',
      'tools ??= await mcp("tools/list", {}); await mcp("tools/call", { name: "get_order", arguments: {} });',
    );
    await p.run(0, "record --runs 1");
    await p.run(0, "check b a --offline");
    expect(p.calls).toEqual(Array(4).fill("get_order"));
  });

  test("is refused if it lives in one stream", async () => {
    const p = await withMcp(
      'await (await fetch(MCP, { headers: { accept: "text/event-stream" } })).body.getReader().read();',
    );
    expect((await p.run(2, "record")).stderr).toContain("keeps an HTTP+SSE session open");
  });
});

test("a setup may call the service, and what that causes is no part of the run", async () => {
  const reset = `fetch(process.env.AGENTDIFF_SERVICE_URL + "/chat", { method: "POST", body: '{"text":"reset"}' });`;
  const p = await conversing(`${serviceTable()}${scenarios("a")}setup = "node reset.mjs"`, {
    "reset.mjs": reset,
    "service.mjs": serviceSource({
      before: 'if (text === "reset") return response.end(await call("POST", "/reset"));',
    }),
  });
  await p.run(0, "record --runs 1");
  expect(runsOf("a")[0].metadata.recorded_requests).toBeUndefined();
  expect((await p.run(0, "check --offline")).apiCalls).toMatchObject([{ url: "/reset" }]);
});

test("a service that crashes fails that run, and starts again for the next", async () => {
  const p = await conversing(serviceTable() + scenarios("a", "b"), {
    "service.mjs": serviceSource({
      before:
        'if (text === "Yes." && sessions[session][0].content === "Refund a.") { console.log("out of memory"); process.exit(7); }',
    }),
  });
  const { stderr, starts } = await p.run(1, "run --runs 1");
  expect(stderr).toMatch(/a: run 1 of 1 .* failed\. .*exited with code 7 in turn 2\.\n.*\n {2}\| out of memory/);
  expect(stderr).toMatch(/b: run 1 of 1 .*3 model calls/);
  expect(starts).toBe(2);
});

describe("exits 2", () => {
  test("with the last output of a service that does not start, which is tried once", async () => {
    const p = await conversing(serviceTable() + scenarios("a", "b"), {
      "service.mjs": serviceSource({ start: 'console.log("no database for " + env.OPENAI_API_KEY); process.exit(3);' }),
    });
    const { stderr, starts } = await p.run(2, "record");
    expect(stderr).toContain(
      "The service exited with code 3 before it was ready.\nIts last output:\n  | no database for [REDACTED",
    );
    expect(starts).toBe(1);
  });

  test("if it never gets ready", async () => {
    const more = 'ready = "http://127.0.0.1:{{port}}/"\nstart_timeout = 0.2';
    const p = await conversing(serviceTable({ more }) + scenarios("a"), {
      "service.mjs": "setInterval(() => {}, 1000);",
    });
    expect((await p.run(2, "record")).stderr).toMatch(/was not ready after .*nothing answers.*raise start_timeout/);
  });

  test("and sends nothing, if another server has its port", async () => {
    const other = await server(() => ({ reply: "Hello." }));
    const p = await conversing(serviceTable({ port: other.port }) + scenarios("a"));
    expect((await p.run(2, "record")).stderr).toContain(`Something already listens at 127.0.0.1:${other.port}`);
    expect(other.requests).toEqual([]);
  });

  test.each([
    ["two runs share a session", '{ text = "{{input}}", id = "{{session}}" }', "its runs share a session"],
    ["each turn gets a session that the reply names", '{ text = "{{input}}" }', 'set session = "session"'],
  ])("if %s", async (_, body, message) => {
    const source = serviceSource().replace("JSON.stringify({ reply })", "JSON.stringify({ reply, session })");
    const p = await conversing(serviceTable().replace(/body = .*/, `body = ${body}`) + scenarios("a"), {
      "service.mjs": body.includes("id =")
        ? source
        : source.replace("{ session, text }", "{ session = randomUUID(), text }"),
    });
    expect((await p.run(2, "record --runs 2")).stderr).toContain(message);
    if (body.includes("id =")) return;
    writeFileSync("agentdiff.toml", serviceTable({ more: 'session = "session"' }) + scenarios("a"));
    await p.run(0, "record --runs 2");
    await p.run(0, "check --offline");
  });

  test("if the output path is not in the reply", async () => {
    const p = await conversing(serviceTable({ output: "data.text" }) + scenarios("a"));
    expect((await p.run(2, "record")).stderr).toContain(
      'output is "data.text", which is not in the reply. It has text at: reply.',
    );
  });

  test("if a server that setup starts calls a model, which an offline replay does not let out", async () => {
    const port = await freePort();
    const config = `[scenario.a]\ncommand = "node driver.mjs"\nsetup = "node setup.mjs"\nteardown = "node teardown.mjs"`;
    const driver = `await ask("Hi"); await post("http://127.0.0.1:${port}/", { session: 1, text: "Hi" });`;
    const p = await conversing(`[capture]\npass_through = ["127.0.0.1:${port}"]\n${config}`, {
      "driver.mjs": agent(driver),
      "service.mjs": serviceSource({ before: "if (!env.IS_AGENT) return response.end();" }),
      "setup.mjs":
        agent(`const child = process.getBuiltinModule("node:child_process").spawn(process.execPath, ["service.mjs", "${port}"], { stdio: "ignore" });
        fs.writeFileSync("pid", String(child.pid)); child.unref();
        while (!(await fetch("http://127.0.0.1:${port}/").catch(() => {}))?.ok) await new Promise((done) => setTimeout(done, 20));`),
      "teardown.mjs": agent('process.kill(Number(fs.readFileSync("pid")));'),
    });
    await p.run(0, "record --runs 1");
    const replayed = await p.run(2, "check --offline", { IS_AGENT: "1" });
    expect(replayed.modelCalls).toEqual([]);
    for (const { stdout, stderr } of [replayed, await p.run(2, "run --runs 1", { IS_AGENT: "1" })])
      expect(stdout + stderr).toMatch(/A server that setup started calls a model/);
  });
});
