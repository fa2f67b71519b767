// Lists the runs that the sources hold now. A request names a run by its key, and a key is only ever looked up in this
// list, so no request can name a path.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { RunFile } from "../../adapters/load.js";
import { stampOf } from "../../adapters/stamp.js";
import { groupBy } from "../../core/collections.js";
import { sha256 } from "../../core/digest.js";
import { showName } from "../../core/display.js";
import { UserError, type Warn } from "../../core/errors.js";
import type { Mode } from "../../core/schemas/envelope.js";
import type { RunSummary } from "../../core/schemas/stored-run.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { totalsOf } from "../../engine/metrics.js";
import { resolvePolicy } from "../../gate/policy.js";
import { PreparedRuns } from "../../gate/runs/prepared-runs.js";
import { storedRuns } from "../../project/store/runs.js";
import { batchesOf } from "./batches.js";
import type { ListedRun } from "./schema.js";

/** Some file systems round times this coarsely, so a change soon after another may not alter a folder's time. */
const CLOCK_TICK_MS = 2000;

/** `scenario` is used for a file that does not name its own scenario. */
export type RunLocation = { store: string } | { file: string; scenario?: string };

export interface SourceReader {
  sources: readonly string[];
  locationsOf(source: string): RunLocation[];
  /** Reads a file, and redacts its runs. */
  load(path: string): Promise<RunFile>;
  warn: Warn;
}

export interface RunEntry {
  run: ListedRun;
  /** This is when the run was recorded, in milliseconds since 1970. */
  time: number | undefined;
  /** The stored runs that one command made share this. */
  batch?: string;
  /** If the run is part of a baseline, this is that baseline's mode. */
  mode?: Mode | null;
  trace(): Promise<AgentTrace>;
}

export interface RunListing {
  sources: readonly string[];
  /** The newest run comes first. Runs with no time come last, in the reverse of the order in which they were given. */
  runs: RunEntry[];
}

export function keyOf(...parts: readonly (string | number)[]): string {
  return sha256(JSON.stringify(parts)).slice(0, 16);
}

export class RunCatalogue {
  private files = new Map<string, { stamp: string; entries: RunEntry[] }>();
  private readonly stores = new Map<string, { changed: number; entries: RunEntry[] }>();
  private readonly warned = new Set<string>();
  private hasListed = false;

  constructor(private readonly reader: SourceReader) {}

  async list(): Promise<RunListing> {
    const { sources, locationsOf } = this.reader;
    const files: typeof this.files = new Map();
    const found: RunEntry[][] = [];
    for (const location of sources.flatMap((source) => locationsOf(source))) {
      if ("store" in location) {
        found.push(this.storeEntries(location.store));
        continue;
      }
      const [stamp, cached] = [stampOf(location.file), files.get(location.file) ?? this.files.get(location.file)];
      const entries = cached?.stamp === stamp ? cached.entries : await this.reread(location, cached?.entries);
      files.set(location.file, { stamp, entries });
      found.push(entries);
    }
    this.files = files;
    this.hasListed = true;
    // A source that is named twice counts once, and so does a stored run that went into a baseline.
    const entries = [...new Map(found.flat().map((entry) => [entry.run.key, entry])).values()];
    const inFiles = new Set(entries.flatMap(({ run }) => (run.file === null ? [] : run.id)));
    const runs = entries.filter(({ run }) => run.file !== null || !inFiles.has(run.id));
    return { sources, runs: runs.reverse().sort((a, b) => (b.time ?? 0) - (a.time ?? 0)) };
  }

  /** Every reload of a page meets the same problems, so each is reported only once. */
  private readonly warnOnce: Warn = (message) => {
    if (!this.warned.has(message)) this.reader.warn(message);
    this.warned.add(message);
  };

  /** A run's file never changes, so the summaries are read again only when the folder has. */
  private storeEntries(store: string): RunEntry[] {
    const changed = changeTimeOf(join(store, "runs"));
    const cached = this.stores.get(store);
    if (cached && cached.changed === changed) return cached.entries;
    const isSettled = Date.now() - changed > CLOCK_TICK_MS;
    const entries = this.readSummaries(store);
    if (isSettled) this.stores.set(store, { changed, entries });
    return entries;
  }

  private readSummaries(store: string): RunEntry[] {
    const runs = storedRuns(store, Number.POSITIVE_INFINITY, this.warnOnce).runs.reverse();
    const batches = batchesOf(runs.map(({ summary }) => summary));
    const entryOf = ({ path, summary }: { path: string; summary: RunSummary }): RunEntry => {
      const { id, name, success, tool_calls, tokens, cost_usd, latency_ms } = summary;
      const { time, recorded_at } = timeOf(summary.recorded_at);
      const figures = { tokens: tokens || null, cost_usd: cost_usd || null, latency_ms: latency_ms || null };
      return {
        run: { key: id, id, scenario: name, file: null, recorded_at, success, tool_calls, ...figures },
        time,
        batch: batches.get(id),
        trace: async () => (await this.reader.load(path)).runs[0]!,
      };
    };
    return runs.filter(({ summary }) => !summary.outage).map(entryOf);
  }

  /** Once the dashboard is up, a file that another program is still writing must not take every page down. */
  private async reread(
    { file, scenario }: { file: string; scenario?: string },
    previous: RunEntry[] = [],
  ): Promise<RunEntry[]> {
    try {
      return await this.read(file, scenario);
    } catch (error) {
      if (!this.hasListed || !(error instanceof UserError)) throw error;
      this.warnOnce(
        `${error.message} ${previous.length ? "Its earlier runs are shown" : "It is left out"} until it changes.`,
      );
      return previous;
    }
  }

  private async read(file: string, name: string | undefined): Promise<RunEntry[]> {
    const { runs, scenarios, envelope, recordedAt } = await this.reader.load(file);
    const { time, recorded_at } = timeOf(recordedAt ?? envelope?.recorded_at);
    const groups = scenarios ?? groupBy(runs, ({ agent_name }) => envelope?.scenario ?? name ?? agent_name);
    return [...groups].flatMap(([scenario, traces]) => {
      if (!traces.length) this.warnOnce(`${file}: ${showName(scenario)} could not run, and so is left out.`);
      return new PreparedRuns(traces, [], resolvePolicy({})).runs.map((run, i): RunEntry => {
        const trace = traces[i]!;
        const { steps: _, ...totals } = totalsOf(run);
        const tool_calls = trace.steps.filter(({ step_type }) => step_type === "tool_call").length;
        const [id, success] = [trace.trace_id, trace.success ?? null];
        const key = keyOf(resolve(file), scenario, i, id);
        return {
          run: { key, id, scenario, file, recorded_at, success, tool_calls, ...totals },
          time,
          mode: envelope?.mode,
          trace: async () => trace,
        };
      });
    });
  }
}

function timeOf(text: string | null | undefined): { time: number | undefined; recorded_at: string | null } {
  const time = Date.parse(text ?? "");
  return Number.isNaN(time)
    ? { time: undefined, recorded_at: null }
    : { time, recorded_at: new Date(time).toISOString() };
}

/**
 * Returns NaN if the folder cannot be read. NaN never equals a cached time, so the runs are read again, which reports
 * the reason.
 */
function changeTimeOf(folder: string): number {
  try {
    return statSync(folder).mtimeMs;
  } catch {
    return Number.NaN;
  }
}
