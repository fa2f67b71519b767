// What a beginner is told after the usual slips.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { fixForStartFailure } from "../../src/capture/drivers/start-failures.js";
import { launcherOf } from "../../src/cli/launcher.js";
import { nodeProblem } from "../../src/cli/node-version.js";
import { valueChangeLines } from "../../src/reporters/divergence.js";
import { agentdiff, builtCli } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const ES_ENTRY = resolve("dist/cli.js");

test.each([
  ["ModuleNotFoundError: No module named 'langchain_core'", "lacks langchain_core. Activate"],
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@ai-sdk/openai' imported from /a.js", "find @ai-sdk/openai"],
  ['TypeError [ERR_UNKNOWN_FILE_EXTENSION]: Unknown file extension ".ts" for /a.ts', "npx tsx"],
  ["python3: can't open file '/agnt.py': [Errno 2] No such file or directory", "program and paths"],
  ["/bin/sh: 1: python: not found", "program and paths"],
  ["OpenAIError: Missing credentials. Pass an `admin_api_key`, or set the `OPENAI_API_KEY`", "lacks OPENAI_API_KEY"],
  ["KeyError: 'ANTHROPIC_API_KEY'", "lacks ANTHROPIC_API_KEY"],
])("an agent that ends with %j gets its fix", (line, fix) => {
  expect(fixForStartFailure(["Traceback:", line])).toContain(fix);
});

test("a crash shows its message above a long stack, and the likely causes only if its own is unknown", async () => {
  const crash = (message) =>
    `console.error("Error: ${message}" + "\\n    at f (a.js:1:1)".repeat(30)); process.exit(1)`;
  inFolder({ "key.mjs": crash("the key is missing. Set OPENAI_API_KEY."), "other.mjs": crash("bad OPENAI_API_KEY") });
  const { stderr } = await agentdiff("record -- node key.mjs");
  expect(stderr).toMatch(/\| Error: the key is missing.*\n.* at f .*\nThe agent lacks OPENAI_API_KEY.*\n$/);
  expect((await agentdiff("record -- node other.mjs")).stderr).toContain("the likely causes");
});

test("from init to approve, what is suggested can be pasted, and an agent's stderr keeps its lines", async () => {
  inFolder();
  const run = (line) => agentdiff(line, { npm_config_user_agent: "npm/11.0.0 node/v24" });
  expect((await run("check")).stderr).toContain('"agentdiff init" writes one');
  await run("init --example");
  expect((await run("record python agent.py")).stderr).toContain("Choose from: refund. To run a command, put --");
  expect((await run("record --runs 2")).stderr).toMatch(/ npx agentdiff show .*\n.* npx agentdiff check\n/);
  writeFileSync("agentdiff-example/prompt.txt", "Give amounts in cents.\n", { flag: "a" });
  expect((await run("check --max-trials 2")).stdout).toContain("\n  npx agentdiff approve\n");
  expect((await run("approve")).stderr).toContain("Commit the baselines");

  const long = "word ".repeat(30).trim();
  writeFileSync(
    "agentdiff-example/agent.mjs",
    `console.error("${long}\\nError: Cannot find module x"); process.exit(1)`,
  );
  expect((await run("check")).stdout).toContain(`| ${long}\n`);
});

test.each([
  [{}, "agentdiff"],
  [{ npm_config_user_agent: "pnpm/10.0.0 npm/?" }, "pnpm agentdiff"],
  [{ npm_config_user_agent: "npm/11.0.0", npm_package_name: "agentdiff" }, "agentdiff"],
])("with %j it is started as %s", (env, words) => {
  expect(launcherOf({ env }).join(" ")).toBe(words);
});

test("init says so when it starts a project inside another", async () => {
  inFolder();
  expect((await agentdiff("init")).stderr).not.toContain("second project");
  mkdirSync("src");
  process.chdir("src");
  expect((await agentdiff("init")).stderr).toMatch(/a second project, inside that of \.\..agentdiff\.toml/);
});

test("an old Node is named, and is not taken for a bug", async () => {
  const versions = ["20.18.3", "20.19.0", "21.7.3", "22.2.0", "22.3.0", "24.0.0"];
  expect(versions.filter((one) => !nodeProblem(one))).toEqual(["20.19.0", "22.3.0", "24.0.0"]);
  inFolder({
    "old.cjs": 'delete process.getBuiltinModule; Object.defineProperty(process.versions, "node", { value: "18.20.0" })',
  });
  expect(spawnSync(process.execPath, ["--require", "./old.cjs", ES_ENTRY, "check"]).status).toBe(2);
  expect(await builtCli("check", { NODE_OPTIONS: `--require ${JSON.stringify(resolve("old.cjs"))}` })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs Node 20.19 or later, and this is 18.20.0"),
  });
});

test("a line added to a prompt's file has no blank line after it", () => {
  expect(valueChangeLines("Prompt:", "a\n", "a\nb\n", 80)).toEqual(["Prompt:", "  a", "+ b"]);
});
