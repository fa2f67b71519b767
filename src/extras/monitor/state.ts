// The state file, and the lock that keeps a second monitor from counting the same runs into it.
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { fileError, UserError, within } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { checkVersion } from "../../core/read-trace.js";
import { validate } from "../../core/validate.js";
import { envelopeNameFor, kindOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { openStore } from "../../project/store/recordings.js";
import { isAlive } from "../../project/store/staging.js";
import { writeWholeNow } from "../../project/store/write.js";
import { MONITOR_STATE_KIND, MONITOR_VERSION, type MonitorState, monitorStateSchema } from "./schema.js";

/** A lock that has not been touched for this long is nobody's, whatever process now has its id. */
const STALE_MS = 120_000;

export async function defaultStatePath(store: string, baseline: string): Promise<string> {
  await openStore(store);
  return join(store, "monitor", envelopeNameFor(baseline).replace(/envelope\.json$/, "json"));
}

export class StateFile {
  private readonly lock: string;
  private readonly owner = `${process.pid} ${hostname()} ${randomUUID()}`;

  /** Takes the lock. */
  constructor(readonly path: string) {
    this.lock = `${path}.lock`;
    try {
      mkdirSync(dirname(path), { recursive: true });
      if (this.isAbandoned()) rmSync(this.lock, { force: true });
      writeFileSync(this.lock, this.owner, { flag: "wx" });
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      throw code === "EEXIST" && syscall === "open" ? this.inUse() : fileError(path, error);
    }
  }

  load(baselineDigest: string, reset: boolean): MonitorState {
    const state = kindOf(this.path) === "missing" ? newState(baselineDigest) : this.read();
    if (reset) return { ...state, baseline_digest: baselineDigest, drift: undefined, gaps: {}, was_unreadable: false };
    if (state.baseline_digest === baselineDigest) return state;
    throw new UserError(
      `${this.path}: it was made with another baseline. Add --reset once to go on with this one, or name another --state.`,
    );
  }

  /** Two that start at once may both clear an abandoned lock. The one that lost it stops here, before it has told anything. */
  hold(): void {
    if (this.holder() !== this.owner) throw this.inUse();
    utimesSync(this.lock, new Date(), new Date());
  }

  save(state: MonitorState): void {
    this.hold();
    writeWholeNow(this.path, [stringifyJson(state), "\n"]);
  }

  release(): void {
    if (this.holder() === this.owner) rmSync(this.lock);
  }

  private read(): MonitorState {
    const text = readText(this.path);
    try {
      return within(this.path, () => {
        const data = objectOf(parseDocument(text).data);
        if (data.kind !== MONITOR_STATE_KIND) throw new UserError("it is not the state of a monitor.");
        checkVersion(data.schema_version, MONITOR_VERSION, "monitor state");
        return validate(monitorStateSchema, data);
      });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(error.message, [
        "Name another --state, or remove the file to read every source from its start.",
      ]);
    }
  }

  private holder(): string {
    try {
      return readFileSync(this.lock, "utf8");
    } catch {
      return "";
    }
  }

  private isAbandoned(): boolean {
    const touched = statSync(this.lock, { throwIfNoEntry: false })?.mtimeMs;
    if (touched === undefined) return false;
    const [pid, host] = this.holder().split(" ");
    // A container that is started again gives its monitor the same process id.
    return (
      Date.now() - touched > STALE_MS || (host === hostname() && (Number(pid) === process.pid || !isAlive(Number(pid))))
    );
  }

  private inUse(): UserError {
    const [pid, host] = this.holder().split(" ");
    const who = host ? ` (process ${pid} on ${host})` : "";
    return new UserError(`${this.path}: another monitor is using it${who}. Stop that one, or name another --state.`);
  }
}

function newState(baseline_digest: string): MonitorState {
  return {
    kind: MONITOR_STATE_KIND,
    schema_version: MONITOR_VERSION,
    baseline_digest,
    last_run_at: null,
    gaps: {},
    was_unreadable: false,
    files: { started_at: Date.now(), cursors: [], horizons: {} },
    traces: { open: [], closed: [] },
    outbox: [],
  };
}
