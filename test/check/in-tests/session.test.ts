import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { TestSession } from "../../../src/check/in-tests/session.js";
import { standInsOfFile } from "../../../src/check/in-tests/stand-ins.js";
import { adviceOnTestRunner } from "../../../src/check/in-tests/test-runners.js";
import { chatModel, completion, KEY, read, server } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";

const FOLDER = "__trajectories__/a.test.js";
const CASSETTE = `${FOLDER}/refunds.cassette.json`;

/** Does what a test runner's process does for one test. `body` gets a client that is led to the proxy. */
async function runTest(given, body, { update = "new", outcome = "passed", name = "refunds", later = {} } = {}) {
  const [session, file, cwd] = [new TestSession(), resolve("a.test.js"), process.cwd()];
  const { stand_ins } = await session.answer({ ask: "stand-ins", files: [file], cwd, env: given, update });
  const env = { ...given, ...stand_ins[file] };
  const begun = await session.answer({ ask: "begin", file, name, command: ["t"], cwd, env, update, flag: "-u" });
  if (!begun.settings) return begun;
  const { proxy_port: port, sdk_url } = begun.settings;
  const send = (method, url, json) =>
    new Promise((done, fail) => {
      const headers = { "content-type": "application/json", authorization: `Bearer ${env.OPENAI_API_KEY}` };
      request({ host: "127.0.0.1", port, method, path: url, headers, agent: false }, (reply) => done(text(reply)))
        .on("error", fail)
        .end(json && JSON.stringify(json));
    });
  const ask = (content, base = env.OPENAI_BASE_URL) =>
    send("POST", `${base}/chat/completions`, { model: "m", messages: [{ role: "user", content }] });
  const post = async (path, json) =>
    (await fetch(sdk_url + path, { method: "POST", body: JSON.stringify(json) })).json();
  const tool = async (name, file = "pay.js") => {
    const source = { stack: [{ file: resolve(file), line: 1 }] };
    const { id } = await post("/call", { kind: "tool", name, input: {}, source });
    if (id !== undefined) await post("/result", { id, outcome: { result: "paid" } });
  };
  await body({ ask, send, tool });
  return session.answer({ ask: "end", outcome, env: { ...env, ...later } });
}

async function recorded(body, files = {}) {
  inFolder(files);
  for (const name of Object.keys(files)) utimesSync(name, 0, 0);
  const model = await chatModel("Refunded.");
  expect(await runTest(model.env, body)).toEqual({ warnings: [] });
  return { model, keyless: { OPENAI_BASE_URL: model.env.OPENAI_BASE_URL }, before: read(CASSETTE) };
}
const asks =
  (...prompts) =>
  async ({ ask }) => {
    for (const prompt of prompts) await ask(prompt);
  };

test("a test replays with no key, and its cassette holds no secret", async () => {
  const { model, keyless, before } = await recorded(asks(`Refund with ${KEY}.`));
  expect(before).not.toContain(KEY);
  const body = async ({ ask }) => expect(await ask(`Refund with ${KEY}.`)).toContain("Refunded.");
  expect([await runTest(keyless, body), await runTest(model.env, body)]).toEqual([{}, {}]);
  expect([model.requests.length, read(CASSETTE)]).toEqual([1, before]);
});

test("a test that was recorded at a gateway replays where no variable is set", async () => {
  await recorded(asks("Refund."));
  const body = async ({ ask }) => expect(await ask("Refund.", "https://api.openai.com/v1")).toContain("Refunded.");
  expect(standInsOfFile(resolve("a.test.js"), ".", {}, "new")).toEqual({ OPENAI_API_KEY: expect.any(String) });
  expect(await runTest({}, body)).toEqual({});
});

test("a secret that a test loads after it has begun is masked", async () => {
  inFolder();
  const later = { SHOP_PASSWORD: "tr0ub4dor-and-3" };
  await runTest((await chatModel()).env, asks("Use tr0ub4dor-and-3."), { later });
  expect(read(CASSETTE)).toContain("Use [REDACTED].");
});

test("a miss fails without a key, and with one renews the cassette only locally and after a pass", async () => {
  const { model, keyless, before } = await recorded(asks("In dollars."));
  const cents = asks("In cents.");
  expect((await runTest(keyless, cents)).failure).toMatch(/In dollars.*In cents.*without OPENAI_API_KEY/s);
  expect((await runTest(keyless, cents, { update: "all" })).failure).toContain("needs OPENAI_API_KEY");
  expect((await runTest(keyless, cents, { name: "new" })).failure).toContain("no recorded answer");
  expect((await runTest(keyless, cents, { name: "new", update: "all" })).failure).toContain("needs OPENAI_API_KEY");
  expect(model.requests.length).toBe(1);
  expect((await runTest(model.env, cents, { update: "none" })).warnings[0]).toContain("went live");
  expect((await runTest(model.env, cents, { outcome: "failed" })).note).toContain("In cents.");
  expect([model.requests.length, read(CASSETTE)]).toEqual([3, before]);
  expect((await runTest(model.env, cents)).warnings[0]).toContain("renewed");
  expect(await runTest(keyless, cents)).toEqual({});
});

