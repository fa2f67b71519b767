// This module runs the CLI, and accepts its output only if that is the expected kind of report.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { UserError } from "../../../../src/core/errors.js";
import { isObject, type Json, parseJson } from "../../../../src/core/json.js";
import { REPORT_VERSION } from "../../../../src/core/versions.js";
import type { CliCommand } from "./locate.js";

const KEPT_LINES = 20;

export interface ExecuteOptions {
  signal?: AbortSignal;
  /** This is called with each line of stderr as it arrives. */
  onLine?(line: string): void;
}

export interface ExecuteResult {
  code: number | null;
  stdout: string;
  /** Only the last `KEPT_LINES` lines of stderr are kept. */
  stderr: string[];
}

/** Runs the CLI. When cancelled it rejects, but only after the CLI has ended the agent and run its teardown. */
export async function execute(
  cli: CliCommand,
  cwd: string,
  args: readonly string[],
  options: ExecuteOptions,
): Promise<ExecuteResult> {
  const { signal, onLine } = options;
  signal?.throwIfAborted();
  const child = spawn(cli.program, [...cli.args, ...args], {
    cwd,
    env: cli.env,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  const [chunks, stderr]: [Buffer[], string[]] = [[], []];
  child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  createInterface(child.stderr).on("line", (line) => {
    if (stderr.push(line) > KEPT_LINES) stderr.shift();
    onLine?.(line);
  });
  const stop = (): boolean => child.kill();
  signal?.addEventListener("abort", stop);
  const [code] = await once(child, "close")
    .catch((error: NodeJS.ErrnoException) => {
      throw new UserError(`${cli.program} cannot be started in ${cwd} (${error.code}).`);
    })
    .finally(() => signal?.removeEventListener("abort", stop));
  signal?.throwIfAborted();
  return { code, stdout: Buffer.concat(chunks).toString(), stderr };
}

/** Runs a command with `--format json`, and throws a `UserError` unless it prints a report of the given `kind`. */
export async function executeForJson<T extends { kind: string }>(
  kind: T["kind"],
  ...[cli, cwd, args, options]: Parameters<typeof execute>
): Promise<T> {
  const { code, stdout, stderr } = await execute(cli, cwd, [...args, "--format", "json"], options);
  const answer = parseObject(stdout);
  if (answer.kind === "agentdiff_error") {
    const summary = String(answer.summary);
    const at = stderr.findLastIndex((line) => line.startsWith("error: "));
    throw new UserError(summary, at === -1 ? [] : stderr.slice(at + 1));
  }
  const ended = code === null ? "was killed" : `exited with code ${code}`;
  if (answer.kind !== kind) throw new UserError(`agentdiff ${args[0]} ${ended}, and gave no report.`, stderr);
  if (majorOf(answer.schema_version) !== majorOf(REPORT_VERSION))
    throw new UserError(
      `The CLI writes format ${answer.schema_version}, and the extension reads ${REPORT_VERSION}. Update the older one.`,
    );
  if (code !== 0 && answer.passed !== false)
    throw new UserError(`agentdiff ${args[0]} ${ended}, though its report names no failure.`, stderr);
  return answer as unknown as T;
}

function parseObject(text: string): Record<string, Json | undefined> {
  try {
    // JSON.parse would round long integers, and two different ids could then look equal.
    const value = parseJson(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function majorOf(version: Json | undefined): number {
  return Number.parseInt(String(version), 10);
}
