import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import {
  agent,
  agentdiff,
  BASELINE,
  BUILT_CLI,
  baselineRuns,
  CASSETTE,
  chatModel,
  everythingWritten,
  read,
  record,
  replay,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { outline, tokensOf } from "../support/steps.js";
import { call, chat, stored } from "../support/traces.js";

const REFUND = [[["refund", { amount: 20 }]], "Refunded."];
const STORY_SPANS = readFileSync("fixtures/story/otel-genai.otlp.pb");

test("record makes five runs, and recording again changes only the cassette's id", async () => {
  const model = await chatModel(...REFUND);
  inFolder({ "agent.mjs": agent(`await converse("Go.");`) });
  const { code, stdout, stderr } = await agentdiff("record -- node agent.mjs", model.env);
  expect([code, stdout, baselineRuns().length]).toEqual([0, "", 5]);
  expect(stderr).toMatch(/^default: run 5 of 5 \(\w{12}\): 2 model calls, 1 tool call, 220 tokens, \$0.000042, /m);
  const steady = () => read(CASSETTE).replace(/"run_id": "\w+"|call_\d+/g, "");
  const first = steady();
  await record(model.env);
  expect(steady()).toBe(first);
  expect((await agentdiff("diff baselines baselines")).stderr).toBe("");
});

describe("an agent's own account", () => {
  test("in AGENTDIFF_TRACE_FILE is the trace, in any format, and gets the proxy's tokens", async () => {
    const model = await chatModel();
    const messages = JSON.stringify(chat([[call("refund", { amount: 20 })]]));
    inFolder({
      "agent.mjs": agent(`await ask("Hi"); console.log(env.AGENTDIFF_RUN_ID, env.AGENTDIFF_INPUT);
        fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, ${JSON.stringify(messages)}.replace("20", env.AMOUNT ?? 20));`),
    });
    await agentdiff("record -n 1 --input task -- node agent.mjs", model.env);
    const [run] = baselineRuns();
    expect(outline(run)).toEqual(["llm", 'refund(amount:20) -> "ok"', "llm"]);
    expect([tokensOf(run), run.final_output.result]).toEqual([[100, 10], "[agentdiff:run-id] task"]);
    expect(await replay()).toMatchObject({ passed: true });
    expect((await replay({ AMOUNT: "2000" })).miss.causes).toMatchObject([{ old_value: 20, new_value: 2000 }]);
  });

  test("cannot be replayed without requests, and is refused if unreadable", async () => {
    inFolder({ "agent.mjs": agent(`fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, env.TRACE);`) });
    await record({ TRACE: JSON.stringify(stored([call("pay")], { success: false })) });
    expect(baselineRuns()[0].success).toBe(false);
    expect((await replay()).summary).toContain("a replay would call the real model");
    expect(await record({ TRACE: '{"steps' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("AGENTDIFF_TRACE_FILE: "),
    });
  });
});

describe("spans", () => {
  const SEND = `
import { gzipSync } from "node:zlib";
const send = (body, type) => fetch(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, { method: "POST", body: gzipSync(body), headers: { "content-type": type, "content-encoding": "gzip" } });
const spans = [];
const span = (name, start, attributes) => spans.push({ traceId: "t", spanId: "s" + spans.length, name, startTimeUnixNano: start + "000000", endTimeUnixNano: Date.now() + "000000",
  attributes: Object.entries(attributes).map(([key, value]) => ({ key: "gen_ai." + key, value: { stringValue: String(value) } })) });
const flush = () => send(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }), "application/json");`;

  test("alone are a trace", async () => {
    inFolder({
      "spans.pb": STORY_SPANS,
      "agent.mjs": agent(`${SEND} await send(fs.readFileSync("spans.pb"), "application/x-protobuf");`),
    });
    await record({});
    expect(outline(baselineRuns()[0]).filter((step) => step !== "llm")).toHaveLength(4);
    expect(tokensOf(baselineRuns()[0])).toEqual([1000, 100]);
  });

  test("add to the exchanges only what those lack", async () => {
    const model = await chatModel(...REFUND);
    inFolder({
      "agent.mjs": agent(`${SEND}
const chatSpan = (start, model, input) => span("chat", start, { "operation.name": "chat", "request.model": model, "usage.input_tokens": input, "usage.output_tokens": 10 });
const toolSpan = (name, args) => span("execute_tool " + name, Date.now(), { "operation.name": "execute_tool", "tool.name": name, "tool.call.arguments": JSON.stringify(args) });
const start = Date.now();
await converse("Go.", { refund(args) { chatSpan(start, "gpt-4o-mini", 100); toolSpan("refund", args); return "ok"; } });
chatSpan(Date.now() - 1, "gpt-4o-mini", 100);
await new Promise((done) => setTimeout(done, 20));
toolSpan("audit", { level: 1 });
await new Promise((done) => setTimeout(done, 5));
chatSpan(Date.now(), "gemini-2.5-flash", 7);
await flush();`),
    });
    await record(model.env);
    expect(outline(baselineRuns()[0])).toEqual(["llm", 'refund(amount:20) -> "ok"', "llm", "audit(level:1)", "llm"]);
    expect(tokensOf(baselineRuns()[0])).toEqual([207, 30]);
    expect(await replay()).toMatchObject({ passed: true });
  });

  test("that cannot be read stop the recording", async () => {
    inFolder({ "agent.mjs": agent(`${SEND} await send("{", "application/json");`) });
    expect(await record({})).toMatchObject({ code: 2, stderr: expect.stringContaining("The agent's spans: ") });
  });
});

describe("a function", () => {
  test("in TypeScript gets its input, and what it returns is the answer", async () => {
    const model = await chatModel(...REFUND);
    inFolder({
      "prompt.ts": 'export const prompt: string = "Go.";',
      "agent.ts": agent(`import { prompt } from "./prompt.js";
        export const bot = { tone: "kind", async run({ order }: { order: string }) { setInterval(() => {}, 99); await converse(prompt); return { order, tone: this.tone }; } };`),
    });
    await agentdiff(
      ["record", "./agent.ts:bot.run", "--input", '{"order":"O-1"}', "--name", "bot", "-n", "1", "--out", "b.json"],
      model.env,
    );
    expect(baselineRuns("b.json")).toMatchObject([
      { agent_name: "bot", final_output: { result: { order: "O-1", tone: "kind" } } },
    ]);
    expect((await agentdiff("replay b.json --rerun")).code).toBe(0);
  });

  test("may return its messages or a trace, and warns if there is no sign of any call", async () => {
    inFolder({
      "agent.mjs": `export const messages = () => (${JSON.stringify(chat([[call("pay")]]))});
        export default async () => (${JSON.stringify(stored([call("pay")]))});
        export const plain = (input) => input.toUpperCase();`,
    });
    const stepsOf = async (name) => {
      const { stderr } = await agentdiff(`record agent.mjs:${name} -n 1 -i hi`);
      return [outline(baselineRuns()[0]), baselineRuns()[0].unrecorded, stderr.includes("No model call")];
    };
    expect(await stepsOf("messages")).toEqual([["llm", 'pay() -> "ok"', "llm"], undefined, false]);
    expect(await stepsOf("default")).toEqual([['pay() -> "ok"'], undefined, false]);
    expect(await stepsOf("plain")).toEqual([['default(arguments:hi) -> "HI"'], "tool_calls", true]);
  });

  test.each([
    ["./gone.ts:run", "there is no such file"],
    ["./agent.mjs:walk", "It exports: run."],
    ["./bad.ts:run", "it cannot be loaded"],
    ["./agent.mjs:run", "Error: no"],
  ])("%s cannot be recorded", async (target, message) => {
    inFolder({ "agent.mjs": 'export function run() { throw new Error("no"); }', "bad.ts": "export const = 1" });
    expect(await agentdiff(["record", target])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

describe("a run that fails", () => {
  test("is kept as failed, but failures alone replace no baseline", async () => {
    const model = await chatModel();
    inFolder({
      "agent.mjs": agent(
        `await ask("Hi"); if (fs.existsSync("ran")) { console.error("worn out"); process.exit(7); } fs.writeFileSync("ran", "");`,
      ),
    });
    const { code, stderr } = await record(model.env, 2);
    expect([code, baselineRuns().map(({ success }) => success)]).toEqual([0, [true, false]]);
    expect(stderr).toMatch(/failed. The agent exited with code 7.*\n.*\n {2}\| worn out/);
    expect(JSON.parse(read(CASSETTE)).run_id).toBe(baselineRuns()[0].trace_id);
    const before = read(BASELINE);
    expect([(await record(model.env)).code, read(BASELINE)]).toEqual([1, before]);
  });

  test.each([
    ["record -- node -e 0", "The likely causes:\n- It runs in a container"],
    ["record -- no-such-program", "no-such-program cannot be started"],
    ["record python agent.py", "To run a command, put -- before it"],
    ["record --", "Nothing follows --"],
    ["record --from a.json -- node", "Give one source of runs"],
    ["record --input @gone.txt -- node", "gone.txt: there is no such file"],
    ["run", "There is no scenario to run"],
  ])("%s exits 2 and writes nothing", async (line, message) => {
    inFolder();
    expect(await agentdiff(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(".")).toEqual([]);
  });

  const STUBBORN = agent(`
import { spawn } from "node:child_process";
await ask("Hi");
const linger = "process.on('SIGTERM', () => {}); setInterval(() => {}, 99)";
const pids = [false, true].map((detached) => spawn(process.execPath, ["-e", linger], { detached, stdio: "inherit" }).pid);
fs.writeFileSync("pids", JSON.stringify([process.pid, ...pids]));`);
  // Without an init process to reap it, an ended process stays listed as a zombie.
  const isRunning = (pid) =>
    /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);
  const allEnd = () => vi.waitFor(() => expect(JSON.parse(read("pids")).filter(isRunning)).toEqual([]), 5000);

  test("by a timeout ends with all that it started", async () => {
    const model = await chatModel();
    inFolder({ "agent.mjs": STUBBORN });
    const { code, json } = await agentdiff("run --timeout 3 --json -- node agent.mjs", model.env);
    expect([code, json().scenarios[0].failures[0].message]).toEqual([1, "The agent timed out after 3 s"]);
    await allEnd();
  });

  test("by Ctrl-C does too, and leaves no file", async () => {
    const model = await chatModel();
    inFolder({ "agent.mjs": STUBBORN });
    mkdirSync("tmp");
    const env = { PATH: process.env.PATH, TMPDIR: "tmp", ...model.env };
    const child = spawn(process.execPath, [BUILT_CLI, "record", "--", "node", "agent.mjs"], { env });
    await vi.waitFor(() => JSON.parse(read("pids")), 20_000);
    child.kill("SIGINT");
    expect((await once(child, "exit"))[0]).toBe(130);
    await allEnd();
    expect(readdirSync(".", { recursive: true }).sort()).toEqual(["agent.mjs", "pids", "tmp"]);
  });
});

describe("the store", () => {
  async function twoRuns(flags = "") {
    const model = await chatModel((messages) => [["refund", { amount: Number(messages[1].content) }]]);
    inFolder({ "agent.mjs": agent(`await converse("Go.");`) });
    const run = async (amount) =>
      (await agentdiff(`run${flags} -i ${amount} -- node agent.mjs`, model.env)).stdout.trim();
    return [await run(20), await run(2000)];
  }

  test("lists, shows, compares and replays runs by id, prefix or latest", async () => {
    const [first, second] = await twoRuns();
    expect((await agentdiff("list --json")).json().runs.map(({ id }) => id)).toEqual([second, first]);
    expect((await agentdiff("list --limit 1")).stdout).toMatch(
      new RegExp(`^id .*\n${second} .* ok .* node agent.mjs\n… and 1 more`),
    );
    expect((await agentdiff(`show ${first.slice(0, 8).toUpperCase()} --json`)).json()).toMatchObject({
      id: first,
      tool_calls: 1,
    });
    expect((await agentdiff(`diff ${first} latest`)).stdout).toContain("refund.amount: 20 -> 2000");
    expect((await agentdiff("replay latest~1 --rerun")).code).toBe(0);
    expect((await agentdiff("diff latest~1 latest --update-baseline")).code).toBe(2);
    expect((await agentdiff("show latest~2")).stderr).toContain("no such run in .agentdiff, which has 2 runs");
    expect(read(".agentdiff/.gitignore")).toBe("*\n");

    await agentdiff(`record --from ${first} ${second}`);
    expect(await replay()).toMatchObject({ passed: true, run_id: second });
    writeFileSync("other.json", JSON.stringify(stored([call("pay")])));
    await agentdiff("record --from other.json");
    expect((await agentdiff(`replay ${BASELINE}`)).stderr).toContain("is of a run that is no longer in the baseline");
  });

  test("may be anywhere, and a run's file stands alone", async () => {
    const [first] = await twoRuns(" --db kept");
    expect([existsSync(".agentdiff"), (await agentdiff("list --json")).json().total]).toEqual([false, 0]);
    expect((await agentdiff("list --json", { AGENTDIFF_STORE: "kept" })).json().total).toBe(2);
    const [name] = readdirSync("kept/runs");
    writeFileSync("copy.json", JSON.stringify(JSON.parse(read(`kept/runs/${name}`)), null, 2));
    expect((await agentdiff("replay copy.json -- node agent.mjs")).code).toBe(0);

    writeFileSync(`kept/runs/${name}`, read("copy.json"));
    writeFileSync(`kept/runs/${name.replace(first, `${first.slice(0, 11)}${first.endsWith("0") ? 1 : 0}`)}`, "{");
    const { json, stderr } = await agentdiff("list --store kept --json");
    expect([json().runs.length, stderr]).toEqual([2, expect.stringContaining("it is damaged")]);
    expect((await agentdiff(`show ${first.slice(0, 11)} --store kept`)).stderr).toContain(
      "is the start of several runs",
    );
  });

  test("takes many writers at once", async () => {
    const model = await chatModel();
    inFolder({ "agent.mjs": agent(`await ask("Hi");`) });
    const ids = await Promise.all(
      [1, 2, 3, 4].map(async () => (await agentdiff("run -- node agent.mjs", model.env)).stdout.trim()),
    );
    expect(
      (await agentdiff("list --json"))
        .json()
        .runs.map(({ id }) => id)
        .sort(),
    ).toEqual(ids.sort());
    expect(everythingWritten().match(/"agentdiff_run"/g)).toHaveLength(4);
  });
});
