// Decides which files of the store can be deleted. Tracked prompts, publications, a monitor's state and the last check
// are always kept.

import { closeSync, lstatSync, openSync, readdirSync, readSync, rmSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { groupBy } from "../../core/collections.js";
import { fileError, type Warn } from "../../core/errors.js";
import type { PruneReport } from "../../core/schemas/prune-report.js";
import { CHECK_KIND } from "../../core/schemas/stored-run.js";
import { sum } from "../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { shardFolder } from "./checks.js";
import { kindOf } from "./folders.js";
import { RATING_KIND, ratingFolder } from "./ratings.js";
import { readText } from "./read.js";
import { storedRuns, storedTimeOf } from "./runs.js";
import { isStagingName } from "./staging.js";

const DAY_MS = 86_400_000;
/** An interrupted `record` or `check` can resume from its runs for this long. */
const UNFINISHED_MS = DAY_MS;
const HEAD_BYTES = 512;
const RUN_ID = /(?<![\da-f])[\da-f]{12}(?![\da-f])/g;

/** The default matches the age at which a baseline is called stale. */
const DEFAULT_DAYS = 30;
/** The commands that analyse a store read this many runs of each scenario. */
const DEFAULT_KEEP = 20;

export interface PruneOptions {
  /** The age is in days. */
  olderThan?: number;
  keep?: number;
  dryRun?: boolean;
}

interface Retention {
  /** Only files older than this many days are deleted. */
  days: number;
  /** This many of each scenario's newest runs stay, whatever their age. */
  keep: number;
}

type Prunable = PruneReport["files"][number];

interface Entry {
  path: string;
  stats: Stats;
  /** The time since the entry was last written, in milliseconds. */
  age: number;
}

function prunableIn(store: string, { days, keep }: Retention, warn: Warn): { files: Prunable[]; runs: number } {
  const now = Date.now();
  const { total, runs } = storedRuns(store, Number.POSITIVE_INFINITY, warn);
  const isOld = ({ age }: Entry): boolean => age >= days * DAY_MS;
  const filesIn = (folder: string): Entry[] =>
    entriesIn(folder, now).filter(({ path, stats }) => stats.isFile() && path.endsWith(".json"));

  const unfinished = filesIn(join(store, "unfinished"));
  const resumableIds = new Set(
    unfinished.flatMap(({ path, age }) => (age < UNFINISHED_MS ? (readText(path).match(RUN_ID) ?? []) : [])),
  );
  const isResumable = ({ path }: Entry): boolean =>
    basename(path)
      .match(RUN_ID)
      ?.some((id) => resumableIds.has(id)) ?? false;

  // The commands that read a store skip runs made during an outage, so those do not count among the newest.
  const withoutOutage = runs.filter(({ summary }) => !summary.outage);
  const newest = new Set(
    [...groupBy(withoutOutage, ({ summary }) => summary.name).values()].flatMap((all) => all.slice(0, keep)),
  );
  const oldRuns = runs
    .filter((run) => !newest.has(run) && now - storedTimeOf(run.path) >= days * DAY_MS)
    .flatMap(({ path }) => entryAt(path, now) ?? [])
    .filter((run) => run.stats.isFile() && isOld(run) && !isResumable(run));

  // --store may name a folder that has other things in it, so only files with one of agentdiff's `kind` values are
  // deleted.
  const oldOfKind = (folder: string, kind: string): Entry[] =>
    filesIn(folder).filter((file) => isOld(file) && kindIn(file.path) === kind);
  const isOurs = isCreatedByAgentdiff(store);
  const expired = unfinished.filter((file) => {
    const kind = kindIn(file.path);
    const isDeletable = kind ? !/baseline|cassette/.test(kind) : isOurs;
    return file.age >= UNFINISHED_MS && !isResumable(file) && isDeletable;
  });
  const halfWritten = ["runs", "judge", "shards", "unfinished"]
    .flatMap((name) => entriesIn(join(store, name), now))
    .filter(({ path, stats, age }) => stats.isDirectory() && isStagingName(basename(path)) && age >= DAY_MS);

  const prunable = (type: Prunable["type"], entries: readonly Entry[]): Prunable[] =>
    entries.map((entry) => ({ type, path: entry.path, bytes: sizeOf(entry) }));
  return {
    runs: total,
    files: [
      ...prunable("run", oldRuns),
      ...prunable("judge_answer", oldOfKind(ratingFolder(store), RATING_KIND)),
      ...prunable("shard", oldOfKind(shardFolder(store), CHECK_KIND)),
      ...prunable("leftover", [...expired, ...halfWritten]),
    ],
  };
}

function removePrunable({ path }: Prunable): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Returns undefined if another command has just removed the entry. A link is not followed. */
function entryAt(path: string, now: number): Entry | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats && { path, stats, age: Math.max(0, now - stats.mtimeMs) };
}

function entriesIn(folder: string, now: number): Entry[] {
  try {
    const names = kindOf(folder) === "folder" ? readdirSync(folder).sort() : [];
    return names.flatMap((name) => entryAt(join(folder, name), now) ?? []);
  } catch (error) {
    throw fileError(folder, error);
  }
}

function sizeOf({ path, stats }: Entry): number {
  return stats.isDirectory() ? entriesIn(path, 0).reduce((sum, entry) => sum + entry.stats.size, 0) : stats.size;
}

/** A store that agentdiff created has the .gitignore that `openStore` writes. */
function isCreatedByAgentdiff(store: string): boolean {
  const file = join(store, ".gitignore");
  return kindOf(file) === "file" && readText(file) === "*\n";
}

/** Reads the file's `kind`, which each of agentdiff's formats has among its first keys. */
function kindIn(path: string): string | undefined {
  try {
    const [file, head] = [openSync(path, "r"), Buffer.alloc(HEAD_BYTES)];
    try {
      return /"kind":\s*"(agentdiff_\w+)"/.exec(head.toString("latin1", 0, readSync(file, head)))?.[1];
    } finally {
      closeSync(file);
    }
  } catch (error) {
    throw fileError(path, error);
  }
}

export function pruneStore(store: string, options: PruneOptions, warn: Warn): PruneReport {
  const { olderThan: days = DEFAULT_DAYS, keep = DEFAULT_KEEP, dryRun = false } = options;
  const { files, runs } = prunableIn(store, { days, keep }, warn);
  if (!dryRun) for (const file of files) removePrunable(file);
  return {
    kind: "agentdiff_prune",
    schema_version: REPORT_VERSION,
    dry_run: dryRun,
    store,
    older_than_days: days,
    keep,
    freed_bytes: sum(files.map(({ bytes }) => bytes)),
    runs_left: runs - files.filter(({ type }) => type === "run").length,
    files,
  };
}
