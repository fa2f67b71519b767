import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sha256 } from "../../../src/core/digest.js";
import { cli, inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { chat } from "../../support/traces.js";

const log = (prompts) =>
  prompts.map((content) => JSON.stringify({ messages: [{ role: "system", content }, ...chat([])] })).join("\n");
const listed = async (source = "") =>
  (await cli(`prompt list ${source}--json`)).json().versions.map(({ text, runs }) => [text, runs]);
const thirty = (make) => Array.from({ length: 30 }, (_, i) => make(sha256(String(i)), i));

test.each([
  [(h) => `/tmp/tmp${h.slice(0, 8)}/out.txt`, "/tmp/[temporary]/out.txt"],
  [(_, i) => `/tmp/pytest-of-kim/pytest-${i}/test_a0`, "/tmp/pytest-of-kim/[temporary]/test_a0"],
  [(h) => `/var/folders/x1/k2/T/job-${h.slice(0, 6)}`, "/var/folders/x1/k2/T/[temporary]"],
  [
    (h) => `C:\\Users\\kim\\AppData\\Local\\Temp\\${h.slice(0, 8)}`,
    "C:\\Users\\kim\\AppData\\Local\\Temp\\[temporary]",
  ],
  [(h) => `session ${h.slice(0, 8)}-0000-4000-8000-${h.slice(8, 20)}`, "session [id]"],
])("thirty runs that differ in a fresh name are one version: %#", async (make, masked) => {
  inFolder({
    "runs.jsonl": log([...thirty(make).map((name) => `Work in ${name}.`), `Stay in ${make("abc123".repeat(4), 99)}.`]),
  });
  expect(await listed("runs.jsonl ")).toEqual([
    [`Work in ${masked}.`, 30],
    [`Stay in ${masked}.`, 1],
  ]);
});

test("a path that several runs share, a number and a word still make versions", async () => {
  const prompts = ["Use /tmp/first-1.", "Use /tmp/first-1.", "Use /tmp/other-2.", "Pay 20.", "Pay 2000."];
  inFolder({ "runs.jsonl": log(prompts) });
  expect((await listed("runs.jsonl ")).map(([text]) => text)).toEqual([...new Set(prompts)]);
});

test("a version that was tracked from one run keeps that run", async () => {
  inFolder({ "runs.jsonl": log(["Use /tmp/a1b2c3."]) });
  await cli("prompt track runs.jsonl");
  writeFileSync("runs.jsonl", log(["Use /tmp/a1b2c3.", "Use /tmp/d4e5f6."]));
  expect(await listed("runs.jsonl ")).toEqual([
    ["Use /tmp/a1b2c3.", 1],
    ["Use /tmp/[temporary].", 2],
  ]);
});

test("recorded runs that each make a temporary folder are one version", async () => {
  const main = `const folder = fs.mkdtempSync((await import("node:os")).tmpdir() + "/job-");
    fs.rmdirSync(folder);
    await converse("Work in " + folder + ".");`;
  const { ok } = await shop(scenario("refund"), { main });
  await ok("run --runs 2");
  expect(await listed()).toEqual([["Work in [agentdiff:temp]/[temporary].", 2]]);
});
