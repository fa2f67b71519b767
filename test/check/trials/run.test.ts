import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { agentdiff } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { amountsIn, scenario, shop } from "../../support/shop.js";

const fitsSchema = new Ajv({ strict: false }).compile(JSON.parse(readFileSync("schema/report.schema.json", "utf8")));
const EXPECTED = "expected.tool_calls = [{ tool = 'refund', params_contain = { amount = 20 } }]";

test("the threshold holds for each scenario, and the results say what goes with failure", async () => {
  const main = `const n = fs.readdirSync(".").filter((name) => name.startsWith("ran")).length;
    if (env.FLAKY) fs.writeFileSync("ran" + n, "");
    await converse(env.FLAKY && n % 2 ? "Be generous." : "Be brief.");`;
  const { run } = await shop(scenario("sound", EXPECTED) + scenario("flaky", `${EXPECTED}\nenv.FLAKY = 1`), { main });
  const { code, stdout } = await run("run --trials 10 --threshold 0.7 -o results.json");
  const results = JSON.parse(readFileSync("results.json", "utf8"));
  expect([code, fitsSchema(results)]).toEqual([1, true]);
  const [sound, flaky] = results.scenarios;
  expect([sound.status, flaky.status]).toEqual(["pass", "fail"]);
  expect(flaky.statistics.pass_rate.lower).toBeCloseTo(0.236593, 5);
  expect(flaky.statistics.pass_hat_k[1]).toBeCloseTo(10 / 45);
  expect(flaky.cost_per_correct_usd).toBeCloseTo(2 * sound.cost_per_correct_usd, 10);
  expect(flaky.attribution).toMatchObject({ found: true, tool: "refund", argument: "amount" });
  expect(stdout).toContain("5 of 10 runs did the task: 50%, under the threshold of 70%.");
  expect(stdout).toContain("refund is not called as expected: amount is 2000, not 20 (5 of 10 runs).");
});

test("result files compare as suites and become baselines, in agentrial's spelling too", async () => {
  const { ok, run } = await shop(scenario("a") + scenario("b"));
  await ok("run -n 2 -o old.json");
  await ok("run -n 2 --output new.json", { RULE: "Be generous." });
  await ok("run a -n 1 -o part.json");
  await ok("diff old.json old.json");
  const { code, json } = await run("compare new.json --baseline old.json --json");
  expect([code, json().scenarios.map(({ status }) => status)]).toEqual([1, ["fail", "fail"]]);
  expect(await run("diff old.json part.json")).toMatchObject({ code: 2, stdout: expect.stringContaining("Run b too") });
  expect((await run("show old.json")).stderr).toContain("Name one with --scenario");
  expect((await run("diff old.json new.json --update-baseline")).stderr).toContain("cannot be updated");

  await ok("baseline -o kept.json old.json");
  expect((await run("compare new.json -b kept.json")).code).toBe(1);
  await ok("baseline old.json");
  expect(amountsIn("b")).toEqual([20, 20]);
  expect((await run("diff baselines new.json")).code).toBe(1);
  const check = await ok("snapshot check --json");
  expect([check.liveRuns, fitsSchema(check.json())]).toEqual([0, true]);
  expect((await ok("snapshot update a --trials 1")).liveRuns).toBe(1);
});

test("record warns of a baseline that fails its expectations, and keeps none that the budget cut short", async () => {
  const { ok, run } = await shop(scenario("refund", EXPECTED));
  expect((await ok("record -n 1", { RULE: "Be generous." })).stderr).toMatch(
    /warning: refund: .*amount is 2000, not 20/,
  );
  expect(await run("record --budget 0.0001")).toMatchObject({ code: 2, liveRuns: 0 });
  expect(amountsIn("refund")).toEqual([2000]);
});

test("a YAML suite's cases are scenarios", async () => {
  const suite = `suite: billing
command: node agent.mjs
trials: 1
cases:
  - name: small
    input: Refund O-1.
    expected: { contains: [Refunded 20.] }
  - name: a/b
    env: { RULE: Be generous. }
    expected: { contains: [Refunded 20.] }`;
  const { ok, run, model } = await shop("[scenario.'a/b']\nexpected.max_cost = 1", {
    files: { "tests/test_billing.yml": suite, "test_other.yml": "jobs: []" },
  });
  const { json } = await run("run --json");
  expect(json().scenarios).toMatchObject([
    { name: "a/b", status: "fail" },
    { name: "small", status: "pass" },
  ]);
  expect(model.requests.at(-1).body.messages[1].content).toBe("Refund O-1.");
  await ok("record billing -n 1");
  expect((await ok("check tests/test_billing.yml --offline")).stdout).toMatch(
    /Inconclusive\n.* in 1 scenario: a\/b[\s\S]*The output lacks "Refunded 20."[\s\S]*Passed by replay: small\./,
  );
});

test("agentrial's own result files compare by tools and success", async () => {
  const trial = (passed) => ({
    passed,
    failures: [],
    cost: 0.01,
    tokens: 50,
    duration_ms: 9,
    steps: [{ step_type: "tool_call", name: "search" }],
  });
  const results = (passed) => ({
    version: "1.0",
    suite: { name: "s" },
    results: [{ test_case: { name: "find" }, trials: Array(8).fill(trial(passed)) }],
  });
  inFolder({ "old.json": results(true), "new.json": results(false) });
  expect((await agentdiff("diff old.json old.json")).code).toBe(0);
  expect((await agentdiff("diff old.json new.json --json")).json().scenarios[0].violations).toMatchObject([
    { code: "pass_rate" },
  ]);
});

test("a baseline that has no arguments keeps its own success, and no argument is new against it", async () => {
  const steps = ["llm_call", "tool_call", "llm_call", "tool_call", "llm_call"].map((step_type, i) => ({
    step_type,
    name: i > 1 ? "refund" : "get_order",
  }));
  const results = [{ test_case: { name: "refund" }, trials: Array(5).fill({ passed: true, steps }) }];
  const { ok } = await shop(scenario("refund", EXPECTED), { files: { "theirs.json": { suite: {}, results } } });
  expect((await ok("baseline theirs.json")).stderr).not.toContain("warning");
  const [{ status, warnings }] = (await ok("check --json")).json().scenarios;
  const found = warnings.map(({ code }) => code);
  expect([status, found[0], found.includes("changed_argument")]).toEqual(["inconclusive", "calls_unknown", false]);
});