test("an outage does not replace a cassette, even on update", async () => {
  const { before } = await recorded(asks("Refund."));
  const down = await server((_, response) => {
    response.statusCode = 503;
    return { error: { message: "Overloaded." } };
  });
  const env = { OPENAI_BASE_URL: `${down.url}/v1`, OPENAI_API_KEY: KEY };
  expect((await runTest(env, asks("Refund."), { update: "all" })).warnings[0]).toContain("is not written");
  expect(read(CASSETTE)).toBe(before);
});

test("a request that is never made fails the test, and an update with no model call removes the cassette", async () => {
  const { model } = await recorded(asks("One.", "Two."));
  expect((await runTest(model.env, asks("One."))).failure).toContain("never made request 2 (a call of m)");
  await runTest(model.env, asks(), { update: "all" });
  expect(existsSync(CASSETTE)).toBe(false);
});

test("changed code of a wrapped tool is never answered from the cassette", async () => {
  const code = (rate) => `export const pay = tool("pay", () => ${rate});`;
  const pays = (file) => async (client) => {
    await client.ask("Refund.");
    await client.tool("pay", file);
  };
  const { model, keyless } = await recorded(pays(), { "pay.js": code(1), "other.js": code(5) });
  expect(await runTest(keyless, pays())).toEqual({});
  expect((await runTest(model.env, pays("other.js"))).failure).toContain("the tool pay in other.js is new");
  writeFileSync("pay.js", code(100));
  expect((await runTest(keyless, pays())).failure).toContain("the tool pay in pay.js changed");
  expect((await runTest(model.env, pays())).warnings[0]).toContain("renewed");
  expect([model.requests.length, await runTest(keyless, pays())]).toEqual([2, {}]);
});

test("a fresh UUID and the time may differ after one run, and an id that is written down may not", async () => {
  const customer = randomUUID();
  const about = (id) => asks(`Session ${randomUUID()} at ${new Date().toISOString()}, customer ${id}`);
  const { keyless } = await recorded(about(customer), { "customers.csv": customer });
  expect(await runTest(keyless, about(customer))).toEqual({});
  expect((await runTest(keyless, about(randomUUID()))).failure).toContain("differs");
});

test("another kind of id is learned from a miss, and an edited one is not", async () => {
  const about = (order, ticket) => asks(`Refund order ${order} for ticket ${ticket}`);
  const { model, keyless } = await recorded(about("O-7781", "9f3a61c2"));
  await runTest(model.env, about("O-7782", "b7e204d9"));
  expect(await runTest(keyless, about("O-7782", "41c8fa07"))).toEqual({});
  expect((await runTest(keyless, about("O-7783", "41c8fa07"))).failure).toContain("O-7783");
});

test("a local server is recorded only as a model, and only a test that uses agentdiff gets a cassette", async () => {
  inFolder();
  const local = await server(({ url }) => (url === "/orders" ? { id: 1 } : completion("Hello.")));
  const order = ({ send }) => send("POST", `${local.url}/orders`, {});
  const both = async (client) => [await order(client), await client.ask("Hi.", `${local.url}/v1`)];
  await runTest({}, order);
  await runTest({}, both, { outcome: "unrelated" });
  expect([await runTest({}, both, { update: "none" }), existsSync(FOLDER)]).toEqual([{}, false]);
  await runTest({}, both);
  local.requests.length = 0;
  expect(await runTest({}, both)).toEqual({});
  expect(local.requests.map(({ url }) => url)).toEqual(["/orders"]);
});

test("a damaged cassette names the fix, and a long name is cut", async () => {
  const { model, keyless, before } = await recorded(asks("Refund."));
  writeFileSync(CASSETTE, `\ufeff${before.replaceAll("\n", "\r\n")}`);
  expect(await runTest(keyless, asks("Refund."))).toEqual({});
  writeFileSync(CASSETTE, `<<<<<<< ours\n${before}=======\n${before}>>>>>>> theirs\n`);
  expect((await runTest(model.env, asks("Refund."))).failure).toMatch(/merge conflict.* with -u/);
  await runTest(model.env, asks("Refund."), { update: "all" });
  for (const end of "ab") await runTest(model.env, asks("Refund."), { name: "é".repeat(300) + end });
  expect([await runTest(keyless, asks("Refund.")), readdirSync(FOLDER).length]).toEqual([{}, 3]);
});

test("recording a test runner as one agent points to the helpers", () => {
  const commands = [["python", "-m", "pytest"], "npx vitest run", "npm test", [".venv/bin/pytest", "-q"]];
  for (const command of commands) expect(adviceOnTestRunner({ command })).toContain("recorded as one run");
  expect(adviceOnTestRunner({ command: "python pytest_agent.py" })).toBeUndefined();
});
