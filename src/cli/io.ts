import type { Writable } from "node:stream";
import type { JobLog } from "../ci/github/job.js";
import { fileError } from "../core/errors.js";
import type { Status } from "../core/schemas/report.js";
import type { Packs } from "../project/packs.js";
import { escapeWorkflowCommand, printable } from "../reporters/safe-text.js";

export const EXIT = { pass: 0, regression: 1, couldNotRun: 2, bug: 3 } as const;

export const EXIT_BY_STATUS: Record<Status, number> = {
  pass: EXIT.pass,
  inconclusive: EXIT.pass,
  fail: EXIT.regression,
  error: EXIT.couldNotRun,
};

const WRITE_SIZE = 1 << 16;

/** The outside world, passed in so that tests can stand in for it. */
export interface Io {
  /** The command line, without the program's name. */
  args: readonly string[];
  /** This is a function because merely touching `process.stdin` slows the start. */
  stdin(): AsyncIterable<Buffer> & { isTTY?: boolean };
  stdout: Writable & { isTTY?: boolean; columns?: number };
  stderr: Writable;
  env: Record<string, string | undefined>;
  /** After this call, Ctrl-C and the like do not end the program. They abort the signal, with their name as reason. */
  interrupts(): AbortSignal;
  /** `main` sets this, if one of the extras provides packs. */
  loadPacks?(): Promise<Packs>;
  /** `main` sets this list, and does all the work in it as the command ends. */
  endings?: (() => Promise<void>)[];
}

/** Writes one line to stderr, as plain text. */
export function tell(io: Io, message: string): void {
  io.stderr.write(`${escapeWorkflowCommand(printable(message))}\n`);
}

export function jobLogOf(io: Io): JobLog {
  return { tell: (line) => tell(io, line), command: (line) => io.stderr.write(`${line}\n`) };
}

export async function print(io: Io, pieces: Iterable<string>): Promise<void> {
  const write = (text: string): Promise<void> =>
    new Promise((done, fail) => io.stdout.write(text, (error) => (error ? fail(error) : done())));
  try {
    let pending = "";
    for (const piece of pieces) {
      pending += piece;
      if (pending.length < WRITE_SIZE) continue;
      await write(pending);
      pending = "";
    }
    await write(pending);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw fileError("stdout", error);
  }
}

export function wantsColor({ env, stdout }: Io): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== "0" && env.FORCE_COLOR !== "false";
  return stdout.isTTY === true && env.TERM !== "dumb";
}
