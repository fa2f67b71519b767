// Runs the CLI on files at its limits, and prints the time, the memory and the outcome of each.
// Usage: npm run bench:limits -- [HEAP_MB] [PART_OF_A_NAME]. It needs about 1 GB of disk.
import { spawnSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [heap = "default", only = ""] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "agentdiff-limits-"));
const file = join(folder, "trace.json");

function writeList(head, count, item, tail) {
  writeFileSync(file, head);
  for (let start = 0; start < count; start += 10_000) {
    const items = Array.from({ length: Math.min(10_000, count - start) }, (_, i) => item(start + i));
    appendFileSync(file, (start ? "," : "") + items.join(","));
  }
  appendFileSync(file, tail);
}

const resultOf = (i, size) => `Row ${i}. `.padEnd(size, "The record was found and needs no attention. ");

function canonical(count, resultSize) {
  const step = (i) =>
    JSON.stringify({
      step_id: `s${i}`,
      step_index: i,
      step_type: "tool_call",
      name: `tool_${i % 20}`,
      input_payload: { row: i },
      output_payload: { result: resultOf(i, resultSize) },
    });
  writeList('{"trace_id":"t","agent_name":"a","task_input":{},"steps":[', count, step, "]}");
}

function chat(count, resultSize) {
  const turn = (i) => {
    const call = { id: `c${i}`, type: "function", function: { name: `tool_${i % 20}`, arguments: `{"row":${i}}` } };
    const result = { role: "tool", tool_call_id: `c${i}`, content: resultOf(i, resultSize) };
    return JSON.stringify([{ role: "assistant", tool_calls: [call] }, result]).slice(1, -1);
  };
  writeList("[", count, turn, "]");
}

function gzipped(megabytes) {
  const member = gzipSync(Buffer.alloc(1e6, " "));
  writeFileSync(file, Buffer.concat([gzipSync(readFileSync(file)), ...Array(megabytes).fill(member)]));
}

const CASES = {
  "100 MB, 10,000 steps": () => canonical(10_000, 9850),
  "499 MB, 50,000 steps": () => canonical(50_000, 9835),
  "499 MB, one step": () => canonical(1, 499e6),
  "501 MB": () => canonical(50_000, 9880),
  "100,000 steps": () => canonical(100_000, 20),
  "1,000,000 steps": () => canonical(1_000_000, 20),
  "1,000,001 steps": () => canonical(1_000_001, 20),
  "1,000,000 steps of chat": () => chat(500_000, 20),
  "1,000,002 steps of chat": () => chat(500_001, 20),
  "both limits: 1,000,000 steps in 499 MB": () => canonical(1_000_000, 354),
  "gzip that expands to 499 MB": () => [canonical(10, 20), gzipped(499)],
  "gzip that expands to 5 GB": () => [canonical(10, 20), gzipped(5000)],
};

try {
  for (const [name, write] of Object.entries(CASES).filter(([name]) => name.includes(only))) {
    write();
    const flags = ["-r", here("peak-memory.cjs"), ...(heap === "default" ? [] : [`--max-old-space-size=${heap}`])];
    const start = performance.now();
    const { status, signal, output } = spawnSync(
      process.execPath,
      [...flags, here("../dist/cli.cjs"), "diff", file, file],
      { cwd: folder, stdio: ["ignore", "ignore", "pipe", "pipe"], encoding: "utf8" },
    );
    const seconds = ((performance.now() - start) / 1000).toFixed(1);
    const said = output[2].trim().split("\n")[0].replaceAll(folder, ".");
    const [size, memory] = [statSync(file).size / 1e6, output[3] / 1e3].map(Math.round);
    console.log(`${name} | ${size} MB | ${seconds} s | ${memory || "?"} MB | ${signal ?? `exit ${status}`} | ${said}`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
