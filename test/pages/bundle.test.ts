import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILT_CLI } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { call, stored } from "../support/traces.js";

test("diff reads the code of no page and of no other command", () => {
  const listing = "process.on('exit', () => console.error(JSON.stringify(Object.keys(require.cache))));";
  inFolder({ "listing.cjs": listing, "a.json": stored([call("pay")]) });
  const { stderr } = spawnSync(process.execPath, ["-r", "./listing.cjs", BUILT_CLI, "diff", "a.json", "a.json"]);
  const loaded = JSON.parse(String(stderr)).map((path) => readFileSync(path, "utf8"));
  expect(loaded.length).toBeLessThanOrEqual(4);
  const words = ["first_divergence", "prefers-color-scheme", "page_hinkley", "api.github.com", "OPENAI_BASE_URL"];
  expect(words.filter((word) => loaded.some((code) => code.includes(word)))).toEqual(["first_divergence"]);
});

test("an integer beyond 2^53 stays exact on the built CLI's page", () => {
  const paying = (digits) => JSON.stringify(stored([call("pay", { account: 0 })])).replace(":0}", `:${digits}}`);
  inFolder({ "a.json": paying("9007199254740993"), "b.json": paying("9007199254740995") });
  const { stdout } = spawnSync(process.execPath, [BUILT_CLI, "diff", "a.json", "b.json", "--format", "html"]);
  expect(String(stdout)).toContain('<b>arguments.account</b><pre class="old"><del>9007199254740993</del>');
});
