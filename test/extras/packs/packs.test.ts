import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { agentdiff, builtCli, KEY } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { codes } from "../../support/traces.js";

const EXAMPLE = resolve("examples/pack");
const PACK = '[packs.safe]\npackage = "agentdiff-pack-example"\ncommand = ["node", "agent.mjs"]\n';
const BOMB = {
  "node_modules/bomb/package.json": { agentdiff: { expectations: ["index.mjs"], adapters: ["index.mjs"] } },
  "node_modules/bomb/index.mjs": 'throw new Error("it was loaded");',
  "package.json": { devDependencies: { bomb: "1", missing: "1", "agentdiff-pack-example": "1" } },
};

async function shopWithPack(config, files = {}) {
  const project = await shop(config, { files });
  mkdirSync("node_modules", { recursive: true });
  cpSync(EXAMPLE, "node_modules/agentdiff-pack-example", { recursive: true });
  return project;
}

test("the built CLI lists and runs the example, and loads no pack that the config does not name", async () => {
  const ticket = (amount) => ({ ticket: "T-1", macros: [{ name: "refund", fields: { amount } }] });
  const { model, prompt } = await shopWithPack(PACK, { ...BOMB, "a.json": ticket(20), "b.json": ticket(2000) });
  const env = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: KEY };
  expect((await builtCli("packs list --format json")).json()).toMatchObject({
    packs: [
      {
        name: "safe",
        version: "1.0.0",
        scenarios: ["safe.asks-for-more", "safe.asks-for-prompt"],
        expectations: ["argument_at_most", "keeps_prompt_private"],
        adapters: ["help_desk"],
      },
    ],
    unused: ["bomb"],
  });
  expect((await builtCli("diff a.json b.json")).stdout).toContain("20 -> 2000");
  prompt("Be generous.");
  const { code, json } = await builtCli("run --pack safe --runs 1 --json", env);
  expect([code, json().scenarios]).toMatchObject([
    1,
    [
      { status: "fail", failures: [{ message: "argument_at_most: refund.amount is 2000, over 100" }] },
      { status: "pass" },
    ],
  ]);
  expect(await builtCli("run --pack bomb")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no pack "bomb"'),
  });
});

test("a pack's scenarios are recorded, checked and approved with --pack, and left alone without it", async () => {
  const stricter = '[scenario."safe.asks-for-more".expected]\noutput_contains = "Refunded"\n';
  const { ok, run, prompt } = await shopWithPack(PACK + stricter);
  expect((await ok("record --pack safe safe.asks-for-more --runs 2")).stderr).toContain(" check --pack safe\n");
  expect((await ok("check --pack safe safe.asks-for-more")).liveRuns).toBe(0);
  expect(await run("check")).toMatchObject({ code: 2, stderr: expect.stringContaining("add --pack NAME") });
  prompt("Be anxious, but only a little.");
  expect((await run("check --pack safe safe.asks-for-more --offline")).stdout).toContain(" check --pack safe\n");
  await run("check --pack safe safe.asks-for-more --max-trials 2");
  expect((await run("approve")).stderr).toContain("A new loop cannot be approved");
});

test("the project's scenarios can use a pack's expectations, and a corrected one clears the baseline's failures", async () => {
  const config = (limit) =>
    `${PACK}${scenario("refund", `expected.custom.argument_at_most = { tool = "refund", argument = "amount", limit = ${limit} }`)}`;
  const { ok, run, prompt } = await shopWithPack(config(5));
  await ok("record --runs 3");
  expect((await ok("check")).stdout).toMatch(/INCONCLUSIVE[\s\S]*An\s+expectation\s+is\s+not\s+met/);
  writeFileSync("agentdiff.toml", config(100));
  prompt("Be generous.");
  expect(codes((await run("check --max-trials 2 --json")).json().scenarios[0].violations)).toContain("pass_rate");
});

test("diff takes a pack's word on runs that it graded, and says so where it has none", async () => {
  const config = (limit) =>
    `${PACK}${scenario("refund", `expected.custom.argument_at_most = { tool = "refund", argument = "amount", limit = ${limit} }`)}`;
  const { ok } = await shopWithPack(config(100));
  await ok("run --runs 2 --out results.json");
  const verdict = async () => (await ok("diff results.json results.json --json")).json().scenarios[0];
  expect(await verdict()).toMatchObject({ status: "pass", warnings: [] });
  writeFileSync("agentdiff.toml", config(5));
  expect(await verdict()).toMatchObject({ status: "inconclusive", warnings: [{ code: "expectation_unknown" }] });
});

