import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import spawn from "cross-spawn";
import { showName } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { MAX_BODY_BYTES } from "../../core/limits.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { tooLarge } from "../transports/loopback.js";
import { endProcessTree, IN_OWN_GROUP, killLeftovers } from "./process-tree.js";
import { now, waitFor } from "./timers.js";

const GRACE_MS = 2000;
/** If a pipe stays open but silent for this long after the child's exit, we stop waiting for more output. */
const QUIET_MS = 500;
const MAX_QUIET_WAITS = 6;
const KEPT_STDERR = 16_000;
const START_PROBLEMS: Record<string, string> = {
  ENOENT: "there is no such program. Check its name and the PATH, and give each word of the command separately",
  EACCES: "permission is denied. Make it executable, or name its interpreter first",
  E2BIG: "its input or its arguments are too long for the system. Pass a file's name in their place",
};

export interface ChildOptions {
  cwd: string;
  env: Environment;
  /** When this signal aborts, the child is ended with all that it started. */
  stop: AbortSignal;
  /** If this is set and the child succeeds, what it started keeps running, as a setup command's server must. */
  leavesServers?: boolean;
  /** If this is set, the child's stdin is a pipe, which the caller must end. */
  hasInput?: boolean;
  /** If this is set, the child's stdout is only a log, and is kept as a part of its stderr. */
  onlyLogs?: boolean;
}

export interface RunningChild {
  process: ChildProcess;
  ended: Promise<Ending>;
  /** Returns the end of the stderr that has come since the last call. */
  takeStderr(): string;
}

export interface Ending {
  /** This says how the child failed, as in "exited with code 1". It is undefined after exit code 0. */
  failure?: string;
  /** This is true if `stop` aborted before the child had exited by itself. */
  wasStopped: boolean;
  /** The time is in milliseconds since 1970. */
  exitedAt: number;
  stdout: string;
  /** This is true if a process that the child left behind never stopped printing, so that `stdout` lacks its end. */
  isPrinting: boolean;
  /** Only the end of a long stderr is kept. */
  stderr: string;
}

export async function runChild(command: CommandLine, options: ChildOptions): Promise<Ending> {
  return (await startChild(command, options)).ended;
}

export async function startChild(command: CommandLine, options: ChildOptions): Promise<RunningChild> {
  const { cwd, env, hasInput, onlyLogs } = options;
  const shell = typeof command === "string";
  const [program, ...args] = [command].flat();
  let child: ChildProcess;
  try {
    child = spawn(program!, args, {
      cwd,
      env,
      shell,
      stdio: [hasInput ? "pipe" : "ignore", "pipe", "pipe"],
      ...IN_OWN_GROUP,
    });
    await once(child, "spawn");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new UserError(`${showName(program!)} cannot be started: ${START_PROBLEMS[code] ?? message}.`);
  }
  // A child need not read all of its input.
  child.stdin?.on("error", () => {});

  let stderr = "";
  for (const pipe of onlyLogs ? [child.stdout, child.stderr] : [child.stderr])
    pipe!.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
      // Only whole lines are dropped, since half of a secret could not be redacted.
      if (stderr.length > 2 * KEPT_STDERR) stderr = stderr.slice(-KEPT_STDERR).replace(/^.*\n?/, "");
    });
  const takeStderr = (): string => {
    const taken = stderr;
    stderr = "";
    return taken;
  };
  return { process: child, takeStderr, ended: endingOf(child, options, takeStderr) };
}

async function endingOf(child: ChildProcess, options: ChildOptions, takeStderr: () => string): Promise<Ending> {
  const { stop, leavesServers, onlyLogs } = options;
  const printed: Buffer[] = [];
  let size = 0;
  let ending: Promise<void> | undefined;
  const exited = once(child, "exit");
  const closed = once(child, "close");
  const end = (): void => {
    ending ??= endProcessTree(child, { graceMs: GRACE_MS });
  };
  child.stdout!.on("data", (chunk: Buffer) => {
    if (onlyLogs) return;
    size += chunk.length;
    if (size > MAX_BODY_BYTES) end();
    else printed.push(chunk);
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
    // The end of the child's output may still be in the pipe, or in a filter such as `tee`.
    isPrinting = !(await fallsSilent(closed, () => size));
    // A process that the child left running could talk to the next run.
    killLeftovers(child);
  }
  for (const pipe of [child.stdout, child.stderr] as Socket[]) {
    if (mayLinger) pipe.removeAllListeners("data").resume().unref();
    else pipe.destroy();
  }
  if (size > MAX_BODY_BYTES) throw tooLarge("What the agent printed");
  const failure = signal ? `was ended by ${signal}` : code ? `exited with code ${code}` : undefined;
  const stdout = new TextDecoder().decode(Buffer.concat(printed));
  return { failure, wasStopped, exitedAt, stdout, isPrinting, stderr: takeStderr() };
}

/** Resolves to true once the pipes close or the output stops growing, and to false if neither happens in time. */
async function fallsSilent(closed: Promise<unknown>, sizeOfOutput: () => number): Promise<boolean> {
  for (let waits = 0; waits < MAX_QUIET_WAITS; waits++) {
    const before = sizeOfOutput();
    if ((await waitFor(closed, QUIET_MS)) || sizeOfOutput() === before) return true;
  }
  return false;
}
