// The monitor's state file. It is locked, so that a second monitor cannot count the same runs into it.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { fileError, UserError, withErrorPlace } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { checkVersion } from "../../core/read-trace.js";
import { validate } from "../../core/validate.js";
import { envelopeNameFor, kindOf } from "../../project/store/folders.js";
import { Lock } from "../../project/store/lock.js";
import { readText } from "../../project/store/read.js";
import { openStore } from "../../project/store/recordings.js";
import { writeWholeSync } from "../../project/store/write.js";
import { MONITOR_STATE_KIND, MONITOR_VERSION, type MonitorState, monitorStateSchema } from "./schema.js";

const STALE_MS = 120_000;

export async function defaultStatePath(store: string, baseline: string): Promise<string> {
  await openStore(store);
  return join(store, "monitor", envelopeNameFor(baseline).replace(/envelope\.json$/, "json"));
}

export class StateFile {
  private readonly lock: Lock;

  /** Takes the lock, or throws if another monitor has it. */
  constructor(readonly path: string) {
    // A container that is restarted gives its monitor the same process id as before.
    this.lock = new Lock(`${path}.lock`, { staleMs: STALE_MS, isOncePerProcess: true });
    try {
      mkdirSync(dirname(path), { recursive: true });
      if (this.lock.tryAcquire()) return;
    } catch (error) {
      throw fileError(path, error);
    }
    throw this.inUseError();
  }

  load(baselineDigest: string, reset: boolean): MonitorState {
    const state = kindOf(this.path) === "missing" ? newState(baselineDigest) : this.read();
    if (reset) return { ...state, baseline_digest: baselineDigest, drift: undefined, gaps: {}, was_unreadable: false };
    if (state.baseline_digest === baselineDigest) return state;
    throw new UserError(
      `${this.path}: it was made with another baseline. Add --reset once to go on with this one, or name another --state.`,
    );
  }

  /**
   * Refreshes the lock. Two monitors that start at once may both take over an abandoned lock. The one that then no
   * longer has it stops here, before it has reported anything.
   */
  hold(): void {
    if (!this.lock.refresh()) throw this.inUseError();
  }

  save(state: MonitorState): void {
    this.hold();
    writeWholeSync(this.path, [stringifyJson(state), "\n"]);
  }

  release(): void {
    this.lock.release();
  }

  private read(): MonitorState {
    const text = readText(this.path);
    try {
      return withErrorPlace(this.path, () => {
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

  private inUseError(): UserError {
    const holder = this.lock.holder();
    const who = holder ? ` (process ${holder.pid} on ${holder.host})` : "";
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
