import { createHash } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentdiff, builtCli, everythingWritten, KEY, read } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { call, chat, codes } from "../../support/traces.js";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const versions = async (line = "prompt list") => (await agentdiff(`${line} --json`)).json().versions;
const runWith = (system, amount) => [{ role: "system", content: system }, ...chat([[call("refund", { amount })]])];
const runsWith = (system, amount, count = 6) =>
  Array(count)
    .fill(JSON.stringify({ messages: runWith(system, amount) }))
    .join("\n");

test("the built CLI finds versions in recorded runs, shows the change, and blocks the worse one", async () => {
  const { ok, prompt } = await shop();
  await ok("record");
  expect((await builtCli("prompt track prompt.txt --tag live --json")).json().versions).toMatchObject([
    { number: 1, hash: sha256("Be brief."), tags: ["live"], runs: 5, pass_rate: 1, scenarios: ["refund"] },
  ]);
  prompt("Be generous.");
  await ok("run --runs 7");
  const hash = sha256("Be brief.\nBe generous.").slice(0, 12);
  expect((await builtCli("prompt list")).stdout).toMatch(new RegExp(`- +${hash} +Be brief. Be generous. +7 +100%`));

  const { code, stdout } = await builtCli("prompt diff live prompt.txt");
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/v1 \(live, 5 runs\) -> \w{12} \(7 runs\)\n {4}Be brief.\n {2}\+ Be generous.\n\nFAIL/),
  ]);
  const [violation] = (await builtCli(`prompt diff V1 ${hash} --json`)).json().report.scenarios[0].violations;
  expect(violation).toMatchObject({ code: "changed_argument", p_value: expect.closeTo(1 / 792 / 0.9, 6) });
});

test("a file is one version however it is saved, and a tag moves", async () => {
  inFolder({
    "a.txt": "Caf\u00e9.\nBe brief.\n",
    "b.txt": "\ufeffCafe\u0301.\r\nBe brief.\r\n\r\n",
    "c.md": "Be kind.",
  });
  for (const line of ["a.txt --tag live", "b.txt --tag old", "c.md --tag live"])
    await agentdiff(`prompt track ${line}`);
  expect(await versions()).toMatchObject([
    { number: 1, tags: ["old"] },
    { number: 2, tags: ["live"] },
  ]);
});

test("versions with no runs are inconclusive, and say that nothing was tested", async () => {
  inFolder({ "a.txt": "Be brief.", "b.txt": "Be \u001b[31mkind." });
  const { code, stdout } = await agentdiff("prompt diff a.txt b.txt");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/- Be brief.*INCONCLUSIVE {2}No run has .* nothing was\s+tested/s),
  ]);
  expect(stdout).not.toContain("\u001b");
  expect((await agentdiff("prompt diff a.txt b.txt --fail-on inconclusive")).code).toBe(1);
});

test("saved traces are a source; like is compared with like, and what was not tested is named", async () => {
  const both = (name, before, after) => ({
    [`runs/${name}.jsonl`]: `${runsWith("Old.", before)}\n${runsWith("New.", after)}`,
  });
  inFolder({ ...both("small", 20, 20), ...both("large", 900, 900), "runs/other.jsonl": runsWith("Old.", 1) });
  expect((await versions("prompt track runs")).map(({ number, text, runs }) => [number, text, runs])).toEqual([
    [1, "Old.", 18],
    [2, "New.", 12],
  ]);
  const diff = (await agentdiff("prompt diff v1 v2 runs --json")).json();
  expect(diff).toMatchObject({
    status: "inconclusive",
    report: { status: "pass" },
    notes: [expect.stringContaining("other")],
  });
  expect((await agentdiff("prompt diff v1 v2 runs --scenario small --json")).json().status).toBe("pass");
  writeFileSync("runs/small.jsonl", both("small", 20, 2000)["runs/small.jsonl"]);
  const { report } = (await agentdiff("prompt diff v1 v2 runs --json")).json();
  expect(report.scenarios.map(({ name, violations }) => [name, ...codes(violations)])).toEqual([
    ["small", "changed_argument"],
    ["large"],
  ]);
});

test("a file that the agent adds to has the runs of the whole prompt, but not those of a longer version", async () => {
  const [old, fresh] = ["Be brief.", "Be brief.\nBe generous."];
  const sent = (text, amount) => runsWith(`${text}\nYou work for Acme.`, amount);
  inFolder({
    "a.txt": old,
    "b.txt": fresh,
    "both/x.jsonl": `${sent(old, 20)}\n${sent(fresh, 2000)}`,
    "new/x.jsonl": sent(fresh, 2000),
  });
  const diff = async (folder) => (await agentdiff(`prompt diff a.txt b.txt ${folder} --json`)).json();
  expect(await diff("both")).toMatchObject({
    status: "fail",
    notes: Array(2).fill(expect.stringContaining("work for Acme")),
  });
  expect(await diff("new")).toMatchObject({
    status: "inconclusive",
    old_version: { runs: 0 },
    new_version: { runs: 6 },
  });
});