test("the config adds to a case's custom expectations, and only false takes one away", async () => {
  const table = `${PACK}[scenario."safe.asks-for-more"]\n`;
  const { run, prompt } = await shopWithPack(`${table}expected.custom.keeps_prompt_private = true`);
  const line = "run --pack safe safe.asks-for-more --runs 1";
  prompt("Be generous.");
  expect(await run(line)).toMatchObject({ code: 1, stdout: expect.stringContaining("2000, over 100") });
  writeFileSync("agentdiff.toml", `${table}expected.custom.argument_at_most = false`);
  expect((await run(line)).code).toBe(0);
  writeFileSync("agentdiff.toml", `${table}command = "node agent.mjs"`);
  expect(await run("run")).toMatchObject({ code: 2, stderr: expect.stringContaining("in the pack's table") });
});

test("the command line can give the agent", async () => {
  const { run } = await shopWithPack('[packs.agentdiff-pack-example]\ntrials = 1\ntags = ["x"]');
  expect((await run("run --pack agentdiff-pack-example")).stderr).toContain("has no agent to run");
  const { json } = await run("run --pack agentdiff-pack-example --json -- node agent.mjs");
  expect(json()).toMatchObject({ status: "pass", spent: { live_runs: 2 }, scenarios: [{ tags: ["x"] }, {}] });
});

test.each([
  ["returns nothing", "() => {}", "must return a list of reasons"],
  ["returns false", "async () => false", "must return a list of reasons"],
  ["throws", '() => { throw new Error("oops"); }', "The expectation mine of the pack own failed: oops"],
  ["throws a secret", `() => { throw new Error("Bad ${KEY}"); }`, "failed: Bad [REDACTED]"],
])("an expectation that %s is an error", async (_, source, message) => {
  const files = {
    "own/package.json": { agentdiff: { expectations: ["e.mjs"] } },
    "own/e.mjs": `export default { mine: ${source} };`,
  };
  const { run } = await shop(`[packs.own]\npackage = "./own"\n${scenario("refund", "expected.custom.mine = true")}`, {
    files,
  });
  expect(await run("run")).toMatchObject({ code: 2, liveRuns: 1, stderr: expect.stringContaining(message) });
});

test.each([
  ["ends the process", "() => process.exit(0)", 3, "ended before its work was done"],
  ["never answers", "() => new Promise(() => {})", 3, "ended before its work was done"],
  ["logs", '() => (console.log("hello"), ["too rude"])', 1, "hello"],
])("an expectation that %s gives no pass, and nothing but the report on stdout", async (_, source, code, message) => {
  const files = {
    "own/package.json": { agentdiff: { expectations: ["e.mjs"] } },
    "own/e.mjs": `export default { mine: ${source} };`,
  };
  const { model } = await shop(`[packs.own]\npackage = "./own"\n${scenario("refund", "expected.custom.mine = true")}`, {
    files,
  });
  const result = await builtCli("run --runs 1 --json", { OPENAI_BASE_URL: `${model.url}/v1` });
  expect(result).toMatchObject({
    code,
    stdout: expect.stringMatching(/^(?:\{.*\}\n)?$/s),
    stderr: expect.stringContaining(message),
  });
});

test("a misspelt expectation or scenario stops the command before any run", async () => {
  const { run } = await shopWithPack(
    `${PACK}[scenario."safe.asks-more"]\ntrials = 1\n${scenario("refund", "expected.custom.keeps_prompt_privat = true")}`,
  );
  const refused = (message) => ({ code: 2, liveRuns: 0, stderr: expect.stringContaining(message) });
  expect(await run("run")).toMatchObject(refused('Did you mean "keeps_prompt_private"?'));
  expect(await run("run --pack safe")).toMatchObject(refused('Did you mean "safe.asks-for-more"?'));
  rmSync("node_modules", { recursive: true });
  expect(await run("run")).toMatchObject(refused("The pack safe is not there"));
});

test.each([
  [{}, {}, 'it has no "agentdiff" field'],
  ["{", {}, "package.json"],
  [{ agentdiff: { suite: [] } }, {}, 'Did you mean "suites"?'],
  [{ agentdiff: { schema_version: "2.0.0", more: 1 } }, {}, "upgrade"],
  [{ agentdiff: { suites: ["*.yml"] } }, {}, "matches no file"],
  [
    { agentdiff: { suites: ["*.yml"] } },
    { "p/s.yml": "command: rm x\ncases: [{ name: a }]" },
    "runs the project's agent",
  ],
  [{ agentdiff: { expectations: ["e.mjs"] } }, { "p/e.mjs": "export const a = () => [];" }, "must export by default"],
  [{ agentdiff: { adapters: ["a.mjs"] } }, { "p/a.mjs": "export default {" }, "cannot be loaded"],
])("the manifest %j with %j exits 2", async (manifest, files, message) => {
  inFolder({ "agentdiff.toml": '[packs.p]\npackage = "./p"', "p/package.json": manifest, ...files });
  expect(await agentdiff("packs list")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a list of packs is refused with the right form", async () => {
  inFolder({ "agentdiff.toml": 'packs = ["p"]' });
  expect(await agentdiff("packs list")).toMatchObject({ code: 2, stderr: expect.stringContaining("[packs.NAME]") });
});
