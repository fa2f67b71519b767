// A lock between processes: a file that only one of them can create, and that names its holder.
// proper-lockfile does not fit here. It records no holder, so a killed process blocks others until a timeout, and its
// synchronous form cannot wait.
import { randomUUID } from "node:crypto";
import { lstatSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";

/** A holder writes its name right after it creates the file, so a file that stays empty this long has no holder. */
const EMPTY_STALE_MS = 1000;
const HOLDER_LINE = /^(?:# )?(\d+) (\S*)/m;

interface LockOptions {
  /** A lock that is not refreshed for this long is abandoned, since another process may have its holder's id by now. */
  staleMs: number;
  /**
   * A lock dated further than this into the future is abandoned too, so that a clock which was set back cannot keep a
   * caller waiting. By default there is no limit, since the holder may be a machine whose clock is ahead.
   */
  maxAheadMs?: number;
  /** Whether a process takes the lock only once. A lock with this process's id is then that of an earlier process. */
  isOncePerProcess?: boolean;
  /** Text to write before the holder's name, for a file that has a second use. It must end with "\n# ". */
  prefix?: string;
}

export class Lock {
  private readonly content: string;

  constructor(
    private readonly path: string,
    private readonly options: LockOptions,
  ) {
    this.content = `${options.prefix ?? ""}${process.pid} ${hostname()} ${randomUUID()}\n`;
  }

  /** Takes the lock if it is free or abandoned, and returns whether it did. */
  tryAcquire(): boolean {
    if (this.isAbandoned()) rmSync(this.path, { force: true });
    try {
      writeFileSync(this.path, this.content, { flag: "wx" });
      return true;
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code === "EEXIST") return false;
      // A full disk lets the file be created, but not written.
      if (syscall === "write") rmSync(this.path, { force: true });
      throw error;
    }
  }

  /** Keeps the lock from going stale. Returns false if another process has taken it over. */
  refresh(): boolean {
    if (this.read() !== this.content) return false;
    utimesSync(this.path, new Date(), new Date());
    return true;
  }

  release(): void {
    if (this.read() === this.content) rmSync(this.path, { force: true });
  }

  holder(content = this.read()): { pid: number; host: string } | undefined {
    const [, pid, host] = HOLDER_LINE.exec(content) ?? [];
    return pid ? { pid: Number(pid), host: host! } : undefined;
  }

  private read(): string {
    try {
      return readFileSync(this.path, "utf8");
    } catch {
      return "";
    }
  }

  private isAbandoned(): boolean {
    const stats = lstatSync(this.path, { throwIfNoEntry: false });
    if (!stats) return false;
    const { staleMs, maxAheadMs = Number.POSITIVE_INFINITY } = this.options;
    const age = Date.now() - stats.mtimeMs;
    if (age > (stats.size ? staleMs : EMPTY_STALE_MS) || -age > maxAheadMs) return true;
    const content = this.read();
    const holder = this.holder(content);
    if (holder?.host !== hostname()) return false;
    const isGone = holder.pid === process.pid ? this.options.isOncePerProcess === true : !isAlive(holder.pid);
    // The holder may have released the lock and exited just now, and the file may already be that of the next one.
    return isGone && this.read() === content;
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
