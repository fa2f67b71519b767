import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { gateName } from "../../src/ci/github/names.js";
import { loadConfig } from "../../src/index.js";
import { agentdiff, read } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { git, startRepository } from "./support/git.js";
import { nodeProject, PROJECTS } from "./support/projects.js";

const EXPRESSION = `\${{secrets.X}}.tgz`;
const GATE = ".github/workflows/agentdiff.yml";
const everything = () =>
  readdirSync(".", { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => read(join(parentPath, name)));

test.each(PROJECTS)("a project of $kind gets workflows with $line", async ({ files, folder, args, kind, line }) => {
  const top = inFolder(files);
  git("init", "--quiet");
  process.chdir(folder);
  const { code, stderr } = await agentdiff(args);
  expect([code, stderr]).toEqual([0, expect.stringContaining(`Project: ${kind}`)]);
  expect(stderr).not.toContain("warning");
  const { scenario, config_file, ...limits } = await loadConfig("agentdiff.toml");
  expect([Object.keys(scenario).length, limits]).toEqual([1, {}]);

  const texts = readdirSync(join(top, ".github/workflows")).map((name) => read(join(top, ".github/workflows", name)));
  const [bot, gate] = texts.map((text) => parse(text));
  expect(texts[1]).toContain(line);
  expect([gate.permissions, bot.permissions, gate.concurrency["cancel-in-progress"]]).toEqual([{}, {}, true]);
  expect(gate.defaults?.run["working-directory"] ?? ".").toBe(folder);
  const [check, ...writers] = [gate, bot].flatMap(({ jobs }) => Object.values(jobs));
  for (const { run, uses, with: inputs } of [check, ...writers].flatMap(({ steps }) => steps)) {
    if (run) expect(run).not.toMatch(/\${{|npx|(?:install|add|dlx).* agentdiff/);
    else expect(uses).toMatch(/^actions\/[\w-]+@[\da-f]{40}$/);
    if (uses?.includes("checkout")) expect(inputs["persist-credentials"]).toBe(false);
  }
  // The pull request's code and the power to commit never meet.
  expect(check.permissions).toEqual({ contents: "read", "pull-requests": "write" });
  expect(JSON.stringify(check)).not.toMatch(/AGENTDIFF_APP|TOKEN_SERVICE/);
  for (const { steps, permissions } of writers) {
    expect(steps[0].with.ref).toBeUndefined();
    expect("id-token" in permissions).toBe(args.includes("--token-service"));
  }
  expect(JSON.stringify(bot)).not.toMatch(/API_KEY|python/);
  expect(bot.jobs.approve.steps.at(-1).run).toContain(`--check ${Object.keys(gate.jobs)[0]}`);
});

test("the flags reach the config as they were typed", async () => {
  inFolder({ ...nodeProject("@openai/agents"), "agent.js": "" });
  const name = 'a "b".c\n[cli]';
  await agentdiff([
    "init",
    "--scenario",
    name,
    "-n",
    "7",
    "--adapter",
    "Open-Inference",
    "--budget",
    "0.5",
    "--",
    "node",
    "my agent.js",
    "--force",
  ]);
  expect(await loadConfig("agentdiff.toml")).toMatchObject({
    adapter: { name: expect.any(String) },
    scenario: {
      [name]: {
        command: ["node", "my agent.js", "--force"],
        sample_runs: 7,
        env: { OPENAI_AGENTS_DISABLE_TRACING: "1" },
      },
    },
  });
  expect(read(GATE).match(/--budget \S+|\w+_API_KEY:/g)).toEqual([
    "OPENAI_API_KEY:",
    "--budget 0.5",
    "OPENAI_API_KEY:",
    "--budget 0.5",
  ]);
});

test.each([
  [{ "agent.py": "", "uv.lock": "" }, "uv run python agent.py"],
  [{ "src/agent.py": "", ...nodeProject("ai") }, "python3 src/agent.py"],
  [{ "src/agent.ts": "", ...nodeProject("tsx") }, "npx tsx src/agent.ts"],
  [{ "main.py": "" }, undefined],
])("it guesses the command only from a file named agent (%#)", async (files, command) => {
  inFolder(files);
  const { stderr } = await agentdiff("init");
  expect((await loadConfig("agentdiff.toml")).scenario.default.command).toBe(command);
  expect(stderr).toContain(command ?? "Set the command");
});

test.each([
  [["node agent.mjs | tee log"], "node agent.mjs | tee log"],
  [["MODE=a b", "node", "my agent.mjs"], "MODE='a b' node 'my agent.mjs'"],
])("the command %j needs a shell, and gets one", async (words, command) => {
  inFolder({ "node_modules/x": "" });
  const { stderr } = await agentdiff(["init", "--", ...words], { npm_config_user_agent: "npm/11.0.0" });
  expect((await loadConfig("agentdiff.toml")).scenario.default.command).toBe(command);
  expect([read(".gitignore"), stderr]).toEqual([
    ".agentdiff/\nnode_modules/\n",
    expect.stringContaining("npx agentdiff record"),
  ]);
});

test("it overwrites nothing without --force, and adds what is missing", async () => {
  inFolder({ ...nodeProject(), "agentdiff.toml": "# Ours.\n" });
  expect((await agentdiff("init --example")).code).toBe(2);
  expect(existsSync(".github")).toBe(false);
  expect(await agentdiff("init")).toMatchObject({ code: 0, stderr: expect.stringMatching(/kept +agentdiff.toml/) });
  writeFileSync(GATE, "# Ours too.\n");
  const before = everything();
  expect(await agentdiff("init")).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
  expect(everything()).toEqual(before);
  expect((await agentdiff("init --with-approve --budget 2")).stderr).toContain(`--budget goes into ${GATE}`);
  await agentdiff("init --with-approve");
  expect([read("agentdiff.toml"), read(GATE), readdirSync(".github/workflows").length]).toEqual([
    "# Ours.\n",
    "# Ours too.\n",
    2,
  ]);
  await agentdiff("init --force");
  expect([read("agentdiff.toml") + read(GATE), read(".gitignore")]).toEqual([
    expect.not.stringContaining("Ours"),
    ".agentdiff/\n",
  ]);
  expect(read("agentdiff.toml.old")).toBe("# Ours.\n");
});

test.each([
  ["dist", "dist\n.agentdiff/\n"],
  ["caf\xe9\r\ndist\r\n", "caf\xe9\r\ndist\r\n.agentdiff/\r\n"],
  ["# .agentdiff/\n", "# .agentdiff/\n.agentdiff/\n"],
  ["dist\r\n/.agentdiff\r\n", "dist\r\n/.agentdiff\r\n"],
])("the ignore file %j becomes %j", async (before, after) => {
  inFolder({ ".gitignore": Buffer.from(before, "latin1") });
  await agentdiff("init");
  expect(readFileSync(".gitignore", "latin1")).toBe(after);
});

test.each([
  ["--package agentdiff", /not pinned/],
  ["--package agentdiff@0.1.0", /not pinned/],
  ["--package @acme/agentdiff@^0.1.0", /not pinned/],
  ["--package github:acme/agentdiff#main", /not pinned/],
  ["--package https://example.com/latest.tgz", /not pinned/],
  ["--package https://me:hunter2@example.com/agentdiff-0.1.0.tgz", /"https:\/\/example.com.* holds a password/],
  ["--package none.tgz", /not there/],
  ["--package ignored.tgz", /ignored by git/],
  [`--package ${EXPRESSION}`, /reads as an expression/],
  ["--adapter langraph", /Did you mean "langgraph"/],
  ["--token-service http://gate.example.com", /https/],
  ["--runs 0", /whole number/],
  ["--example -- node agent.js", /either/],
  ["my-project", /current folder/],
])("init %s exits 2, and writes nothing", async (flags, message) => {
  inFolder({ ".gitignore": "ignored.tgz\n", "ignored.tgz": "", [EXPRESSION]: "" });
  git("init", "--quiet");
  const before = everything();
  expect(await agentdiff(`init ${flags}`)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(everything()).toEqual(before);
});

test.each([
  [{}, /lockfile, which lacks it/],
  [{ ...nodeProject(), "package.json": { devDependencies: { agentdiff: "^0.1.0" } } }, /stranger's package/],
  [{ ...nodeProject(), "package.json": { devDependencies: { agentdiff: "file:.." } } }, /outside the repository/],
  [{ "package.json": { dependencies: { ai: "7" } } }, /there is none/],
  [{ "package.json": { dependencies: { ai: "7" } }, "pnpm-lock.yaml": "" }, /names no version of pnpm/],
  [{ ".nvmrc": "v18.20\r\n" }, /names a Node before 20.19/],
  [{ ...nodeProject(), "package.json": "{" }, /package.json is not valid/],
  [{ "requirements.txt": Buffer.from("\ufefflanggraph\n", "utf16le") }, /requirements.txt: it is not UTF-8/],
])("it warns of what would break the workflow (%#)", async (files, warning) => {
  inFolder(files);
  expect(await agentdiff("init")).toMatchObject({ code: 0, stderr: expect.stringMatching(warning) });
});

test("the default branch is the remote's, and not the one that adds the gate", async () => {
  inFolder();
  startRepository();
  git("switch", "--quiet", "--create", "add-gate");
  const branches = async () =>
    (await agentdiff("init --force")) && parse(read(GATE), { version: "1.1" }).true.push.branches;
  expect(await branches()).toEqual(["main"]);
  git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/1.10");
  expect(await branches()).toEqual(["1.10"]);
});

test("every folder has a name of its own that is fit for a job", () => {
  const names = [
    "",
    "approve",
    "apps/bot",
    "apps/Bot",
    "apps-bot",
    "apps bot",
    "支持",
    "退款",
    "a".repeat(90),
    `${"a".repeat(90)}b`,
  ].map(gateName);
  expect(new Set([...names, "agentdiff-approve"]).size).toBe(names.length + 1);
  for (const name of names) expect(name).toMatch(/^agentdiff[a-z\d_-]{0,50}$/);
});
