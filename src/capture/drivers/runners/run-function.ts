// Calls one exported function of a JavaScript or TypeScript module, and writes its result or error to a file.
// usage: node run-function.js MODULE EXPORT RESULT_FILE [MARKER]
// With a marker, each line on stdin is the input of one call, and the marker is printed after each result.
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { createJiti } from "jiti";
import { type Json, parseJsonText, stringifyJson } from "../../../core/json.js";
import { startTimer } from "../../process/timers.js";

type AgentFunction = (...input: Json[]) => unknown;
type Outcome = (({ result: unknown } | { error: string }) & { duration_ms: number }) | { unusable: string };

/**
 * Telemetry gets this long to flush. The process then exits, so that an open connection cannot keep the run waiting.
 */
const LINGER_MS = 1000;

const [module, name, resultFile, marker] = process.argv.splice(2) as [string, string, string, string?];
const loaded = await load();
for await (const input of marker ? createInterface({ input: process.stdin }) : [process.env.AGENTDIFF_INPUT]) {
  const outcome = typeof loaded === "function" ? await call(loaded, input) : loaded;
  writeFileSync(`${resultFile}.part`, outcomeText(outcome));
  renameSync(`${resultFile}.part`, resultFile);
  process.exitCode = "result" in outcome ? 0 : 1;
  if (process.exitCode) break;
  if (marker) process.stdout.write(`\n${marker}\n`);
}
startTimer(LINGER_MS, exitOncePrinted);

/** Waits for the pipes first, since `process.exit` drops output that has not been written to them yet. */
async function exitOncePrinted(): Promise<void> {
  await Promise.all([process.stdout, process.stderr].map((pipe) => new Promise((done) => pipe.write("", done))));
  process.exit();
}

async function load(): Promise<AgentFunction | { unusable: string }> {
  const path = resolve(module);
  if (!existsSync(path)) return { unusable: "there is no such file. Check the path." };
  let holder: unknown;
  let target: unknown;
  try {
    target = await createJiti(path, { tsconfigPaths: true, jsx: true }).import(path);
  } catch (error) {
    return { unusable: `it cannot be loaded: ${String(error).split("\n")[0]}` };
  }
  const exported = Object.keys(Object(target));
  for (const key of name.split(".")) [holder, target] = [target, Object(target)[key]];
  if (typeof target !== "function")
    return { unusable: `it exports no function of that name. It exports: ${exported.join(", ") || "nothing"}.` };
  return target.bind(holder);
}

async function call(agent: AgentFunction, input: string | undefined): Promise<Outcome> {
  const start = performance.now();
  try {
    const result = await readToEnd(await agent(...inputArguments(input)));
    return { result, duration_ms: performance.now() - start };
  } catch (error) {
    console.error(error);
    return { error: String(error), duration_ms: performance.now() - start };
  }
}

function inputArguments(text: string | undefined): Json[] {
  return text ? [parseJsonText(text) === undefined ? text : JSON.parse(text)] : [];
}

/** Reads a generator or a stream to its end, since it does its work only as it is read. Pieces of text are joined. */
async function readToEnd(value: unknown): Promise<unknown> {
  if (!Object(value)[Symbol.asyncIterator] && Object(value)[Symbol.toStringTag] !== "Generator") return value;
  const items: unknown[] = [];
  for await (const item of value as AsyncIterable<unknown>) items.push(item);
  return items.every((item) => typeof item === "string") ? items.join("") : items;
}

function outcomeText(value: Outcome): string {
  try {
    return stringifyJson(value);
  } catch (error) {
    const reason = (error as Error).message.split("\n")[0];
    return JSON.stringify({ unusable: `what it returned is not JSON (${reason}). Return its messages or its answer.` });
  }
}
