import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { Interruption } from "../../../src/core/errors.js";
import { commitAll, git, startRepository } from "../../ci/support/git.js";
import { agent, read } from "../../support/capture.js";
import { controlsFor } from "../../support/controls.js";
import { SHOP_AGENT, scenario, shop } from "../../support/shop.js";

const IGNORED = { ".gitignore": "node_modules\n.env*\n.flaskenv\n.venv\n.agentdiff\n*.log\n" };
const amountOf = ({ steps }) => steps.find(({ name }) => name === "refund").input_payload.amount;
const worktrees = () =>
  [...git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)].map(([, path]) => path);
const described = (commit) => ({ kind: "checkout", description: `a checkout of ${commit.slice(0, 7)}` });

function write(path, text, options?) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, options);
}

/** A shop whose baseline is recorded and committed. */
async function committed(config?, { main, files }: { main?; files? } = {}) {
  const project = await shop(config, { main, files: { ...IGNORED, ...files } });
  await project.ok("record --runs 1");
  return { ...project, commit: startRepository() };
}

test("runs HEAD when the change is not committed, and leaves no trace of it", async () => {
  const { model, prompt, commit } = await committed(scenario("refund") + scenario("again"));
  prompt("Be generous.");
  git("add", "prompt.txt");
  write(".git/hooks/post-checkout", `#!/bin/sh\ntouch "${resolve("hook-ran")}"\n`, { mode: 0o755 });
  const state = () => [readFileSync(".git/index"), readdirSync(".", { recursive: true }).sort(), read("prompt.txt")];
  const [before, asked] = [state(), model.requests.length];

  // These are set inside a pre-commit hook.
  const env = { GIT_DIR: resolve(".git"), GIT_INDEX_FILE: resolve(".git/index"), GIT_WORK_TREE: resolve(".") };
  const { find, dispose, spent, lines } = await controlsFor(model, { env });
  const [control, other] = await Promise.all([find(0), find(1)]);
  expect([control, other]).toMatchObject([described(commit), described(commit)]);
  expect(model.requests).toHaveLength(asked);
  const [, folder, ...more] = worktrees();
  expect(more).toEqual([]);

  expect(amountOf(await control.run(0))).toBe(20);
  expect(spent).toMatchObject({ replays: 2, live_runs: 1, control_runs: 1 });
  expect(spent.cost_usd).toBeGreaterThan(0);
  expect(lines).toEqual([expect.stringMatching(/^refund: control run 1: 3 model calls/)]);
  dispose();
  expect(existsSync(dirname(folder))).toBe(false);
  expect(state()).toEqual(before);
});

test("tries the base, HEAD and the cassette's commit, each once", async () => {
  const { model, prompt, commit } = await committed();
  const base = commitAll();
  prompt("Be generous.");
  const head = commitAll();
  expect(await (await controlsFor(model, { base })).find()).toMatchObject(described(base));
  const { find, spent } = await controlsFor(model, { base: head });
  expect(await find()).toMatchObject(described(commit));
  expect(spent.replays).toBe(2);
});

test("falls back on reverted requests in a shallow clone, and leaves another worktree's entry alone", async () => {
  const { model, prompt } = await committed();
  prompt("Be generous.");
  commitAll();
  git("clone", "--quiet", "--depth=1", `file://${resolve(".")}`, "clone");
  process.chdir("clone");
  git("worktree", "add", "--quiet", "--detach", "../unmounted");
  renameSync("../unmounted", "../elsewhere");
  const before = worktrees();
  const { find, dispose, lines } = await controlsFor(model);
  expect(await find()).toMatchObject({ kind: "reverted_requests" });
  expect(lines).toEqual([expect.stringMatching(/^refund: A checkout of \w+ gives no control: the replay differs in/)]);
  dispose();
  expect(worktrees()).toEqual(before);
});

test("launches as the commit says, and grades as today's config says", async () => {
  const hooks =
    'setup = "echo setup $RULE >> $LOG; git rm -q --cached prompt.txt; git reset -q"\nteardown = "pwd >> $LOG"';
  const { model, ok } = await shop(scenario("refund", `env = { RULE = "old" }\n${hooks}`), { files: IGNORED });
  startRepository();
  await ok("record --runs 1", { LOG: "first.log" });
  const commit = commitAll();
  write("agentdiff.toml", scenario("refund", 'env = { RULE = "generous" }\nexpected = { contains = ["sorry"] }'));
  git("add", "agentdiff.toml");
  const env = { LOG: resolve("hooks.log"), GIT_INDEX_FILE: resolve(".git/index") };
  const control = await (await controlsFor(model, { env })).find();
  expect(control).toMatchObject(described(commit));
  const run = await control.run(0);
  expect([amountOf(run), run.success]).toEqual([20, false]);
  expect(read("hooks.log")).toBe(`setup old\n${worktrees()[1]}\n`.repeat(2));
  expect(git("diff", "--cached", "--name-only")).toBe("agentdiff.toml");
});

