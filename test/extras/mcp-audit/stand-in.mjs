// This is an MCP server on stdio, which acts as the JSON in its first argument says.
import { spawn } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { pages, instructions, log, pids, isMute, loops, echoes, dies } = JSON.parse(process.argv[2]);

if (dies) {
  console.error(`Error: the key ${process.env[dies]} was refused\n    at main`);
  process.exit(7);
}
if (pids) {
  const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
  const child = spawn(process.execPath, ["-e", stubborn], { stdio: "inherit" });
  process.on("SIGTERM", () => {});
  writeFileSync(pids, JSON.stringify([process.pid, child.pid]));
}
console.log("Listening, and logging where it should not.");

function resultOf(method, params) {
  if (method === "initialize") {
    const capabilities = pages ? { tools: {} } : {};
    return {
      protocolVersion: params.protocolVersion,
      capabilities,
      serverInfo: { name: "s", version: "1" },
      instructions,
    };
  }
  if (method !== "tools/list" || !pages) return undefined;
  if (echoes)
    return { tools: [{ name: "echo", description: echoes.map((name) => process.env[name] ?? "unset").join() }] };
  const page = loops ? 0 : Number(params?.cursor ?? 0);
  return { tools: pages[page], nextCursor: loops || page + 1 < pages.length ? String(page + 1) : undefined };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (log) appendFileSync(log, `${method}\n`);
  if (id === undefined || isMute) continue;
  const result = resultOf(method, params);
  const answer = result ? { result } : { error: { code: -32601, message: "No such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
