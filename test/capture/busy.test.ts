// Our own process may be too busy to read for seconds, as it is while it compares or redacts another long run.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as delay, setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { ChatEndpoint } from "../../src/capture/chat-endpoint.js";
import { runChild } from "../../src/capture/process/child.js";
import { waitFor } from "../../src/capture/process/timers.js";
import { listen } from "../../src/capture/transports/loopback.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { agent, agentdiff, baselineRuns, chatModel, completion, record, server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Once the file `ready` is there, writes `go`, and keeps the event loop from turning until `ms` after `done` is. */
async function blockWhenReady(ms) {
  while (!existsSync("ready")) await delay(5);
  // What blocks in this phase of the loop is followed by the timers, and only then by the reads.
  await setImmediate();
  writeFileSync("go", "");
  while (!existsSync("done")) block(5);
  block(ms);
}

const WAIT = `fs.writeFileSync("ready", ""); while (!fs.existsSync("go")) await new Promise((done) => setTimeout(done, 5));`;
const DONE = `fs.writeFileSync("done", "");`;
const run = (file) => runChild(["node", file], { cwd: ".", env: process.env, stop: new AbortController().signal });
const leaving = (script, more = "") =>
  `const left = process.getBuiltinModule("node:child_process").spawn("node", ${JSON.stringify([script].flat())}, { stdio: "inherit", ${more} }); left.unref(); fs.writeFileSync("pid", String(left.pid));`;

function endLeftover() {
  const pid = Number(readFileSync("pid", "utf8"));
  onTestFinished(() => void process.kill(pid, "SIGKILL"));
}

test("a wait does not run out while we cannot hear what it waits for", async () => {
  let hasCome = false;
  await setImmediate();
  const event = setImmediate().then(() => setImmediate().then(() => (hasCome = true)));
  const waiting = waitFor(event, 50);
  block(300);
  await waiting;
  expect(hasCome).toBe(true);
});

test("output that is still on its way when the agent exits is read, however long we are busy", async () => {
  inFolder({
    "agent.mjs": agent(`${leaving("relay.mjs", 'detached: true, stdio: ["pipe", 1, 2]')}
while (!fs.existsSync("started")) await new Promise((done) => setTimeout(done, 5));
process.exit();`),
    "relay.mjs": agent(
      `fs.writeFileSync("started", ""); await process.stdin.toArray(); await new Promise((done) => setTimeout(done, 50)); ${WAIT} console.log("Refunded."); ${DONE}`,
    ),
  });
  const ending = run("agent.mjs");
  await blockWhenReady(2200);
  expect(await ending).toMatchObject({ stdout: "Refunded.\n", isPrinting: false });
});

test("what a filter prints just after the agent's exit is part of the output", async () => {
  inFolder({
    "agent.mjs":
      agent(`const filter = process.getBuiltinModule("node:child_process").spawn("node", ["filter.mjs"], { stdio: ["pipe", 1, 2] });
filter.stdin.write("Refunded.");
while (!fs.existsSync("ready")) await new Promise((done) => setTimeout(done, 5));
process.exit();`),
    "filter.mjs": agent(
      `fs.writeFileSync("ready", ""); const text = (await process.stdin.toArray()).join(""); setTimeout(() => console.log(text), 50);`,
    ),
  });
  expect((await run("agent.mjs")).stdout).toBe("Refunded.\n");
});

test("a process that left the group and keeps the pipe open does not hold up the run", async () => {
  inFolder({
    "agent.mjs": agent(`${leaving(["-e", "setInterval(() => {}, 1000)"], "detached: true")} console.log("Refunded.");`),
  });
  const ending = await run("agent.mjs");
  endLeftover();
  expect(ending).toMatchObject({ failure: undefined, stdout: "Refunded.\n", isPrinting: false });
});

test("output that never ends is kept, but not as the answer", async () => {
  const model = await chatModel("Refunded.");
  inFolder({
    "agent.mjs": agent(
      `await ask("Hi"); ${leaving("chatter.mjs")} while (!fs.existsSync("ready")) await new Promise((done) => setTimeout(done, 5));`,
    ),
    "chatter.mjs": agent(`setInterval(() => { console.log("more"); fs.writeFileSync("ready", ""); }, 20);`),
  });
  const { code, stderr } = await record(model.env);
  expect([code, stderr]).toEqual([0, expect.stringContaining("was still printing")]);
  expect(baselineRuns()[0]).toMatchObject({
    final_output: { result: "Refunded." },
    metadata: { unfinished_output: expect.stringMatching(/^more\nmore/) },
  });
});

test("an agent that needs our proxy does not time out while we are busy", async () => {
  const model = await chatModel("Refunded.");
  inFolder({ "agent.mjs": agent(`${WAIT} ${DONE} await converse("Refund.");`) });
  const recording = agentdiff("record --runs 1 --timeout 4 -- node agent.mjs", model.env);
  await blockWhenReady(4000);
  expect((await recording).code).toBe(0);
  expect(baselineRuns()[0]).toMatchObject({ success: true, final_output: { result: "Refunded." } });
});

test("nor does a hook", async () => {
  const model = await chatModel("Refunded.");
  inFolder({
    "agentdiff.toml": '[scenario.a]\ncommand = "node agent.mjs"\nsetup = "node setup.mjs"\ntimeout = 4\n',
    "agent.mjs": agent(`await converse("Refund.");`),
    "setup.mjs": agent(`${WAIT} ${DONE} process.stderr.write("x".repeat(5e6));`),
  });
  const recording = agentdiff("record --runs 1", model.env);
  await blockWhenReady(4000);
  expect(await recording).toMatchObject({ code: 0 });
});

test("nor is the judge asked twice", async () => {
  const judge = await server(async (_, __, count) => {
    await setImmediate();
    if (count === 1) block(2200);
    return completion("5");
  });
  const context = { env: {}, redactor: new Redactor(), interrupted: new AbortController().signal };
  const endpoint = new ChatEndpoint({ base_url: judge.url, timeout: 2 }, { name: "judge" }, context);
  expect((await endpoint.ask("m", [{ role: "user", content: "Hi" }])).text).toBe("5");
  expect(judge.requests).toHaveLength(1);
});

test("spans that were sent before a listener closes are read, though it had not yet accepted them", async () => {
  const sizes = [];
  const listener = await listen((_, body, response) => {
    sizes.push(body.length);
    response.end();
  }, expect.unreachable);
  const send = `http.request("http://${listener.host}/v1/traces", { method: "POST" }).end("x".repeat(50_000), done)`;
  inFolder({
    "agent.mjs": agent(
      `${WAIT} for (let i = 0; i < 5; i++) await new Promise((done) => ${send}); ${DONE} process.exit();`,
    ),
  });
  const ending = run("agent.mjs");
  await blockWhenReady(0);
  await listener.close();
  await ending;
  expect(sizes).toEqual(Array(5).fill(50_000));
});

test("a function that leaves a timer running does not end before we have read what it printed", async () => {
  const model = await chatModel("Refunded.");
  inFolder({
    "agent.mjs": agent(
      `export async function run() { await ask("Hi"); ${WAIT} console.log("a b ".repeat(250_000) + "end"); setInterval(() => {}, 1000); ${DONE} }`,
    ),
  });
  const recording = agentdiff("record --runs 1 ./agent.mjs:run", model.env);
  await blockWhenReady(1500);
  expect((await recording).code).toBe(0);
  expect(baselineRuns()[0].final_output.result.length).toBe(1_000_003);
});
