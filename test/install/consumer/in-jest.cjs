// These tests run in real Jest (test/install/run), and in a stand-in for it (test/package/jest-sandbox.cjs).
// The working folder has the files of fixtures/refund, and fixtures/story/otel-genai.otlp.pb.
const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const { gzipSync } = require("node:zlib");
const agentdiff = require("agentdiff");
const { step, tool } = require("agentdiff/sdk");

const { assertNoRegressions, check, compare, evaluate, loadConfig, loadRuns, parseTrace, renderReport } = agentdiff;

/** `Response` makes its objects in Node's realm, as a model's client does, and not in the test's. */
const fetched = (path) => new Response(readFileSync(path)).json();

test("a changed write fails, and is reported in every format", async () => {
  const before = await loadRuns("before.json");
  assertNoRegressions(evaluate(before, [parseTrace(await fetched("before.json"))]));
  const report = compare(before[0], parseTrace(await fetched("after.json")));
  assert.throws(() => assertNoRegressions(report), /FAIL/);
  for (const format of ["terminal", "json", "markdown", "pr", "junit", "html"])
    assert.match(renderReport(report, format), /2000/);
});

test("traces and settings from Node's realm give the same report", async () => {
  const given = [await loadRuns("before.json"), await loadRuns("after.json"), { rules: { missing_tool: "block" } }];
  assert.equal(JSON.stringify(evaluate(...structuredClone(given))), JSON.stringify(evaluate(...given)));
});

test("gzip and protobuf are read, and a model is priced", async () => {
  writeFileSync("spans.pb.gz", gzipSync(readFileSync("otel-genai.otlp.pb")));
  const [run] = await loadRuns("spans.pb.gz");
  assert.ok(run.total_tokens.estimated_cost_usd > 0);
});

test("bad input is the user's error", async () => {
  writeFileSync("latin.json", Buffer.from([0x22, 0xe9, 0x22]));
  writeFileSync("cut.json", '[{"role":');
  for (const path of ["missing.json", "latin.json", "cut.json"])
    await assert.rejects(loadRuns(path), { name: "UserError" });
  writeFileSync("bad.toml", "[gate");
  assert.throws(() => loadConfig("bad.toml"), { name: "UserError" });
});

test("a TOML config takes effect", async () => {
  writeFileSync("rules.toml", '[scenario.default.expected]\nforbidden_tools = ["refund"]\n');
  const runs = await loadRuns("before.json");
  assert.match(renderReport(evaluate(runs, runs, loadConfig("rules.toml")), "json"), /"forbidden_tool"/);
});

test("keys are redacted, by our rules and by secretlint's", () => {
  const keys = [`sk-${"A1b2".repeat(8)}`, `lin_api_${"A1b2".repeat(10)}`];
  const text = readFileSync("after.json", "utf8").replaceAll("desk lamp", keys.join(" and "));
  const run = parseTrace(JSON.parse(text));
  const report = renderReport(compare(run, run), "json");
  assert.match(report, /REDACTED/);
  assert.doesNotMatch(report, /A1b2/);
});

test("check confirms a fault against a control", async () => {
  const control = async () => parseTrace(await fetched("before.json"));
  const run = async () => parseTrace(await fetched("after.json"));
  const baseline = await Promise.all(Array.from({ length: 5 }, control));
  assert.equal((await check([{ name: "refund", baseline, run: control }])).status, "pass");
  assert.equal((await check([{ name: "refund", baseline, run, control }])).status, "fail");
});

test("wrapped functions take and give values from Node's realm", () => {
  const refund = tool("refund", ({ amount }) => structuredClone(new Map([["refunded", amount]])));
  assert.equal(refund(structuredClone({ amount: 20 })).get("refunded"), 20);
  assert.throws(() => step("read", (path) => readFileSync(path))("missing.json"), { code: "ENOENT" });
});
