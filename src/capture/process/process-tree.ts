// Ends a child process together with everything that it started. Behind a shell or `npx`, the child is only a launcher.
import { type ChildProcess, spawn } from "node:child_process";
import pidtree from "pidtree";
import { waitFor } from "./timers.js";

const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** These options for `spawn` give a child its own process group, so that one signal reaches all that it starts. */
export const IN_OWN_GROUP = { detached: HAS_PROCESS_GROUPS };

interface EndOptions {
  /** The child gets this long to exit after each attempt to end it. */
  graceMs: number;
  /** If this is set, it is tried before any signal. It may close the child's input, for example. */
  askToExit?(): void;
  /**
   * SIGTERM normally goes to the process group alone, since many programs skip their clean-up on a second signal.
   * With this option it also goes to each process, and so reaches those that have left the group.
   */
  terminatesEachProcess?: boolean;
}

/** Sends SIGTERM, and then SIGKILL to whatever is left. The child must have been spawned with `IN_OWN_GROUP`. */
export async function endProcessTree(child: ChildProcess, options: EndOptions): Promise<void> {
  const { graceMs, askToExit, terminatesEachProcess = !HAS_PROCESS_GROUPS } = options;
  const pid = child.pid!;
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const exited = new Promise((done) => child.once("exit", done));
  const waitForExit = async (): Promise<unknown> => isRunning() && waitFor(exited, graceMs);
  // Descendants can be found only while the child lives. Without `ps`, only the group can be reached.
  const descendants = isRunning() ? await pidtree(pid).catch(() => []) : [];
  const everyProcess = (): number[] => [-pid, ...(isRunning() ? [pid] : []), ...descendants];

  if (askToExit) {
    askToExit();
    await waitForExit();
  }
  signalAll(terminatesEachProcess ? everyProcess() : [-pid], "SIGTERM");
  await waitForExit();
  signalAll(everyProcess(), "SIGKILL");
}

/** Kills what a child that has exited left running in its process group. */
export function killLeftovers(child: ChildProcess): void {
  signalAll([-child.pid!], "SIGKILL");
}

/**
 * Has a child's group killed if this process ends first, as by SIGKILL or a stray exception. A shell waits for the end
 * of a pipe from us, which comes however we end.
 */
export function killIfOrphaned(child: ChildProcess): void {
  if (!HAS_PROCESS_GROUPS) return;
  const script = `read line; kill -s KILL -- -${child.pid!}`;
  const guard = spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"], detached: true });
  // An image may have no shell.
  guard.on("error", () => {}).unref();
  child.once("exit", () => guard.kill());
}

function signalAll(targets: readonly number[], signal: NodeJS.Signals): void {
  for (const target of targets) {
    try {
      process.kill(target, signal);
    } catch {
      // The process has ended already.
    }
  }
}
