import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { amountsIn, baselineOf, SHOP_AGENT, scenario, shop } from "../../support/shop.js";

const two = scenario("a") + scenario("b");
/** Each run makes three model calls, which cost this much in all. */
const costOf = (name) => JSON.parse(baselineOf(name)).runs[0].total_tokens.estimated_cost_usd;

/** The model answers `runs` more runs, and then refuses for its rate limit. */
function limitTo(model, runs) {
  const last = model.requests.length + 3 * runs;
  const refuse = (response) => void response.writeHead(429).end("{}");
  Object.defineProperty(model, "fault", {
    configurable: true,
    get: () => (model.requests.length > last ? refuse : undefined),
  });
}

async function cutShort(options) {
  const project = await shop(two, options);
  limitTo(project.model, 4);
  expect(await project.run("record -n 3")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/The runs so far are kept/),
  });
  limitTo(project.model, 100);
  return project;
}

describe("a record that was cut short", () => {
  test("leaves whole baselines, pays only for the rest, and gives cassettes that replay", async () => {
    const { ok } = await cutShort({ main: `fs.appendFileSync("agent.log", "x"); ${SHOP_AGENT}` });
    expect(["a", "b"].map((name) => existsSync(`baselines/${name}.envelope.json`))).toEqual([true, false]);
    expect((await ok("record -n 3")).liveRuns).toBe(2);
    expect([amountsIn("a"), amountsIn("b")]).toEqual([
      [20, 20, 20],
      [20, 20, 20],
    ]);
    await ok("check --offline");
    expect(readdirSync(".agentdiff/unfinished")).toEqual([]);
    expect((await ok("record -n 3")).liveRuns).toBe(6);
  });

  test.each([
    ["a prompt has changed", ({ prompt }) => prompt("Be kind.")],
    ["a variable has changed", () => ["", { RULE: "Be kind." }]],
    ["a run is gone from the store", () => rmSync(".agentdiff/runs", { recursive: true })],
    ["a day has passed", () => void vi.spyOn(Date, "now").mockReturnValue(Date.now() + 25 * 3600_000)],
    ["a base URL has changed", () => ["", { SHOP_BASE_URL: "http://127.0.0.1" }]],
    ["it is told to", () => ["--fresh"]],
  ])("starts anew when %s", async (_, change) => {
    const project = await cutShort();
    const [flag = "", env] = change(project) ?? [];
    expect((await project.ok(`record -n 3 ${flag}`.trim(), env)).liveRuns).toBe(6);
  });

  test("goes on though the agent writes code of its own", async () => {
    const { ok } = await cutShort({ main: `fs.writeFileSync("solution.py", String(process.pid)); ${SHOP_AGENT}` });
    expect((await ok("record -n 3")).liveRuns).toBe(2);
  });

  test("does not keep failures whose cause has been mended", async () => {
    const main = `${SHOP_AGENT} if (fs.existsSync(".agentdiff/down")) process.exit(3);`;
    const { ok, run, model } = await shop(scenario("a"), { main, files: { ".agentdiff/down": "x" } });
    limitTo(model, 2);
    await run("record -n 3");
    limitTo(model, 100);
    rmSync(".agentdiff/down");
    expect((await ok("record -n 3")).liveRuns).toBe(3);
  });
});

test("a check that ran out of budget goes on, with its controls, to the verdict of one that did not", async () => {
  const { ok, run, prompt } = await shop(scenario("a"));
  await ok("record");
  prompt("Be generous.");
  const first = await run(`check --budget ${10.5 * costOf("a")}`);
  const second = await run("check --json");
  const whole = await run("check --json");
  expect([first.code, first.liveRuns, second.code]).toEqual([2, 10, 1]);
  expect(first.liveRuns + second.liveRuns).toBe(whole.liveRuns);
  expect(second.json().scenarios[0].violations).toEqual(whole.json().scenarios[0].violations);
});

test("check --live makes new runs of a scenario that it finished, though another could not run", async () => {
  const { ok, run } = await shop(
    scenario("a") + scenario("b", "setup = ['node', '-e', 'process.exit(Number(process.env.DOWN ?? 0))']"),
  );
  await ok("record -n 2");
  for (const _ of [1, 2]) expect(await run("check --live", { DOWN: "1" })).toMatchObject({ code: 2, liveRuns: 4 });
});

describe("--budget", () => {
  test("begins no baseline that it is known not to last for", async () => {
    const { ok, run } = await shop(two);
    await ok("record -n 2");
    const result = await run(`record -n 2 --budget ${3.5 * costOf("a")}`);
    expect(result).toMatchObject({ code: 2, liveRuns: 2, stderr: expect.stringMatching(/2 runs would cost about/) });
    expect((await ok("record -n 2")).liveRuns).toBe(2);
  });

  test("is refused for a model with no price, as soon as that is known", async () => {
    const { ok, run, model, prompt } = await shop(scenario("a"));
    model.snapshot = "our-model";
    const refused = (liveRuns) => ({ code: 2, liveRuns });
    const first = await run("record -n 2 --budget 1");
    expect(first).toMatchObject({
      ...refused(1),
      stderr: expect.stringMatching(/cannot be kept, since our-model has no price/),
    });
    expect(await run("record -n 2 --budget 1")).toMatchObject(refused(0));
    expect((await ok("record -n 2")).liveRuns).toBe(1);
    expect(await run("record -n 2 --budget 1")).toMatchObject(refused(0));
    await ok("check --budget 1");
    prompt("Be kind.");
    expect(await run("check --budget 1")).toMatchObject(refused(0));
    writeFileSync("agentdiff.toml", `${scenario("a")}[pricing.our-model]\ninput = 0\noutput = 0\n`);
    await ok("check --budget 1");
  });
});
