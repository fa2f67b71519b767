import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";

const home = resolve(".");
const [, section] = readFileSync("examples/README.md", "utf8").split("## A service");
const [start, change, shown] = [...section.matchAll(/```\w+\n([^`]*)```/g)].map(([, block]) => block);

function shell(script) {
  const env = { PATH: process.env.PATH, HOME: process.cwd(), npm_config_update_notifier: "false" };
  return spawnSync("sh", ["-ec", script], { encoding: "utf8", env });
}

function edit(path, change) {
  writeFileSync(path, change(readFileSync(path, "utf8")));
}

test("the example service runs as its page says, with no key, and is blocked when it refunds before it asks", () => {
  inFolder({ "package.json": readFileSync("package.json", "utf8") });
  cpSync(`${home}/examples`, "examples", {
    recursive: true,
    filter: (path) => !/(?:baselines|\.agentdiff)$/.test(path),
  });
  for (const folder of ["dist", "node_modules"]) symlinkSync(`${home}/${folder}`, folder);
  // This clone's own prompt may have had the edit already.
  edit("examples/service/prompt.txt", (text) => text.replace(/^Refund at once.*\n/gm, ""));
  edit("examples/service/agentdiff.toml", (text) => text.replace("[service]\n", "$&settle = 0.05\n"));

  expect(shell(start)).toMatchObject({ status: 0, stdout: expect.stringContaining("1 replay, 0 live runs, $0.") });
  const blocked = shell(change);
  expect(blocked.status).toBe(1);
  for (const part of shown.split("\n\n")) expect(blocked.stdout).toContain(part);
}, 120_000);
