// How long `check` takes to replay 50 scenarios, beside starting their agents one after another.
// usage: npm run bench:check
import { execFile, execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const [SCENARIOS, ROUNDS] = [50, 3];
const [node, cli, withModel] = [process.execPath, here("../dist/cli.cjs"), here("../examples/with-model.mjs")];
// A version manager's shim would add to both sides, and so flatter the ratio.
const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();
const AGENTS = {
  Python: [python, here("../examples/python/agent.py")],
  "Node, with fetch": [node, here("check-agent.mjs")],
};
const START_ALL = `for (let i = 0; i < ${SCENARIOS}; i++) require("child_process").execFileSync(process.argv[1], process.argv.slice(2));`;

async function seconds(cwd, ...args) {
  const start = performance.now();
  await promisify(execFile)(node, [withModel, node, ...args], { cwd, env: { PATH: process.env.PATH } });
  return (performance.now() - start) / 1000;
}

for (const [name, command] of Object.entries(AGENTS)) {
  const folder = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
  const tables = Array.from(
    { length: SCENARIOS },
    (_, i) => `[scenario.s${i}]\ncommand = ${JSON.stringify(command)}\n`,
  );
  writeFileSync(join(folder, "agentdiff.toml"), tables.join(""));
  await seconds(folder, cli, "record", "--concurrency", "2");
  const [floors, checks] = [[], []];
  while (floors.length < ROUNDS) {
    floors.push(await seconds(folder, "-e", START_ALL, ...command));
    checks.push(await seconds(folder, cli, "check", "--offline"));
  }
  const [floor, check] = [floors, checks].map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
  console.log(
    `${name}: check ${check.toFixed(1)} s, agents alone ${floor.toFixed(1)} s, ratio ${(check / floor).toFixed(2)}`,
  );
  rmSync(folder, { recursive: true });
}
