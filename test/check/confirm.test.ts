// `check` against a control, from the command line.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { GIT_ENV, git } from "../ci/support/git.js";
import { amountsIn, SHOP_AGENT, scenario, shop } from "../support/shop.js";

/** With this alpha three pairs confirm, which keeps these tests short. */
const LAX = "[gate]\nalpha = 0.25\n";

async function committed(config, options) {
  const project = await shop(config, options);
  await project.ok("record -n 3");
  for (const words of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Record"],
  ])
    git(...words);
  return { ...project, check: async (flags = "") => project.run(`check --json${flags}`, GIT_ENV) };
}

test("new code that crashes now and then blocks against a checkout, which is gone afterwards", async () => {
  const log = `${process.pid}-${Date.now()}`;
  const { check, prompt } = await committed(LAX + scenario("refund", `setup = "echo ${log} >> setups"`));
  const setups = readFileSync("setups", "utf8").length;
  prompt("Be kind.");
  appendFileSync("agent.mjs", 'if (fs.readFileSync("setups", "utf8").split("\\n").length % 2) process.exit(3);');
  const { code, json } = await check();
  const [found] = json().scenarios;
  expect([code, found.control.kind, found.violations[0].code]).toEqual([1, "checkout", "pass_rate"]);
  expect(json().spent).toMatchObject({
    control_runs: found.control.runs,
    live_runs: found.control.runs + found.live_runs,
  });
  // The control's setup runs in its own folder.
  expect((readFileSync("setups", "utf8").length - setups) / (log.length + 1)).toBe(1 + found.live_runs);
  expect(git("worktree", "list").trim().split("\n")).toHaveLength(1);
});

test("a provider's drift is not blamed on an edit, and blocks under --live, which looks for it", async () => {
  const { check, run, prompt, model } = await committed(LAX + scenario("refund"));
  model.drift = "generous";
  expect((await check(" --live")).json()).toMatchObject({ status: "fail", scenarios: [{ control: { kind: "none" } }] });
  prompt("Be kind.");
  const { code, stdout } = await run("check", GIT_ENV);
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/^\s*INCONCLUSIVE[\s\S]*baseline_drift[\s\S]*of the control\)/),
  ]);
  expect(stdout).not.toContain("approve");
});

test("with only reverted requests, a fault in both arms is left to the baseline", async () => {
  const { ok, run, prompt, model } = await shop(LAX + scenario("refund"));
  await ok("record -n 4");
  model.drift = "generous";
  prompt("Be kind.");
  expect((await run("check --json")).json().scenarios).toMatchObject([
    {
      status: "fail",
      control: { kind: "reverted_requests" },
      violations: [{ code: "changed_argument" }, { code: "changed_fact" }],
    },
  ]);
});

test("a crash in the replay is no pass, though no live run crashes", async () => {
  const main = `${SHOP_AGENT} if (fs.existsSync("trap")) { fs.rmSync("trap"); process.exit(3); }`;
  const { ok } = await shop(`[gate]\ncontrol = false\n${scenario("refund")}`, { main });
  await ok("record");
  writeFileSync("trap", "");
  expect((await ok("check --json --refresh-cassettes")).json()).toMatchObject({
    status: "inconclusive",
    refreshed_cassettes: [],
    scenarios: [{ warnings: [{ code: "pass_rate", message: expect.stringMatching(/The replay failed.*code 3/) }] }],
  });
});

test("after an early stop, approve takes every scenario, and names one command for the top-up", async () => {
  const { ok, run, prompt } = await shop(
    LAX + ["a", "b", "c"].map((name) => scenario(name, "sample_runs = 2")).join(""),
  );
  await ok("record");
  prompt("Be generous.");
  expect((await run("check --json")).json()).toMatchObject({
    summary: "Of 3 scenarios, 3 regressed.",
    spent: { live_runs: 9 },
  });
  expect((await ok("approve")).stderr).toContain("To bring them up to 2 runs:  agentdiff record b c --top-up\n");
  await ok("record b c --top-up");
  expect(["a", "b", "c"].flatMap(amountsIn)).toEqual(Array(6).fill(2000));
});

test("an agent that now crashes before any model call has regressed, unless its set-up is at fault", async () => {
  const { check } = await committed(LAX + scenario("refund"));
  writeFileSync("agent.mjs", 'throw new Error("a slip");');
  const { code, json } = await check();
  expect([code, json().scenarios[0].violations.map((finding) => finding.code)]).toEqual([
    1,
    expect.arrayContaining(["pass_rate"]),
  ]);
  writeFileSync("agent.mjs", 'import "not-installed";');
  expect((await check()).code).toBe(2);
});

test("a scenario whose screening was cut short keeps its cassette", async () => {
  const { ok, run, prompt } = await shop(scenario("a", 'env.RULE = "Be calm."') + scenario("b"));
  await ok("record -n 2");
  prompt("Be kind.");
  writeFileSync("agentdiff.toml", scenario("a", 'expected.forbidden_tools = ["refund"]') + scenario("b"));
  expect((await run("check --json --refresh-cassettes")).json()).toMatchObject({
    summary: "Of 2 scenarios, 1 regressed, 1 passed.",
    refreshed_cassettes: [],
  });
});
