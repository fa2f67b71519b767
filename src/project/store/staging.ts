// A file is made ready in a hidden folder beside it. The folder ignores itself in git, in case a kill leaves it behind,
// and since only one process can create it, it is the file's lock too.
import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { digestOf } from "../../core/digest.js";
import { UserError } from "../../core/errors.js";

const STAGING = /^\.agentdiff-[\da-f]{8}\.tmp$/;
/** After this long a folder is nobody's, whichever process now has its owner's id. */
const STALE_MS = 60_000;
/** An owner puts its name in the .gitignore at once. */
const NAMELESS_MS = 1000;
const POLL_MS = 5;

export function isStagingName(name: string): boolean {
  return STAGING.test(name);
}

/** Gives `work` a path to write to, once no other process is writing `target`. */
export function withStaging(target: string, work: (staged: string) => void): void {
  const folder = join(dirname(target), `.agentdiff-${digestOf(basename(target), 8)}.tmp`);
  mkdirSync(dirname(target), { recursive: true });
  while (!claim(folder)) {
    if (isAbandoned(folder)) clear(folder);
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  try {
    writeFileSync(join(folder, ".gitignore"), `*\n# ${process.pid} ${hostname()}\n`);
    work(join(folder, randomUUID()));
  } finally {
    clear(folder);
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function claim(folder: string): boolean {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(folder: string): boolean {
  try {
    const stats = lstatSync(folder);
    // Clearing a link would empty the folder that it leads to, and one that leads nowhere would be waited on for ever.
    if (!stats.isDirectory()) throw new UserError(`${folder}: it is in the way of a write beside it. Remove it.`);
    const age = Math.abs(Date.now() - stats.mtimeMs);
    const note = join(folder, ".gitignore");
    const [, pid, host] = /^# (\d+) (.*)\n/m.exec(existsSync(note) ? readFileSync(note, "utf8") : "") ?? [];
    if (!pid) return age > NAMELESS_MS;
    return age > STALE_MS || (host === hostname() && !isAlive(Number(pid)));
  } catch (error) {
    if (codeOf(error) === "ENOENT") return false;
    throw error;
  }
}

/** The .gitignore goes last. */
function clear(folder: string): void {
  try {
    for (const name of readdirSync(folder).sort().reverse()) rmSync(join(folder, name), { force: true });
    rmdirSync(folder);
  } catch (error) {
    // Another process has cleared it too, and may have claimed it since.
    if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTEMPTY") throw error;
  }
}
