import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

test("the README's walk-through runs as it is written, with no key", () => {
  const [home, readme] = [resolve("."), readFileSync("README.md", "utf8")];
  const [start, , change, shown, accept] = [...readme.matchAll(/```\w+\n([^`]*)```/g)].map(([, block]) => block);
  inFolder({ "package.json": readFileSync("package.json", "utf8") });
  cpSync(`${home}/examples`, "examples", {
    recursive: true,
    filter: (path) => !/(?:baselines|\.agentdiff)$/.test(path),
  });
  // This clone's own prompt may have been through the walk-through already.
  const prompt = "examples/typescript/prompt.txt";
  writeFileSync(prompt, readFileSync(prompt, "utf8").replace(/^Give amounts.*\n/gm, ""));
  for (const folder of ["dist", "node_modules"]) symlinkSync(`${home}/${folder}`, folder);
  const env = { PATH: process.env.PATH, HOME: process.cwd(), npm_config_update_notifier: "false" };
  const shell = (script) => spawnSync("sh", ["-ec", script], { encoding: "utf8", env });
  const free = { status: 0, stdout: expect.stringContaining("Spent: 1 replay, 0 live runs, $0.") };

  expect(shell(start.replace("npm ci && ", ""))).toMatchObject(free);
  const blocked = shell(change);
  expect(blocked.status).toBe(1);
  for (const part of shown.split("\n\n")) expect(blocked.stdout).toContain(part);
  expect(shell(accept)).toMatchObject(free);
}, 120_000);
