import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { driftEventSchema, monitorSummarySchema } from "../../../src/extras/monitor/schema.js";
import { cli } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { call } from "../../support/traces.js";
import { exportOf, jsonl, log, monitor, project, runs, spansOf, webhook } from "./support.js";

const BIN = fileURLToPath(new URL("../../../dist/cli.cjs", import.meta.url));
const PROTOBUF = fs.readFileSync(new URL("../../../fixtures/story/otel-genai.otlp.pb", import.meta.url));
const STATE = ".agentdiff/monitor/base.json";
const FAILED = { success: false };
const until = (check) => vi.waitFor(check, { timeout: 30_000 });
const subjects = (events) => events.map(({ signal, tool, direction }) => `${tool ?? signal} ${direction}`);

test("an alarm is raised once, fails every run while it is open, and closes", async () => {
  project({ "app.jsonl": log(40, FAILED) });
  const first = await monitor("app.jsonl");
  expect(first.code).toBe(1);
  expect(first.events.map((event) => driftEventSchema.parse(event))).toMatchObject([
    { kind: "agentdiff_drift", signal: "pass_rate", direction: "down", old_value: 1, new_value: 0 },
  ]);
  expect(monitorSummarySchema.parse(first).drifting).toEqual(first.events);
  fs.appendFileSync("app.jsonl", log(150, FAILED));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 1, events: [], drifting: first.events });
  fs.appendFileSync("app.jsonl", log(200));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, events: [{ kind: "agentdiff_recovery" }], drifting: [] });
});

test.each([
  [{ total_latency_ms: 2000 }, [call("search")], ["latency up"]],
  [{ total_latency_ms: 1000 }, [call("search")], []],
  [{ total_latency_ms: 100 }, [call("search")], []],
  [{}, [call("browse")], ["search down", "browse up"]],
  [{}, [call("search", {}, "Error: no index")], ["tool_errors up"]],
  [{ success: null, unrecorded: "tool_calls" }, [], []],
])("what drifts when runs become %j %j", async (extra, calls, expected) => {
  project();
  expect(subjects((await monitor("-", { stdin: log(30, extra, calls) })).events)).toEqual(expected);
});

test("a signal that production lacks is named", async () => {
  project();
  expect(await monitor("-", { stdin: log(3, { success: null }) })).toMatchObject({
    code: 0,
    summary: expect.stringContaining("not watched: pass_rate."),
    missing: ["pass_rate"],
    watched: ["run_errors", "latency", "tool_errors", "tool_calls"],
  });
});

test("a signal that production stops recording is an error until it is back", async () => {
  project({ "app.jsonl": log(5) + log(100, { success: null }) });
  for (const _ of [1, 2]) expect(await monitor("app.jsonl")).toMatchObject({ code: 2, missing: ["pass_rate"] });
  fs.appendFileSync("app.jsonl", log(1));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, missing: [] });
});

test("a signal that the baseline lacks is said to be learned", async () => {
  project({ "base.jsonl": log(20, { success: null }) });
  expect(await monitor("-", { stdin: log(30, FAILED) })).toMatchObject({ code: 0, learned: ["pass_rate"] });
});

const ERROR = { status: { code: 2, message: "overloaded" } };
test.each([
  ["an agent that crashes before its first call", ([, , root]) => [{ ...root, ...ERROR }]],
  ["a model that fails", ([model, , root]) => [{ ...model, ...ERROR }, root]],
])("spans of %s raise an alarm", async (_, spoil) => {
  project();
  const stdin = jsonl(Array.from({ length: 30 }, (_, i) => exportOf(...spoil(spansOf(`t${i}`)))));
  const { new_runs, events } = await monitor("-", { stdin });
  expect([new_runs, subjects(events)]).toEqual([30, expect.arrayContaining(["run_errors up"])]);
});

test("a steady mix of crashes and whole runs is counted in its own order, and is no drift", async () => {
  const mix = (name, count) =>
    Array.from({ length: count }, (_, i) => {
      const spans = spansOf(`${name}${i}`);
      return exportOf(...(i % 5 ? spans : [{ ...spans[2], ...ERROR }]));
    });
  project({ "base.jsonl": jsonl(mix("b", 50)) });
  expect(await monitor("-", { stdin: jsonl(mix("t", 400)) })).toMatchObject({ code: 0, new_runs: 400, events: [] });
});

test("a secret in a run's id or a tool's name reaches neither an alarm nor the state", async () => {
  const secret = "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm";
  project();
  const { code, stdout } = await monitor("-", { stdin: log(30, { trace_id: secret }, [call(`get ${secret}`)]) });
  expect(code).toBe(1);
  expect(stdout + fs.readFileSync(STATE)).not.toContain(secret);
});

