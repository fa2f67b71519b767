import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { BUILT_CLI } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { call, stored } from "../support/traces.js";

const MANIFEST = resolve("package.json");

test("diff reads the code of no page and of no other command", () => {
  const listing = "process.on('exit', () => console.error(JSON.stringify(Object.keys(require.cache))));";
  inFolder({ "listing.cjs": listing, "a.json": stored([call("pay")]) });
  const { stderr } = spawnSync(process.execPath, ["-r", "./listing.cjs", BUILT_CLI, "diff", "a.json", "a.json"]);
  const loaded = JSON.parse(String(stderr)).map((path) => readFileSync(path, "utf8"));
  expect(loaded.length).toBeLessThanOrEqual(5);
  const words = ["first_divergence", "prefers-color-scheme", "page_hinkley", "api.github.com", "OPENAI_BASE_URL"];
  expect(words.filter((word) => loaded.some((code) => code.includes(word)))).toEqual(["first_divergence"]);
});

test("an integer beyond 2^53 stays exact on the built CLI's page", () => {
  const paying = (digits) => JSON.stringify(stored([call("pay", { account: 0 })])).replace(":0}", `:${digits}}`);
  inFolder({ "a.json": paying("9007199254740993"), "b.json": paying("9007199254740995") });
  const { stdout } = spawnSync(process.execPath, [BUILT_CLI, "diff", "a.json", "b.json", "--format", "html"]);
  expect(String(stdout)).toContain('<b>arguments.account</b><pre class="old"><del>9007199254740993</del>');
});

test("the compiled core is cached, and a damaged cache or one of other code is never run", () => {
  inFolder({ "a.json": stored([call("pay")]) });
  cpSync(dirname(BUILT_CLI), "dist", { recursive: true, filter: (path) => !path.includes(".cache") });
  const diff = (env = {}) =>
    String(spawnSync(process.execPath, ["dist/cli.cjs", "diff", "a.json", "a.json"], { env }).stdout);
  const caches = () => readdirSync("dist/chunks").filter((name) => name.includes(".cache"));
  const report = diff({ NODE_DISABLE_COMPILE_CACHE: "1" });
  expect([report, caches()]).toEqual([expect.stringMatching(/^PASS/), []]);
  expect([diff(), diff(), caches().length]).toEqual([report, report, 1]);

  const cache = `dist/chunks/${caches()[0]}`;
  writeFileSync(cache, readFileSync(cache).subarray(0, 5000));
  expect([diff(), readFileSync(cache).length > 5000]).toEqual([report, true]);

  const core = readFileSync("dist/chunks/core.cjs", "utf8");
  writeFileSync("dist/chunks/core.cjs", core.replace(/\w{16}/, "0".repeat(16)).replaceAll("candidate", "contender"));
  expect([report, diff()]).toEqual([expect.stringContaining("candidate"), report.replaceAll("candidate", "contender")]);
});

// `npm audit` reads the versions that were installed, so a range could hide an older copy inside the bundle.
test("package.json names each bundled package at its bundled version, so that npm audit sees it", () => {
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(MANIFEST, "utf8"));
  const notices = readFileSync(`${dirname(BUILT_CLI)}/THIRD-PARTY-LICENSES.txt`, "utf8");
  const bundled = notices.match(/(?<=^=== )\S+@\S+$/gm);
  // A second version of one package is named by an alias, as in "ms-2.0": "npm:ms@2.0.0".
  const named = (table) => Object.entries(table).map(([name, spec]) => spec.split("npm:")[1] ?? `${name}@${spec}`);
  const listed = [...named(dependencies), ...named(optionalDependencies)];
  expect(bundled).toContain(`commander@${dependencies.commander}`);
  expect({
    toList: bundled.filter((one) => !listed.includes(one)),
    noLongerBundled: named(optionalDependencies).filter((one) => !bundled.includes(one)),
  }).toEqual({ toList: [], noLongerBundled: [] });
});
