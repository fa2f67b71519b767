// How often the monitor alarms on a stable agent, how soon it sees a change, and its memory over 1,000,000 runs.
// usage: npm run bench:monitor [-- alarms | long | delays | doubts | memory]
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "tsup";
import { agent, delay, simulate } from "./monitor-streams.mjs";
import { random, trace } from "./traces.mjs";

const BASELINES = [5, 20, 100];
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

// The detectors are no part of the package's exports.
const entry = { drift: here("../src/extras/monitor/drift.ts"), levels: here("../src/extras/monitor/levels.ts") };
await build({
  entry,
  outDir: folder,
  format: "esm",
  outExtension: () => ({ js: ".mjs" }),
  noExternal: [/./],
  config: false,
  silent: true,
});
const { Drift } = await import(pathToFileURL(join(folder, "drift.mjs")));
const { looksWorse } = await import(pathToFileURL(join(folder, "levels.mjs")));

const seeded = (count, work) => Array.from({ length: count }, (_, i) => work(random(1_000_003 * (i + 1))));
const percent = (items, holds) => `${((100 * items.filter(holds).length) / items.length).toFixed(1)}%`;

function table(title, rows, cell) {
  console.log(`\n| ${title} | ${BASELINES.join(" | ")} |\n|---|${"--:|".repeat(BASELINES.length)}`);
  for (const [name, row] of Object.entries(rows))
    console.log(`| ${name} | ${BASELINES.map((size) => cell(row, size)).join(" | ")} |`);
}

function alarms() {
  const rows = {
    "skewed costs, 5 tools": [500, {}],
    "tied costs, 60% pass": [500, { tied: true, pass: 0.6 }],
    "99% pass": [500, { pass: 0.99 }],
    "40 tools, most of them rare": [200, { tools: 40 }],
  };
  table("stable streams that alarm in 1,000 runs", rows, ([streams, options], size) =>
    percent(
      seeded(streams, (next) => simulate(Drift, agent(options), next, size, 1000).next().value),
      Boolean,
    ),
  );
}

function long() {
  const firsts = seeded(200, (next) => simulate(Drift, agent(), next, 20, 10_000).next().value?.run);
  for (const runs of [1000, 3000, 10_000])
    console.log(`Stable streams that alarm in ${runs} runs: ${percent(firsts, (run) => run <= runs)}`);
}

function delays() {
  const step = (signal, start, change) => [signal, start, (i) => (i < start ? undefined : change), 1000];
  const ramp = (runs) => ["pass_rate", 0, (i) => ({ pass: 0.9 - 0.3 * Math.min(1, i / runs) }), 2 * runs];
  const rows = {
    ...Object.fromEntries(
      [0, 20, 50, 100, 500].map((at) => [`90% to 60% at run ${at}`, step("pass_rate", at, { pass: 0.6 })]),
    ),
    "90% to 0% at run 0": step("pass_rate", 0, { pass: 0 }),
    "90% to 80% at run 500": step("pass_rate", 500, { pass: 0.8 }),
    "90% to 60% over 1,000 runs": ramp(1000),
    "90% to 60% over 10,000 runs": ramp(10_000),
    "cost doubled at run 0": step("cost", 0, { cost: 2 }),
    "cost doubled at run 500": step("cost", 500, { cost: 2 }),
    "latency doubled at run 500": step("latency", 500, { latency: 2 }),
    "a new tool in 30% of runs at run 500": step("tool_use", 500, { tool: 0.3 }),
  };
  table("median runs to the alarm (share within 60)", rows, ([signal, start, changeAt, runs], size) => {
    // Each signal has its own detectors, so leaving the others out changes only the time that this takes.
    const draw = agent();
    const unknown = {
      success: null,
      isBroken: null,
      cost: null,
      tokens: null,
      latency: null,
      errors: null,
      tools: null,
    };
    const field = { pass_rate: "success", tool_use: "tools" }[signal] ?? signal;
    const only = (next, change) => ({ ...unknown, [field]: draw(next, change)[field] });
    const found = seeded(401, (next) =>
      delay(simulate(Drift, only, next, size, start + runs, changeAt), signal, start),
    );
    const middle = found.toSorted((a, b) => (a < b ? -1 : 1))[200];
    return `${Number.isFinite(middle) ? middle : "missed"} (${percent(found, (runs) => runs <= 60)})`;
  });
}

function doubts() {
  const rows = {
    "a stable agent": [{}, () => undefined],
    "100% to 60% at run 0": [{ pass: 1 }, () => ({ pass: 0.6 })],
    "90% to 60% at run 0": [{}, () => ({ pass: 0.6 })],
    "100% to 60% over 1,000 runs": [{ pass: 1 }, (i) => ({ pass: 1 - (0.4 * i) / 1000 })],
    "cost doubled at run 0": [{}, () => ({ cost: 2 })],
  };
  table("after 1,000 runs: alarmed / cannot tell", rows, ([options, changeAt], size) => {
    const draw = agent(options);
    const ends = seeded(200, (next) => {
      const baseline = Array.from({ length: size }, () => draw(next));
      const drift = new Drift("simulated", baseline);
      for (let i = 0; i < 1000; i++) if (drift.add(draw(next, changeAt(i))).length) return "alarmed";
      return drift.levels().some(looksWorse) ? "undecided" : "passed";
    });
    return ["alarmed", "undecided"].map((end) => percent(ends, (one) => one === end)).join(" / ");
  });
}

function memory() {
  const [draw, next] = [agent(), random(1)];
  const write = (name, count) => {
    const lines = Array.from({ length: count }, () => {
      const { success, tokens, cost, latency, tools } = draw(next);
      const calls = [...tools.keys()].map((tool) => ({
        name: tool,
        args: { order: Math.floor(next() * 1e9) },
        result: "ok",
      }));
      const total_tokens = { total_tokens: tokens, estimated_cost_usd: cost };
      return `${JSON.stringify(trace(calls, { success, total_tokens, total_latency_ms: latency }))}\n`;
    });
    appendFileSync(join(folder, name), lines.join(""));
  };
  write("base.jsonl", 20);
  console.log("\n| runs | log | time | peak memory | state |\n|--:|--:|--:|--:|--:|");
  let written = 0;
  for (const runs of [10_000, 100_000, 1_000_000]) {
    for (; written < runs; written += 10_000) write("log.jsonl", 10_000);
    const words = ["monitor", "--baseline", "base.jsonl", "log.jsonl", "--state", `${runs}.json`, "--format", "json"];
    const began = performance.now();
    const { output } = spawnSync(process.execPath, ["-r", here("peak-memory.cjs"), here("../dist/cli.cjs"), ...words], {
      cwd: folder,
      stdio: ["ignore", "pipe", "inherit", "pipe"],
    });
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    const counted = JSON.parse(String(output[1]).trim().split("\n").at(-1)).runs;
    const size = (name, unit) => Math.round(statSync(join(folder, name)).size / unit);
    console.log(
      `| ${counted} | ${size("log.jsonl", 1e6)} MB | ${seconds} s | ${Math.round(Number(output[3]) / 1000)} MB | ${size(`${runs}.json`, 1000)} kB |`,
    );
  }
}

for (const part of [alarms, long, delays, doubts, memory]) if ((process.argv[2] ?? part.name) === part.name) part();
