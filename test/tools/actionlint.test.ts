// Needs actionlint and shellcheck on PATH.
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { git } from "../ci/support/git.js";
import { PROJECTS } from "../ci/support/projects.js";
import { agentdiff } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

const ACTION = resolve("integrations/action");
const MANUAL = readFileSync("docs/ci.md", "utf8");

function expectClean(program, ...args) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8" });
  expect([status, error, stdout + stderr]).toEqual([0, undefined, ""]);
}

test.each(PROJECTS)("the workflows with $line pass actionlint", async ({ files, folder, args }) => {
  const top = inFolder(files);
  git("init", "--quiet");
  process.chdir(folder);
  await agentdiff(args);
  process.chdir(top);
  expect(readdirSync(".github/workflows")).toHaveLength(2);
  expectClean("actionlint");
});

test("so do the manual's workflow for forks, and its use of the action", () => {
  const [fork, step] = [...MANUAL.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
  const job = `on: pull_request\njobs:\n  diff:\n    runs-on: ubuntu-latest\n    steps:\n${step.replace(/^(?=.)/gm, "      ")}`;
  inFolder({ ".github/workflows/fork.yml": fork });
  writeFileSync(".github/workflows/action.yml", job);
  cpSync(ACTION, "node_modules/agentdiff/integrations/action", { recursive: true });
  git("init", "--quiet");
  expectClean("actionlint");
  expectClean("shellcheck", join(ACTION, "install.sh"), join(ACTION, "diff.sh"));
});
