import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import spawn from "cross-spawn";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { MAX_BODY_BYTES } from "../../core/limits.js";
import type { Environment } from "../../core/redaction/redactor.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { tooLarge } from "../transports/loopback.js";
import { endProcessTree, IN_OWN_GROUP, killLeftovers } from "./process-tree.js";
import { now, waitFor } from "./timers.js";

const GRACE_MS = 2000;
/** A pipe that stays open and silent for this long after the child's exit is held by a process with nothing to add. */
const QUIET_MS = 500;
const MOST_QUIET_WAITS = 6;
const KEPT_STDERR = 16_000;
const START_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such program. Check its name and the PATH, and give each word of the command separately",
  EACCES: "permission is denied. Make it executable, or name its interpreter first",
  E2BIG: "its input or its arguments are too long for the system. Pass a file's name in their place",
};

export interface ChildOptions {
  cwd: string;
  env: Environment;
  /** Ends the child and all that it started. */
  stop: AbortSignal;
  /** Whether what it starts may outlive it, as a server that a setup command starts must. */
  leavesServers?: boolean;
}

export interface Ending {
  /** Undefined after exit code 0. */
  failure?: string;
  /** Whether `stop` came before it had exited by itself. */
  wasStopped: boolean;
  /** In milliseconds since 1970. */
  exitedAt: number;
  stdout: string;
  /** Whether a process that it left behind never stopped printing, so that `stdout` lacks its end. */
  isPrinting: boolean;
  /** The last of it. */
  stderr: string;
}

export async function runChild(command: CommandLine, options: ChildOptions): Promise<Ending> {
  const { cwd, env, stop, leavesServers } = options;
  const shell = typeof command === "string";
  const [program, ...args] = [command].flat();
  let child: ChildProcess;
  try {
    child = spawn(program!, args, {
      cwd,
      env,
      shell,
      stdio: ["ignore", "pipe", "pipe"],
      ...IN_OWN_GROUP,
    });
    await once(child, "spawn");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new UserError(`${showName(program!)} cannot be started: ${START_PROBLEMS[code] ?? message}.`);
  }

  const printed: Buffer[] = [];
  let [size, stderr] = [0, ""];
  let ending: Promise<void> | undefined;
  const exited = once(child, "exit");
  const closed = once(child, "close");
  const end = (): void => {
    ending ??= endProcessTree(child, { graceMs: GRACE_MS });
  };
  child.stdout!.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) end();
    else printed.push(chunk);
  });
  child.stderr!.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
    // Whole lines go, since half a secret could not be redacted.
    if (stderr.length > 2 * KEPT_STDERR) stderr = stderr.slice(-KEPT_STDERR).replace(/^.*\n?/, "");
  });
  if (stop.aborted) end();
  stop.addEventListener("abort", end);

  const [code, signal] = await exited;
  stop.removeEventListener("abort", end);
  const [wasStopped, exitedAt] = [stop.aborted, now()];
  await ending;
  const mayLinger = leavesServers && code === 0;
  let isPrinting = false;
  if (!mayLinger) {
    // The last of its output may still be in the pipe, or in a filter such as `tee`.
    isPrinting = !(await fallsSilent(closed, () => size));
    // What it left running could talk to the next run.
    killLeftovers(child);
  }
  for (const pipe of [child.stdout, child.stderr] as Socket[]) {
    if (mayLinger) pipe.removeAllListeners("data").resume().unref();
    else pipe.destroy();
  }
  if (size > MAX_BODY_BYTES) throw tooLarge("What the agent printed");
  const failure = signal ? `was ended by ${signal}` : code ? `exited with code ${code}` : undefined;
  const stdout = new TextDecoder().decode(Buffer.concat(printed));
  return { failure, wasStopped, exitedAt, stdout, isPrinting, stderr };
}

/** Resolves to whether the pipes closed, or the output stopped growing. */
async function fallsSilent(closed: Promise<unknown>, sizeOfOutput: () => number): Promise<boolean> {
  for (let waits = 0; waits < MOST_QUIET_WAITS; waits++) {
    const before = sizeOfOutput();
    if ((await waitFor(closed, QUIET_MS)) || sizeOfOutput() === before) return true;
  }
  return false;
}