test("the store serves as a source and as a baseline", async () => {
  const { ok } = await shop(scenario("refund"));
  await ok("record --runs 2");
  for (const baseline of ["baselines", ".agentdiff"])
    expect((await ok(`monitor --baseline ${baseline} .agentdiff`)).stdout).toMatch(
      /^PASS: No drift was seen, but 2 baseline runs can miss .* 2 new runs/,
    );
});

test("a suite is pooled, unless a scenario is named", async () => {
  const envelope = (runs) => ({ kind: "agentdiff_baseline_envelope", runs });
  project({
    "baselines/quick.envelope.json": envelope(runs(20)),
    "baselines/slow.envelope.json": envelope(runs(20, { total_latency_ms: 9000 })),
  });
  const stdin = (log(1) + log(1, { total_latency_ms: 9000 })).repeat(50);
  expect((await cli("monitor --baseline baselines", { stdin })).stdout).toMatch(/^PASS: No drift. .* 100 new runs/);
  expect((await cli("monitor --baseline baselines --scenario quick", { stdin })).stdout).toMatch(
    /^DRIFT.*Latency is up/,
  );
  expect((await cli("monitor --baseline baselines --scenario quik")).stderr).toContain('Did you mean "quick"?');
});

test("a state belongs to one baseline, and a file that is no state is left alone", async () => {
  project({ "app.jsonl": log(20, FAILED), "other.json": "{}" });
  await monitor("app.jsonl");
  fs.writeFileSync("base.jsonl", log(20, FAILED));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 2, summary: expect.stringContaining("--reset") });
  expect(await monitor("app.jsonl --reset")).toMatchObject({ code: 0, runs: 0, drifting: [] });
  expect((await monitor("app.jsonl --state other.json --reset")).code).toBe(2);
  expect(fs.readFileSync("other.json", "utf8")).toBe("{}");
});

test("a webhook that fails gets the alarm next time, as text, and its URL is told to no one", async () => {
  const hook = await webhook();
  project({ "app.jsonl": log(30, {}, [call("<!channel> @here \u001b[2J")]) });
  hook.status = 302;
  const failed = await monitor(`app.jsonl --webhook ${hook.url}`);
  expect([failed.undelivered, hook.tries]).toEqual([2, 3]);
  expect(failed.stdout + failed.stderr + fs.readFileSync(STATE)).not.toMatch(/hidden|127\.0/);
  hook.status = 200;
  for (const _ of [1, 2]) await monitor("app.jsonl", { env: { AGENTDIFF_WEBHOOK: hook.url } });
  expect(hook.bodies).toMatchObject(failed.events);
  for (const live of ["<!", "@here", "\u001b"]) expect(hook.bodies[1].text).not.toContain(live);
  expect(await monitor("app.jsonl --webhook hidden")).toMatchObject({
    code: 2,
    stderr: expect.not.stringContaining("hidden"),
  });
});

function start(...words) {
  const child = spawn(process.execPath, [BIN, "monitor", "--baseline", "base.jsonl", ...words], { env: {} });
  const text = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (text[name] += chunk));
  onTestFinished(() => void child.kill("SIGKILL"));
  const closed = once(child, "close");
  return { text, stop: async (signal) => child.kill(signal) && (await closed)[0] };
}

test("the built CLI follows a log, shuts a second monitor out, and survives kill -9 and Ctrl-C", async () => {
  project({ "app.jsonl": log(10) });
  const first = start("app.jsonl", "--follow");
  await until(() => expect(JSON.parse(fs.readFileSync(STATE)).drift.runs).toBe(10));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 2, summary: expect.stringContaining("another monitor") });
  fs.appendFileSync("app.jsonl", `oops\n${log(20, FAILED)}`);
  await until(() => expect(first.text.stdout).toMatch(/^DRIFT at run \d+ .*pass rate is down/));
  await first.stop("SIGKILL");

  const second = start("app.jsonl", "-", "--listen", "0");
  const url = await until(() => /http:\S+/.exec(second.text.stderr)[0]);
  const post = async (body, headers = {}) => (await fetch(url, { method: "POST", body, headers })).status;
  for (const span of spansOf("t1")) expect(await post(JSON.stringify(exportOf(span)))).toBe(200);
  expect(await post(PROTOBUF, { "content-type": "application/x-protobuf" })).toBe(200);
  expect([await post("[1"), await post("{}", { origin: "null" })]).toEqual([400, 403]);
  expect(await second.stop("SIGINT")).toBe(1);
  expect(await monitor("app.jsonl")).toMatchObject({ code: 1, runs: 32, new_runs: 0, events: [] });
  expect(fs.readdirSync(".agentdiff/monitor")).toEqual(["base.json"]);
});
