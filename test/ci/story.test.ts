// Runs the generated workflows on a real git repository and a stand-in for GitHub.
import { appendFileSync, existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { agentdiff, BUILT_CLI } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { commitAll, git, startRepository } from "./support/git.js";
import { commentEvent, openOrPush, trigger } from "./support/runner.js";
import { standIn } from "./support/stand-in.js";

const PROMPT = "agentdiff-example/prompt.txt";
const dependencies = { agentdiff: "file:vendor/agentdiff" };
const bin = { agentdiff: "cli.mjs" };

/** Makes a monorepo whose lockfile leads to the built CLI, so that `npm ci` needs no network. */
const MONOREPO = {
  ".gitignore": "node_modules/\n",
  "package.json": { devDependencies: dependencies },
  "package-lock.json": {
    lockfileVersion: 3,
    packages: {
      "": { devDependencies: dependencies },
      "node_modules/agentdiff": { resolved: "vendor/agentdiff", link: true },
      "vendor/agentdiff": { version: "0.1.0", dev: true, bin },
    },
  },
  "vendor/agentdiff/package.json": { name: "agentdiff", version: "0.1.0", bin },
  "vendor/agentdiff/cli.mjs": `#!/usr/bin/env node\nimport ${JSON.stringify(pathToFileURL(BUILT_CLI))};\n`,
  "apps/support/README.md": "The support agent.\n",
};

test("init, record, a bad change, blocked with a comment, approve, baseline committed, green", async () => {
  const hub = await standIn();
  inFolder(MONOREPO);
  startRepository();
  git("remote", "add", "origin", hub.origin);
  process.chdir("apps/support");
  const push = (branch) => git("push", "--quiet", "origin", `HEAD:refs/heads/${branch}`);
  const checksOf = (sha) =>
    hub.checks.filter(({ head_sha }) => head_sha === sha).map(({ name, conclusion }) => `${name} ${conclusion}`);
  const amountsAt = (sha) =>
    JSON.parse(hub.git("show", `${sha}:apps/support/baselines/refund.envelope.json`)).runs.map(
      ({ steps }) => steps.find(({ name }) => name === "refund").input_payload.amount,
    );

  const started = await agentdiff("init --example --with-approve");
  expect(started).toMatchObject({ code: 0, stderr: expect.stringContaining("agentdiff record") });
  expect(started.stderr).not.toContain("warning");
  expect((await agentdiff("record")).code).toBe(0);
  commitAll("Add the gate");
  push("main");

  // If a workflow put this name into a script, the script would make a file.
  const pull = hub.addPull(`cents/$(touch\${IFS}${hub.folder}/injected);"'`);
  appendFileSync(PROMPT, "Give amounts in cents.\n");
  const bad = commitAll("Use cents");
  push(pull.branch);
  const [blocked, ...others] = await openOrPush(hub, pull);
  expect([blocked.code, others], blocked.log).toEqual([1, []]);
  expect(checksOf(bad)).toEqual(["agentdiff-apps-support failure"]);
  const [report] = hub.comments;
  expect(report.body).toMatch(
    /^<!--.*\n## agentdiff: FAIL\..*20 in 5 of 5 baseline runs, 2000 in.*Cause.*\+ Give amounts in cents\..*First divergence.*<details>/s,
  );
  expect(report.body).toContain(blocked.summary.trim());

  expect(await trigger(hub, "issue_comment", commentEvent(hub, pull, "Is this intended?"))).toEqual([]);
  const [command] = /^\/agentdiff approve .*/m.exec(report.body);
  const [approval] = await trigger(
    hub,
    "issue_comment",
    commentEvent(hub, pull, `${command}\r\n\r\nWe bill in cents now.`),
  );
  expect(approval.code, approval.log).toBe(0);
  const approved = hub.headOf(pull);
  expect(hub.git("rev-parse", `${approved}^`)).toBe(bad);
  expect(hub.git("diff", "--name-only", bad, approved).split("\n")).toEqual([
    "apps/support/baselines/refund.cassette.json",
    "apps/support/baselines/refund.envelope.json",
  ]);
  expect(new Set(amountsAt(approved))).toEqual(new Set([2000]));
  expect(hub.statuses).toEqual([{ sha: approved, context: "agentdiff-apps-support", state: "success" }]);
  expect(checksOf(approved)).toEqual(["agentdiff-apps-support success"]);
  expect(report.body).toMatch(
    /## agentdiff: PASS\..*The gate itself is loosened.*20 in 5 of 5 baseline runs, 2000 in/s,
  );
  expect(hub.comments.at(-1).body).toMatch(/^## agentdiff: approved\n\nmaria approved/);

  // The gate itself agrees with the bot, for free, and in the same comment.
  const [again] = await openOrPush(hub, pull);
  expect(again.code, again.log).toBe(0);
  expect(report.body).toContain("Spent: 1 replay, 0 live runs");
  expect(hub.comments.filter(({ body }) => body.startsWith("<!--"))).toEqual([report]);
  expect(existsSync(`${hub.folder}/injected`)).toBe(false);

  // A harmless edit is merged, and the default branch renews the cassette and nothing else.
  git("pull", "--quiet", "--ff-only", "origin", pull.branch);
  appendFileSync(PROMPT, "Be polite.\n");
  const merged = commitAll("Be polite");
  push("main");
  const [refresh] = await trigger(hub, "push", {});
  expect(refresh.code, refresh.log).toBe(0);
  expect(hub.git("diff", "--name-only", merged, "main")).toBe("apps/support/baselines/refund.cassette.json");
  git("pull", "--quiet", "--ff-only", "origin", "main");
  expect((await agentdiff("check --offline")).code).toBe(0);
}, 180_000);
