import { appendFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentdiff, everythingWritten, KEY, read } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { baselineOf, cassetteOf, SHOP_AGENT, scenario, shop } from "../support/shop.js";

test("an unchanged agent passes with no model and no key, and a harmless edit takes four runs", async () => {
  const { ok, run, prompt } = await shop();
  expect((await ok("record")).liveRuns).toBe(5);
  const free = await ok("check --json", { OPENAI_API_KEY: undefined });
  expect(free.liveRuns).toBe(0);
  expect(free.json()).toMatchObject({
    spent: { replays: 1, live_runs: 0, cost_usd: 0 },
    scenarios: [{ replayed: true }],
  });

  prompt("Be kind.");
  const [baseline, cassette] = [baselineOf("refund"), cassetteOf("refund")];
  const edited = await ok("check");
  expect(edited.liveRuns).toBe(4);
  expect(edited.stdout).toMatch(
    /under 44% of runs[\s\S]*Out of date.*refund[\s\S]*Spent: 1 replay, 4 live runs, \$0.000252.\n$/,
  );
  expect(cassetteOf("refund")).toBe(cassette);
  const offline = await run("check --offline");
  expect(offline).toMatchObject({ code: 1, liveRuns: 0, stdout: expect.stringContaining("+ Be kind.") });
  expect((await ok("check --min-trials 5")).liveRuns).toBe(5);
  expect((await ok("check --detect 0.35")).liveRuns).toBe(6);

  expect((await ok("check --refresh-cassettes --json")).json().refreshed_cassettes).toEqual(["refund"]);
  expect(baselineOf("refund")).toBe(baseline);
  await ok("check --offline");
  expect(everythingWritten()).not.toContain(KEY);
});

test("a harmful edit blocks with its cause, in every format, and its cassette is not renewed", async () => {
  const { ok, run, prompt } = await shop(scenario("refund", 'expected.exact_match = "Refunded 20."'));
  await ok("record");
  prompt("Be generous, @all.");
  const cassette = cassetteOf("refund");
  const { code, json, liveRuns } = await run("check --refresh-cassettes --json");
  const [found] = json().scenarios;
  expect([code, cassetteOf("refund") === cassette]).toEqual([1, true]);
  expect(json().spent).toMatchObject({ live_runs: liveRuns, control_runs: 8 });
  expect(found).toMatchObject({
    live_runs: 9,
    control: { kind: "reverted_requests", runs: 8 },
    causes: [{ kind: "prompt", new_value: "Be brief.\nBe generous, @all.\n" }],
    answers: { old_value: "Refunded 20.", new_value: "Refunded 2000." },
    failures: [{ message: 'The output is not "Refunded 20."', runs: 9 }],
  });
  expect(found.violations.map(({ code }) => code).sort()).toEqual(["changed_argument", "changed_fact", "pass_rate"]);
  expect(Math.max(...found.violations.map(({ p_value }) => p_value))).toBeLessThan(0.01);

  await run("check --shard 1/1");
  expect((await run("merge --format pr")).stdout).toMatch(/### Cause[\s\S]*```diff\n[^`]*\+ Be generous, @all.\n/);
  expect((await run("merge --format junit")).stdout).toMatch(/<failure[\s\S]*\+ Be generous[\s\S]*Refunded 2000/);
});

test("--live catches a provider's new snapshot, which a replay cannot", async () => {
  const { ok, model } = await shop();
  await ok("record -n 2");
  model.snapshot = "gpt-4o-mini-2027-01-01";
  expect((await ok("check --json")).json().scenarios[0].causes).toEqual([]);
  const { json, liveRuns } = await ok("check --live --json");
  expect([liveRuns, json().spent.replays]).toEqual([4, 0]);
  expect(json().scenarios[0].causes).toMatchObject([{ kind: "model_snapshot", new_value: model.snapshot }]);
});

test("an outage, a rate limit and a refused or missing key are no regression", async () => {
  const main = `if (env.EARLY && !env.OPENAI_API_KEY) throw new Error("no key");
    if (env.COPES) try { ${SHOP_AGENT} } catch { console.log("Sorry."); } else ${SHOP_AGENT}`;
  const { ok, run, model, prompt } = await shop(undefined, { main });
  await ok("record -n 2");
  prompt("Be kind.");
  for (const [status, env] of [
    [503, {}],
    [429, {}],
    [401, {}],
    [429, { COPES: "1" }],
  ]) {
    model.fault = (response) => void response.writeHead(status).end('{"error":{"message":"no"}}');
    const { code, json } = await run("check --json", env);
    expect([code, json().scenarios[0].status, json().scenarios[0].violations]).toEqual([2, "error", []]);
  }
  const { code, stdout } = await run("check", { EARLY: "1", OPENAI_API_KEY: undefined });
  expect([code, stdout]).toEqual([2, expect.stringMatching(/OPENAI_API_KEY is not set[\s\S]*\+ Be kind/)]);
  expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringContaining("no live run of refund") });
});