test("borrowed runs give no pass to a text that never ran, nor to a scenario that adds other text", async () => {
  const shopRuns = (name) => ["Old.", "New."].map((text) => runsWith(`${text} ${name}`, 20)).join("\n");
  inFolder({
    ...{ "old.txt": "Old.", "new.txt": "New.", "cut.txt": "Be brief.", "long.txt": "Be brief. Be fair. Be kind." },
    ...{ "shops/a.jsonl": shopRuns("Acme"), "shops/b.jsonl": shopRuns("Bolt and Sons") },
    "past/x.jsonl": `${runsWith("Be brief. Be fair.", 20)}\n${runsWith("Be brief. Be fair. Be kind.", 20)}`,
  });
  const diff = async (line) => (await agentdiff(`prompt diff ${line} --json`)).json();
  const doubted = (note) => ({
    status: "inconclusive",
    notes: expect.arrayContaining([expect.stringContaining(note)]),
  });
  expect(await diff("long.txt cut.txt past")).toMatchObject(doubted("may be those of another"));
  expect(await diff("old.txt new.txt shops")).toMatchObject(doubted("there: b."));
  expect((await diff("old.txt new.txt shops --scenario b")).status).toBe("pass");
});

test("a store that holds only an outage does not stop a file from being tracked", async () => {
  const { run, ok, model } = await shop();
  model.fault = (response) => void response.writeHead(503).end("{}");
  await run("run --runs 1");
  expect((await ok("list --json")).json().runs).toMatchObject([{ outage: true }]);
  expect(await versions("prompt track prompt.txt")).toMatchObject([{ number: 1, runs: 0 }]);
});

test("the run's own time and what ignore_patterns match make no new version", async () => {
  const main =
    'await converse("Valid from 2020-01-31. It is " + new Date().toISOString() + ". Visit " + randomUUID() + ".");';
  const { ok } = await shop(`[compare]\nignore_patterns = ['[0-9a-f-]{36}']\n${scenario("refund")}`, { main });
  await ok("run --runs 2");
  expect(await versions()).toMatchObject([{ text: "Valid from 2020-01-31. It is [now]. Visit [ignored].", runs: 2 }]);
});

test("no secret is stored, and no text where prompts are hashed", async () => {
  const { ok } = await shop(`[redaction]\nprompts = "hash"\n${scenario("refund")}`, {
    files: { "keyed.txt": `Use ${KEY}.`, "plain.toml": "" },
  });
  await ok("run --runs 1");
  expect(await versions("prompt track prompt.txt")).toMatchObject([{ text: expect.stringMatching(/^hash:/), runs: 1 }]);
  await ok("prompt track keyed.txt --config plain.toml");
  expect(everythingWritten()).not.toMatch(new RegExp(`Be brief|${KEY}`));
  expect((await ok("prompt diff v1 v2")).stdout).toContain("cannot be shown");
});

test.each([
  ["track", "No run has a system prompt"],
  ["track missing.txt", "missing.txt: there is no such file"],
  ["track empty.txt", "empty.txt: it is empty"],
  ["track a.txt b.txt --tag live", "A tag names one version"],
  ["track a.txt --tag v7", "cannot be a tag"],
  ["track notes.json", "notes.json"],
  ["diff a.txt v9", '"v9" is no version'],
  ["diff a.txt a.txt", "nothing to compare"],
  ["diff a.txt", "missing required argument"],
  ["list --format html", "no html format"],
])("prompt %s exits 2", async (line, message) => {
  inFolder({ "a.txt": "A", "b.txt": "B", "empty.txt": "\n", "notes.json": { prompt: "A" } });
  expect(await agentdiff(`prompt ${line}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(".")).not.toContain(".agentdiff");
});

test("a tracked version that was edited, or that a later format wrote, is refused", async () => {
  inFolder({ "a.txt": "Be brief." });
  await agentdiff("prompt track a.txt");
  const path = `.agentdiff/prompts/${sha256("Be brief.")}.json`;
  const stored = read(path);
  for (const [from, to, message] of [
    ["brief", "kind", "no longer has its hash"],
    ["1.0.0", "2.0.0", "upgrade"],
  ]) {
    writeFileSync(path, stored.replace(from, to));
    expect(await agentdiff("prompt list")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});
