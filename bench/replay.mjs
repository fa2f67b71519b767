// The CPU time that agentdiff itself takes to record and replay a long run, without the agent's or the servers'.
// The floor is the CPU time of JSON.parse on every request and reply body as sent. It leaves out receiving the bytes and
// decoding them to text, and Node's start, all of which agentdiff's time includes.
// usage: npm run bench:replay -- [--cli FILE] [--turns 300] [--repeats 3] [--only TEXT]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { machine, median } from "./measure.mjs";
import { CONVERSATIONS, reply } from "./replay-traffic.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const option = (value) => ({ type: "string", default: value });
const { cli, turns, repeats, only } = parseArgs({
  options: { cli: option(here("../dist/cli.cjs")), turns: option("300"), repeats: option("3"), only: option("") },
}).values;
const agent = (...args) => [process.execPath, here("replay-agent.mjs"), ...args];

let [turn, lastTurn] = [0, 0];
const server = createServer(async (request, response) => {
  await once(request.resume(), "end");
  response.setHeader("content-type", "application/json");
  response.end(request.url === "/search" ? '{"in_stock":true}' : reply((turn++ % lastTurn) + 1, lastTurn));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;
const env = { PATH: process.env.PATH, OPENAI_BASE_URL: `${url}/v1`, SHOP_URL: url };

async function cpuOf(cwd, ...args) {
  const command = ["--require", here("cpu-time.cjs"), resolve(cli), ...args];
  const child = spawn(process.execPath, command, { cwd, env, stdio: ["ignore", "pipe", "pipe", "pipe"] });
  const [[code], out, errors, seconds] = await Promise.all([once(child, "exit"), ...child.stdio.slice(1).map(text)]);
  if (code !== 0) throw new Error(`agentdiff ${args.join(" ")} ended with ${code}\n${out}${errors}`);
  return Number(seconds);
}

/** Records a baseline and replays it. The time of recording is for each run. */
async function measured(command, runs) {
  const folder = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
  try {
    writeFileSync(join(folder, "agentdiff.toml"), '[capture.upstreams]\nSHOP_URL = ""\n');
    const record = (await cpuOf(folder, "record", "long", "--runs", String(runs), "--", ...command)) / runs;
    const replays = [];
    while (replays.length < repeats)
      replays.push({ seconds: await cpuOf(folder, "replay", "baselines/long.envelope.json", "--rerun") });
    return { record, replay: median(replays, "seconds") };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const shown = ({ record, replay }) => `record ${record.toFixed(2)} s, replay ${replay.toFixed(2)} s`;
console.log(machine());
for (const name of Object.keys(CONVERSATIONS).filter((name) => name.includes(only))) {
  [turn, lastTurn] = [0, Number(turns)];
  const times = await measured(agent("converse", turns, name), 1);
  const parse = () => JSON.parse(execFileSync(process.execPath, agent("parse", turns, name).slice(1)));
  const floors = Array.from({ length: repeats }, parse);
  const floor = median(floors, "seconds");
  const parsing = `parsing ${Math.round(floors[0].bytes / 1e6)} MB ${floor.toFixed(2)} s`;
  console.log(`${turns} turns, each ${name}: ${shown(times)}, ${parsing}, ratio ${(times.replay / floor).toFixed(1)}`);
}

lastTurn = 1;
for (const kind of ["plain", "ids"]) {
  for (const count of ["1000", "2000", "4000", "8000"]) {
    const name = `${count} API requests in any order${kind === "ids" ? ", each with a fresh id" : ""}`;
    if (name.includes(only)) console.log(`${name}: ${shown(await measured(agent("search", count, kind), 2))}`);
  }
}
server.close();
