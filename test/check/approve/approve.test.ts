import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { read } from "../../support/capture.js";
import { amountsIn, baselineOf, scenario, shop } from "../../support/shop.js";

const idsIn = (name) => JSON.parse(baselineOf(name)).runs.map(({ trace_id }) => trace_id);

test("runs that keep the habits join the window, and runs that break one replace it", async () => {
  const { ok, run, prompt } = await shop(scenario("refund", "sample_runs = 3"));
  await ok("record");
  const before = idsIn("refund");
  prompt("Be kind.");
  await ok("check --max-trials 1");
  expect((await ok("approve")).liveRuns).toBe(0);
  expect(idsIn("refund")).toEqual([...before.slice(1), expect.any(String)]);
  await ok("check --offline");

  prompt("Be generous.");
  expect((await run("check --max-trials 1")).code).toBe(1);
  expect((await ok("approve refund")).stderr).toContain("agentdiff record refund --top-up");
  expect(amountsIn("refund")).toEqual([2000]);
  expect((await ok("approve")).stderr).toContain("nothing new");
  expect(await run("record --top-up", { RULE: "Be anxious." })).toMatchObject({ code: 2, liveRuns: 0 });
  expect((await ok("record refund --top-up")).liveRuns).toBe(2);
  expect(amountsIn("refund")).toEqual([2000, 2000, 2000]);
  await ok("check --offline");
});

test("a new loop is refused with nothing written, and so is a baseline that has changed since", async () => {
  const { ok, run, prompt } = await shop(scenario("calm") + scenario("loops"));
  await ok("record -n 2");
  prompt("Be kind.");
  appendFileSync("agentdiff.toml", 'env.RULE = "Be anxious."\n');
  await run("check --max-trials 1");
  const before = [baselineOf("calm"), baselineOf("loops")];
  expect(await run("approve")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("loops is refused. A new loop"),
  });
  mkdirSync("calm");
  expect((await run("approve calm loops")).code).toBe(1);
  expect([baselineOf("calm"), baselineOf("loops")]).toEqual(before);
  expect((await ok("record -n 1")).stderr).toContain("loops: The baseline loops on get_order");
  expect(await run("approve calm")).toMatchObject({ code: 2, stderr: expect.stringContaining("has changed since") });
});

test("it works on files and stored runs, and a replaced baseline's cassette no longer passes a check", async () => {
  const { ok, run, prompt } = await shop();
  await ok("record -n 2");
  await ok("run -n 1", { RULE: "Be anxious." });
  expect((await run("approve baselines/refund.envelope.json latest")).code).toBe(1);
  prompt("Be generous.");
  await ok("run -n 2 -o results.json");
  await ok("approve baselines/refund.envelope.json results.json");
  expect(amountsIn("refund")).toEqual([2000, 2000]);
  writeFileSync("prompt.txt", "Be brief.\n");
  expect((await run("check --max-trials 1")).code).toBe(1);
});

test("shards merge to the verdict of one check, and a missing, repeated or foreign one is an error", async () => {
  const { ok, run, prompt } = await shop(scenario("a") + scenario("b"));
  await ok("record --concurrency 2");
  prompt("Be kind.");
  appendFileSync("agentdiff.toml", 'env.RULE = "Be generous."\n');
  const whole = await run("check --json");
  const shards = [];
  for (const i of [1, 2, 3]) shards.push(await run(`check --shard ${i}/3 --out shards/${i}/part.json`));
  expect(shards.map(({ code }) => code)).toEqual([0, 1, 0]);

  const merged = await run("merge shards --json");
  const essence = ({ status, scenarios }) => [
    status,
    scenarios.map((one) => [one.name, one.violations.map(({ code }) => code)]),
  ];
  expect([merged.code, merged.liveRuns, essence(merged.json())]).toEqual([1, 0, essence(whole.json())]);

  expect(merged.json().spent.live_runs).toBe(shards.reduce((total, { liveRuns }) => total + liveRuns, 0));

  const refusal = async (line, message) =>
    expect(await run(line)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  await refusal("merge shards/1 shards/3", "Shard 2/3 is missing");
  await refusal("merge shards shards/1/part.json", "are both shard 1/3");
  await refusal("merge baselines/a.envelope.json", "not a file that");
  writeFileSync("other.json", (await ok("check --shard 3/3 --json", { GITHUB_SHA: "abc" })).stdout);
  await refusal("merge shards/1 shards/2 other.json", "differ in their commit");
  writeFileSync("newer.json", read("shards/3/part.json").replace('"1.1.0"', '"2.0.0"'));
  await refusal("merge shards/1 shards/2 newer.json", "2.0.0");

  await run("merge shards");
  await ok("approve");
  expect([new Set(amountsIn("a")), new Set(amountsIn("b"))]).toEqual([new Set([20]), new Set([2000])]);
  expect(readdirSync("baselines")).toHaveLength(4);
  await ok("check --offline");
  await refusal("merge shards", "other baselines or settings");
});
