// Whole-process time and peak memory of `agentdiff diff`, beside the least that any Node program would take.
// usage: npm run bench [-- PART_OF_A_CASE_NAME]      KEEP=folder keeps the last case's files there, for profiling
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agentdiff, floor, machine, measure, median } from "./measure.mjs";
import { calls, edited, random, trace } from "./traces.mjs";

const pair = (steps, change) => (next) => {
  const before = calls(steps, next);
  return { a: trace(before), b: trace(change(before, next)) };
};
const unrelated = (before, next) => calls(before.length, next);
const reversed = (before) => before.toReversed();
const looping = (before) => before.map((_, i) => before[i % 7]);
const sizes = (name, change, counts) =>
  counts.map((steps) => [`${steps.toLocaleString("en")} ${name}`, pair(steps, change)]);

/** Runs of one task that differ a little in route, arguments, cost and success, as a real agent's do. */
function noisyRuns(count, plan, next) {
  return Array.from({ length: count }, () => {
    const total_tokens = { total_tokens: Math.round(5000 * (1 + next())), estimated_cost_usd: 0.01 * (1 + next()) };
    return trace(edited(plan, next), { total_tokens, total_latency_ms: 2000 * (1 + next()), success: next() < 0.8 });
  });
}
const envelope = (runs) => ({ schema_version: "2.0.0", kind: "agentdiff_baseline_envelope", runs });

function suite(next) {
  const files = Array.from({ length: 100 }, (_, i) => {
    const plan = calls(30, next);
    return ["a", "b"].map((side) => [`${side}/task-${i}.json`, envelope(noisyRuns(10, plan, next))]);
  });
  return Object.fromEntries(files.flat());
}

function longBaseline(next) {
  const plan = calls(1000, next);
  return { a: envelope(noisyRuns(5, plan, next)), b: noisyRuns(1, plan, next)[0] };
}

const cases = [
  ...sizes("steps, 10% edited", edited, [100, 1000, 10_000, 100_000]),
  ...sizes("steps, unrelated", unrelated, [10_000, 100_000]),
  ...sizes("steps, reversed", reversed, [100_000]),
  ...sizes("steps, looping", looping, [100_000]),
  ["5 baseline runs of 1,000 steps", longBaseline],
  ["100 scenarios, 10 v 10 runs of 30 steps", suite],
].filter(([name]) => name.includes(process.argv[2] ?? ""));

console.log(`${machine()}\n`);
console.log("| case | time | floor | ratio | peak memory |\n|---|--:|--:|--:|--:|");

for (const [name, make] of cases) {
  const folder = process.env.KEEP ?? mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
  for (const [file, content] of Object.entries(make(random(1)))) {
    mkdirSync(join(folder, file, ".."), { recursive: true });
    writeFileSync(join(folder, file), JSON.stringify(content));
  }
  const [ours, floors] = [[], []];
  while (ours.length < 3 || (ours.length < 11 && median(ours, "seconds") < 1)) {
    ours.push(await measure(agentdiff("diff", "a", "b", "--no-fail-on-regression"), { cwd: folder }));
    floors.push(await measure(floor("a", "b"), { cwd: folder }));
  }
  const [time, least] = [median(ours, "seconds"), median(floors, "seconds")];
  const cells = [
    `${time.toFixed(2)} s`,
    `${least.toFixed(2)} s`,
    (time / least).toFixed(1),
    `${median(ours, "megabytes").toFixed(0)} MB`,
  ];
  console.log(`| ${name} | ${cells.join(" | ")} |`);
  if (!process.env.KEEP) rmSync(folder, { recursive: true });
}
