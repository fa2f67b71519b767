import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

const home = resolve(".");
const blocks = [...readFileSync("README.md", "utf8").matchAll(/```\w+\n([^`]*)```/g)].map(([, block]) => block);
const [start, tests, change, shown, accept, install, diff, verdict, ...others] = blocks;

function shell(script) {
  const env = { PATH: process.env.PATH, HOME: process.cwd(), npm_config_update_notifier: "false" };
  return spawnSync("sh", ["-ec", script], { encoding: "utf8", env });
}

test("the README's walk-through runs as it is written, with no key", () => {
  inFolder({ "package.json": readFileSync("package.json", "utf8") });
  cpSync(`${home}/examples`, "examples", {
    recursive: true,
    filter: (path) => !/(?:baselines|\.agentdiff)$/.test(path),
  });
  // This clone's own prompt may have been through the walk-through already.
  const prompt = "examples/typescript/prompt.txt";
  writeFileSync(prompt, readFileSync(prompt, "utf8").replace(/^Give amounts.*\n/gm, ""));
  for (const folder of ["dist", "node_modules"]) symlinkSync(`${home}/${folder}`, folder);
  const free = { status: 0, stdout: expect.stringContaining("Spent: 1 replay, 0 live runs, $0.") };

  expect(shell(start.replace("npm ci && ", ""))).toMatchObject(free);
  const blocked = shell(change);
  expect(blocked.status).toBe(1);
  for (const part of shown.split("\n\n")) expect(blocked.stdout).toContain(part);
  expect(shell(accept)).toMatchObject(free);
}, 120_000);

test("the README's diff gives the verdict that it shows", () => {
  inFolder();
  for (const folder of ["dist", "fixtures"]) symlinkSync(`${home}/${folder}`, folder);
  expect(shell(diff)).toMatchObject({ status: 1, stdout: expect.stringContaining(verdict) });
});

test("the README has no other commands than these, and those that test/install/run takes from it", () => {
  expect([tests, install, others]).toEqual([
    expect.stringContaining("npm test"),
    expect.stringContaining("npm pack"),
    [],
  ]);
});
