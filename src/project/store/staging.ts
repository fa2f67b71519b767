// A file's new content is staged in a hidden folder beside it. The folder's .gitignore hides it from git, in case a
// kill leaves it behind. That .gitignore is also the lock on the file.
import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digestOf } from "../../core/digest.js";
import { UserError } from "../../core/errors.js";
import { Lock } from "./lock.js";

const STAGING_NAME = /^\.agentdiff-[\da-f]{8}\.tmp$/;
const LOCK_NAME = ".gitignore";
const STALE_MS = 60_000;
const POLL_MS = 5;

export function isStagingName(name: string): boolean {
  return STAGING_NAME.test(name);
}

/**
 * Waits until no other process is writing `target`, and then gives `work` a temporary path. Whatever `work` leaves at
 * that path is removed.
 */
export function withStaging(target: string, work: (staged: string) => void): void {
  const folder = join(dirname(target), `.agentdiff-${digestOf(basename(target), 8)}.tmp`);
  const lock = new Lock(join(folder, LOCK_NAME), { staleMs: STALE_MS, maxAheadMs: STALE_MS, prefix: "*\n# " });
  const staged = join(folder, randomUUID());
  mkdirSync(dirname(target), { recursive: true });
  try {
    while (!tryEnter(folder, lock)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
    // An earlier holder that has only stalled loses its staged file here, so it cannot overwrite this write later.
    for (const name of readdirSync(folder)) if (name !== LOCK_NAME) rmSync(join(folder, name), { force: true });
    work(staged);
  } finally {
    if (existsSync(staged)) rmSync(staged, { force: true });
    lock.release();
    try {
      rmdirSync(folder);
    } catch {
      // The next writer has already entered the folder, or removed it.
    }
  }
}

function tryEnter(folder: string, lock: Lock): boolean {
  try {
    mkdirSync(folder);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  try {
    // Following a link would empty the folder that it leads to.
    if (!lstatSync(folder).isDirectory())
      throw new UserError(`${folder}: it is in the way of a write beside it. Remove it.`);
    return lock.tryAcquire();
  } catch (error) {
    // The previous writer has just removed the folder.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}