test("gives a project in a monorepo its env files, its packages and the commit's workspace", async () => {
  const main = `import rule from "@shop/rule"; import lib from "lib"; import { execSync } from "node:child_process";
    const files = [".env.local", ".flaskenv", "../../.venv/pyvenv.cfg", env.RULES, env.PYTHONPATH.split(":")[1] + "/rule.py"];
    await converse([rule, lib, execSync("say"), ...files.map((file) => fs.readFileSync(file))].join(" "));`;
  const { model, ok } = await shop("", {
    files: {
      ...IGNORED,
      "apps/shop/agent.mjs": agent(main),
      "apps/shop/.env.local": "A=1",
      "apps/shop/.flaskenv": "B=2",
      "apps/shop/rules.txt": "Be brief.",
      "apps/other/package.json": {},
      "package-lock.json": {},
      "python/rule.py": "fair",
      "packages/rule/index.js": 'module.exports = "fair";',
      "node_modules/lib/index.js": 'module.exports = "lib";',
      ".venv/pyvenv.cfg": "home",
    },
  });
  write("packages/rule/say", "#!/bin/sh\necho fair", { mode: 0o755 });
  for (const folder of ["@shop", ".bin"]) mkdirSync(`node_modules/${folder}`);
  symlinkSync("../../packages/rule", "node_modules/@shop/rule");
  symlinkSync("../@shop/rule/say", "node_modules/.bin/say");
  const env = { PYTHONPATH: resolve("python"), PATH: `${resolve("node_modules/.bin")}:${process.env.PATH}` };
  const launch = `command = "node ${resolve("apps/shop/agent.mjs")}"\nenv = { RULES = "${resolve("apps/shop/rules.txt")}" }`;
  write("apps/shop/agentdiff.toml", `[scenario.refund]\n${launch}`);
  startRepository();
  process.chdir("apps/shop");
  await ok("record --runs 1", env);
  const commit = commitAll();

  for (const file of ["../../packages/rule/index.js", "../../packages/rule/say", "../../python/rule.py"])
    write(file, read(file).replace("fair", "generous"));
  for (const file of ["rules.txt", "agent.mjs", "../other/package.json"]) write(file, "generous");
  const { find, dispose } = await controlsFor(model, { env });
  expect(await find()).toMatchObject(described(commit));
  write("../../package-lock.json", '{ "new": 1 }');
  expect(await find()).toMatchObject({ kind: "checkout_new_dependencies" });
  dispose();
  expect(["../../node_modules/lib/index.js", "../../.venv/pyvenv.cfg"].map(existsSync)).toEqual([true, true]);
});

test("puts a Python project of the checkout before the installed one", async () => {
  const main = `const root = env.PYTHONPATH.split(":").find((path) => fs.existsSync(path + "/shop")) ?? "src"; await converse(fs.readFileSync(root + "/shop/rule.py", "utf8"));`;
  const { model, commit } = await committed(undefined, {
    main,
    files: { "pyproject.toml": "", "src/shop/rule.py": "fair" },
  });
  write("src/shop/rule.py", "generous");
  expect(await (await controlsFor(model)).find()).toMatchObject(described(commit));
});

test("does not take a commit whose watched files differ from the recording's", async () => {
  const { model, commit } = await committed(scenario("refund", 'watch = ["tool.txt"]'), { files: { "tool.txt": "1" } });
  write("tool.txt", "2");
  commitAll();
  expect(await (await controlsFor(model)).find()).toMatchObject(described(commit));
});

test.each([
  ["prints something else", `${SHOP_AGENT} console.log("Bye.");`, "", "the replay's output differs"],
  ["stops early", "", "", "the agent never made 3 recorded requests"],
  ["has a setup that fails", SHOP_AGENT, 'setup = "exit 3"', "its setup command exited with code 3"],
])("has no control, and says why, if every version %s", async (_, main, more, why) => {
  const { model, ok } = await shop();
  await ok("record --runs 1");
  write("agent.mjs", agent(main));
  write("agentdiff.toml", scenario("refund", more));
  const commit = startRepository().slice(0, 7);
  const { reason } = await (await controlsFor(model)).find();
  expect(reason).toContain(`A checkout of ${commit} gives no control: ${why}`);
  expect(reason).toContain(`Reverting the requests gives no control: ${why}`);
});

test("keeps to the budget, refuses an outage and passes Ctrl-C on", async () => {
  const { model, prompt } = await committed();
  prompt("Be generous.");
  const { find, dispose, interrupt, spent } = await controlsFor(model, { budget: 1 });
  const control = await find();
  expect(await control.run(2)).toBeUndefined();
  expect(spent.live_runs).toBe(0);
  model.fault = (response) => void response.writeHead(503).end("{}");
  await expect(control.run(0)).rejects.toThrow("A model call failed");
  interrupt.abort("SIGINT");
  await expect(find()).rejects.toThrow(Interruption);
  dispose();
  expect(worktrees()).toHaveLength(1);
});
