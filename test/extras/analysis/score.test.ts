import fc from "fast-check";
import { expect, test } from "vitest";
import { scoreReportSchema } from "../../../src/extras/analysis/schema.js";
import { scoreReport } from "../../../src/extras/analysis/score/report.js";
import { preparedRunsOf } from "../../../src/project/sources.js";
import { cli, inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { call, failing, stored, trace } from "../../support/traces.js";

const totals = (success, cost, total_latency_ms) => ({
  success,
  total_latency_ms,
  total_tokens: { estimated_cost_usd: cost },
});
const PERFECT = trace([call("pay")], totals(true, 0.02, 4000));
const scoreOf = (...scenarios) =>
  scoreReport(new Map(scenarios.map((runs, i) => [`s${i}`, preparedRunsOf("", runs, {})])), {}, {});
const times = (count, runs) => Array(count).fill(runs).flat();

test("a perfect agent gets 100, with one run or many", () => {
  expect([1, 2, 50].map((count) => scoreOf(times(count, [PERFECT]), [PERFECT]).score)).toEqual([100, 100, 100]);
});

test("each part is as the manual defines it", () => {
  const report = scoreOf([
    PERFECT,
    trace([failing("pay"), call("pay", { again: 1 })], totals(true, 2, 60_000)),
    trace([call("find"), call("find"), call("find"), failing("pay")], totals(false, 4, 30_000)),
    PERFECT,
  ]);
  const parts = {
    accuracy: 3 / 4,
    consistency: 9 / 16,
    cost: 2.75 / 4,
    latency: 3.5 / 4,
    trajectory: 2.75 / 4,
    recovery: 3 / 4,
  };
  expect(report.parts).toEqual(parts);
  expect(report.score).toBe(30 + 11.25 + 6.875 + 8.75 + 6.875 + 7.5);
});

test("what is unknown is left out, and is no zero", () => {
  const { score, parts } = scoreOf([true, false].map((success) => trace([], { success })));
  expect([score, parts.cost, parts.trajectory]).toEqual([expect.closeTo((100 * (20 + 5)) / 60), null, null]);
  expect(() => scoreOf([trace([])])).toThrow(/nothing to score/);
});

test("a part that few runs record weighs that much less", () => {
  const { known, score } = scoreOf([trace([], totals(true, 2)), ...times(3, [trace([], { success: true })])]);
  expect([known.cost, score]).toEqual([0.25, (100 * (60 + 2.5 / 2)) / 62.5]);
});

test("at the same pass rate, an agent that is flaky everywhere scores below one that is not", () => {
  const bad = { ...PERFECT, success: false };
  expect(scoreOf([PERFECT, bad], [PERFECT, bad]).score).toBeLessThan(scoreOf([PERFECT, PERFECT], [bad, bad]).score);
});

const anyRun = (success) =>
  fc
    .tuple(
      fc.array(fc.constantFrom(call("a"), call("b"), failing("a")), { minLength: 1, maxLength: 4 }),
      success,
      fc.constantFrom(0.1, 5, 90, null),
      fc.constantFrom(10, 9e5, null),
    )
    .map(([calls, ...figures]) => trace(calls, totals(...figures)));
const anySuite = fc.array(fc.array(anyRun(fc.boolean()), { minLength: 1, maxLength: 4 }), {
  minLength: 1,
  maxLength: 3,
});

test("more trials of the same do not shift it, even in one scenario alone", () => {
  const property = fc.property(anySuite, ([first, ...rest]) => {
    expect(scoreOf(times(5, first), ...rest).score).toBeCloseTo(scoreOf(first, ...rest).score, 4);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a run that fails in place of one that passed never raises it, however cheap and short", () => {
  const failure = fc.oneof(anyRun(fc.constant(false)), fc.constant(trace([], { success: false })));
  const property = fc.property(anySuite, anyRun(fc.constant(true)), failure, ([first, ...rest], good, bad) => {
    expect(scoreOf([...first, bad], ...rest).score).toBeLessThan(scoreOf([...first, good], ...rest).score);
  });
  fc.assert(property, { seed: 2, numRuns: 150 });
});

test("it reads a baseline, a folder, a result file and the store alike", async () => {
  const { ok, prompt } = await shop(scenario("refund", 'expected = { contains = "Refunded 20." }'));
  await ok("record --runs 2");
  prompt("Be generous.");
  await ok("run --runs 2 --threshold 0 --out results.json");
  const accuracy = async (line) => scoreReportSchema.parse((await ok(`${line} --format json`)).json()).parts.accuracy;
  const lines = [
    "score baselines/refund.envelope.json",
    "ars baselines",
    "score results.json",
    "score",
    "score .agentdiff --last 2",
    "score latest latest~3",
    "score baselines results.json",
  ];
  const found = [];
  for (const line of lines) found.push(await accuracy(line));
  expect(found).toEqual([1, 1, 0, 0.5, 0, 0.5, 0.5]);
  expect((await ok("score .agentdiff baselines baselines results.json")).stdout).toContain("from 4 runs");
  expect((await ok("score baselines")).stdout).toMatch(/^Score: 100 of 100, from 2 runs of 1 scenario/);
});

test("a stored run that the provider's outage broke does not count against the agent", async () => {
  const { model, ok, run } = await shop(scenario("refund"));
  await ok("run --runs 1");
  model.fault = (response) => {
    response.statusCode = 503;
    return { error: { message: "Overloaded." } };
  };
  expect((await run("run --runs 1")).code).toBe(2);
  expect((await ok("list --json")).json().runs.map(({ outage }) => outage)).toEqual([true, undefined]);
  expect((await ok("score")).stdout).toMatch(/^Score: 100 of 100, from 1 run /);
});

test("a ceiling comes from the flag, else from the scenario, in a YAML suite too", async () => {
  inFolder({
    "a.json": stored([call("x")], totals(true, 0.5, 1000)),
    "test_a.yml": "command: x\ncases: [{ name: a, max_cost: 0.25 }]",
  });
  const parts = async (flags) => (await cli(`score a.json --json${flags}`)).json().parts;
  expect(await parts("")).toMatchObject({ cost: 0.5, latency: 1 });
  expect(await parts(" --cost-ceiling 0.05 --latency-ceiling 500")).toMatchObject({ cost: 0.1, latency: 0.5 });
});

test.each([
  ["score", /holds no run/],
  ["score empty", /holds no trace/],
  ["flamegraph a.json --scenario b", /no scenario named "b"/],
  ["flamegraph --html a.json", /ends in .html/],
  ["benchmark - -", /Only one source/],
  ["score a.json --format junit", /no junit format/],
  ["pareto a.json", /two or more files/],
  ["pareto --models a,,b", /empty or a repeated/],
])("%s exits 2", async (line, message) => {
  inFolder({ "a.json": stored([call("x")]), "empty/notes.txt": "" });
  expect(await cli(line)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
