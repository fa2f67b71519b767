import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";
import { call, stored } from "../support/traces.js";

test("the CLI's bundle holds no page, and the pages' bundle has every one", () => {
  expect(readFileSync("dist/program.cjs", "utf8")).not.toMatch(/prefers-color-scheme|<details class/);
  const pages = readdirSync("src/reporters/html", { recursive: true }).filter((name) => name.endsWith("-page.ts"));
  expect(readFileSync("src/reporters/html/index.ts", "utf8").match(/^export/gm)).toHaveLength(pages.length);
  expect(readFileSync("dist/pages.cjs", "utf8")).not.toMatch(/require\("(?!\.\/program\.cjs)/);
});

test("an integer beyond 2^53 stays exact across the two bundles", () => {
  const program = resolve("dist/cli.js");
  const paying = (digits) => JSON.stringify(stored([call("pay", { account: 0 })])).replace(":0}", `:${digits}}`);
  inFolder({ "a.json": paying("9007199254740993"), "b.json": paying("9007199254740995") });
  const { stdout } = spawnSync(process.execPath, [program, "diff", "a.json", "b.json", "--format", "html"]);
  expect(String(stdout)).toContain('<b>arguments.account</b><pre class="old"><del>9007199254740993</del>');
});
