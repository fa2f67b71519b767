// The size of the HTML report, the time to write and to open it, and the dashboard's time on a large store.
// usage: npm run bench:pages      It needs Chromium.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CLI, launch, startDashboard } from "../test/browser/support.mjs";
import { simulatedHistory, writeStore } from "./history.mjs";
import { calls, edited, random, trace } from "./traces.mjs";

const folder = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
const reworded = (before) => before.map((call) => ({ ...call, result: call.result.replace("found", "lost") }));

/** The median of five. */
async function timed(work) {
  const times = [];
  while (times.length < 5) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return `${(times.sort((a, b) => a - b)[2] / 1000).toFixed(2)} s`;
}

const browser = await launch();
console.log(`Node ${process.version}, Chromium ${browser.version()}, ${cpus().length} x ${cpus()[0].model}\n`);
console.log("| runs | size | `diff` | with `--format html` | to open |\n|---|--:|--:|--:|--:|");
for (const [name, steps, change] of [
  ["100 steps, 10% edited", 100, edited],
  ["10,000 steps, 10% edited", 10_000, edited],
  ["10,000 steps, every result changed", 10_000, reworded],
  ["100,000 steps, 10% edited", 100_000, edited],
]) {
  const next = random(1);
  const before = calls(steps, next);
  writeFileSync(join(folder, "a.json"), JSON.stringify(trace(before)));
  writeFileSync(join(folder, "b.json"), JSON.stringify(trace(change(before, next))));
  const diff = (...flags) =>
    timed(() => spawnSync(process.execPath, [CLI, "diff", "a.json", "b.json", ...flags], { cwd: folder }));
  const times = [await diff(), await diff("--format", "html", "--out", "report.html")];
  const [page, file] = [await browser.newPage(), join(folder, "report.html")];
  const opening = await timed(async () => {
    await page.goto(pathToFileURL(file).href);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  });
  await page.close();
  console.log(`| ${[name, `${(statSync(file).size / 1e6).toFixed(1)} MB`, ...times, opening].join(" | ")} |`);
}
await browser.close();

const history = simulatedHistory(
  Array.from({ length: 10 }, (_, i) => `task-${i}`),
  50,
  20,
);
writeStore(join(folder, ".agentdiff"), history);
// The dashboard keeps nothing of a folder that has only just changed.
await new Promise((done) => setTimeout(done, 2000));
const { url, stop } = await startDashboard([], folder);
console.log("\n| dashboard of 10,000 runs | to answer |\n|---|--:|");
for (const [name, path] of [
  ["the overview", ""],
  ["a scenario", "runs?scenario=task-0"],
  ["a comparison", `compare?a=${history[0].run.trace_id}&b=${history[1].run.trace_id}`],
])
  console.log(`| ${name} | ${await timed(async () => (await fetch(url + path)).text())} |`);
const afterNewRun = await timed(async () => {
  writeStore(join(folder, ".agentdiff"), [{ ...history[0], time: Date.now() }]);
  await (await fetch(url)).text();
});
console.log(`| the overview, after a new run | ${afterNewRun} |`);
await stop();
rmSync(folder, { recursive: true });