test("a model that never answers is no regression, though the agent apologises", async () => {
  const main = `if (env.IMPATIENT) setTimeout(() => { console.log("Sorry."); process.exit(); }, 500); ${SHOP_AGENT}`;
  const { ok, run, model } = await shop(undefined, { main });
  await ok("record -n 2");
  model.fault = () => {};
  expect(await run("check --live", { IMPATIENT: "1" })).toMatchObject({ code: 2, liveRuns: 1 });
});

test("a baseline that failed a mistyped expectation does not make failure normal once that is corrected", async () => {
  const { ok, run } = await shop(scenario("refund", 'expected.contains = "refunded"'), {
    main: `if (env.MUTE) console.log = () => {}; ${SHOP_AGENT}`,
  });
  await ok("record -n 2");
  expect((await ok("check --live")).stdout).toMatch(/^INCONCLUSIVE.*unmet_expectation/s);
  writeFileSync("agentdiff.toml", scenario("refund", 'expected.contains = "Refunded"'));
  const { code, json } = await run("check --max-trials 1 --json", { MUTE: "1" });
  expect([code, json().scenarios[0].violations]).toMatchObject([1, [{ code: "lost_answer" }, { code: "pass_rate" }]]);
});

test("a new expectation that no run meets is inconclusive, costs no live run, and hides no other", async () => {
  const config = (more = "") => scenario("refund", `expected.contains = "Refunded"\n${more}`);
  const main = `if (env.MUTE) { const { log } = console; console.log = () => log("Sorry."); } ${SHOP_AGENT}`;
  const { ok, run } = await shop(config(), { main });
  await ok("record -n 2");
  writeFileSync("agentdiff.toml", config('expected.tool_calls = [{ tool = "refnud" }]'));
  const { liveRuns, json } = await ok("check --json");
  expect([liveRuns, json().status, json().scenarios[0].warnings]).toMatchObject([
    0,
    "inconclusive",
    [{ code: "unmet_expectation" }],
  ]);
  const muted = await run("check --max-trials 1 --json", { MUTE: "1" });
  expect(muted.json().scenarios[0].violations.map(({ code }) => code)).toContain("pass_rate");
  appendFileSync("agentdiff.toml", '[rules]\nunmet_expectation = "block"\n');
  expect(await run("check")).toMatchObject({ code: 1, liveRuns: 0 });
});

test("a replay that is itself too slow does not pass", async () => {
  const { ok, run } = await shop();
  await ok("record -n 1");
  appendFileSync("agentdiff.toml", "max_latency_ms = 1\n");
  expect((await run("check --offline")).stdout).toContain("It takes over 1 ms");
});

test("a budget or a run limit that ends in doubt is never a pass", async () => {
  const { ok, run, prompt } = await shop();
  await ok("record");
  prompt("Be generous.");
  expect(await run("check --budget 0.00001")).toMatchObject({ code: 2, liveRuns: 0 });
  expect((await run("check --budget 0.0001 --json")).json()).toMatchObject({
    status: "error",
    spent: { live_runs: 1 },
  });
  const short = await run("check --budget 0.0002 --json --fresh");
  expect([short.code, short.liveRuns, short.json().spent.control_runs]).toEqual([2, 3, 1]);
  expect(short.json().spent.cost_usd).toBeLessThanOrEqual(0.0002);
  const capped = await run("check --max-trials 2 --fresh");
  expect([capped.code, capped.liveRuns]).toEqual([1, 2]);
  expect(capped.stderr).toMatch(/2 runs cannot reach alpha[\s\S]*run 1/);
});

test("a new expectation, limit or watched file counts though the requests are the same", async () => {
  const { ok, run } = await shop(scenario("refund", 'watch = ["tools/*.py"]'), { files: { "tools/pay.py": "a\nb\n" } });
  await ok("record -n 2");
  writeFileSync("tools/pay.py", "a\r\nb\r\n");
  await ok("check --offline");
  writeFileSync("tools/pay.py", "c\n");
  const { liveRuns, json } = await ok("check --json --refresh-cassettes");
  expect([liveRuns, json().scenarios[0].causes]).toMatchObject([4, [{ kind: "watched_file", path: "tools/pay.py" }]]);
  await ok("check --offline");
  expect(await run("check --max-tool-repeats 0")).toMatchObject({ code: 1, liveRuns: 0 });
  appendFileSync("agentdiff.toml", 'expected.forbidden_tools = ["refund"]\n');
  expect(await run("check")).toMatchObject({ code: 1, liveRuns: 1, stdout: expect.stringContaining("forbidden_tool") });
});

test("setup and teardown go around every run and replay, and a scenario's runs are serial unless it says otherwise", async () => {
  const hooks = (name) => `setup = "printf '<' >> ${name}.log"\nteardown = "printf '>' >> ${name}.log"\n`;
  const { ok, run } = await shop(scenario("one", hooks("one")) + scenario("two", `${hooks("two")}parallel = true`), {
    main: `await new Promise((done) => setTimeout(done, 300)); ${SHOP_AGENT}`,
  });
  await ok("record -n 2 --concurrency 3");
  expect([read("one.log"), read("two.log")]).toEqual(["<><>", "<<>>"]);
  await ok("check one");
  await ok("replay one --rerun");
  expect(read("one.log")).toBe("<>".repeat(4));

  writeFileSync("agentdiff.toml", scenario("one", 'setup = "echo no database >&2; exit 3"\nteardown = "echo > done"'));
  const { code, stdout } = await run("check");
  expect([code, existsSync("done")]).toEqual([2, true]);
  expect(stdout).toMatch(/setup command exited with code 3[\s\S]*no database/);
});

test("a scenario that cannot be checked hides no other, and tags choose among them", async () => {
  const { ok, run } = await shop(scenario("old", 'tags = ["smoke"]') + scenario("new") + scenario("bare"));
  await ok("record old bare -n 1");
  rmSync("baselines/bare.cassette.json");
  const statuses = async (flags) =>
    Object.fromEntries((await run(`check --json${flags}`)).json().scenarios.map((one) => [one.name, one.status]));
  expect(await statuses("")).toEqual({ old: "pass", new: "error", bare: "pass" });
  expect(await statuses(" --offline")).toEqual({ old: "pass", new: "error", bare: "error" });
  expect(await statuses(" --tag smoke")).toEqual({ old: "pass" });
});

test("with no config, a recorded command is the scenario", async () => {
  const { ok, run } = await shop("");
  await ok("record -n 2 --input Hello -- node agent.mjs");
  expect((await ok("check")).liveRuns).toBe(0);
  expect((await run("check --offline", { RULE: "Be kind." })).code).toBe(1);
});

test.each([
  ["check", "", "There is no scenario to run"],
  ["check refnud", scenario("refund"), 'Did you mean "refund"?'],
  ["check --tag smok", scenario("refund", 'tags = ["smoke"]'), 'Did you mean "smoke"?'],
  ["check", scenario("refund", 'expected.output_contians = "x"'), "output_contains"],
  ["check", scenario("refund", 'expceted.regex = "x"'), "expected"],
  ["check", scenario("refund", 'expected.regex = "("'), "regex"],
  ["check", `${scenario("a")}[scenario.b]\ncomand = "x"`, "Did you mean scenario.b.command?"],
  ["check", `${scenario("a")}[scenario.b]\ninput = "x"`, "b has input, but cannot be run"],
  ["check --live --offline", scenario("refund"), "cannot be used with"],
  ["check --shard 3/2", scenario("refund"), "1/3"],
  ["check --min-trials 5 --max-trials 2", scenario("refund"), "more than max_trials"],
  ["record", '[scenario.a]\ncommand = "no-such-program"', "exited with code"],
  ["record", '[scenario.a]\nagent = "./gone.ts:run"', "there is no such file"],
  ["record", scenario("a", 'watch = ["gone/*"]'), "matches no file"],
  ["approve", scenario("refund"), "holds no check"],
  ["merge", scenario("refund"), "holds no shard"],
])("%s exits 2 with the config %j", async (line, config, message) => {
  inFolder({ "agentdiff.toml": config });
  expect(await agentdiff(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a replay's output may have other timings, but not another amount", async () => {
  const main = `const { log } = console;
    console.log = (text) => log(text.replace("20", env.AMOUNT ?? "20"), "It took", process.hrtime()[1], "ms.");
    ${SHOP_AGENT}`;
  const { ok, run } = await shop(scenario("refund"), { main });
  await ok("record -n 3");
  expect((await ok("check --json")).json()).toMatchObject({ status: "pass", spent: { live_runs: 0 } });
  const { json, liveRuns } = await run("check --json", { AMOUNT: "200" });
  expect([liveRuns, json().scenarios[0].violations]).toMatchObject([0, [{ code: "changed_fact", new_value: "200" }]]);
});
