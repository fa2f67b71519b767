// Lists the files that the sources stand for at this moment.
import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { listed, showName } from "../../core/display.js";
import { fileError } from "../../core/errors.js";
import { isTraceName, kindOf } from "../../project/store/folders.js";
import type { Cursor } from "./schema.js";
import type { Warnings } from "./warnings.js";

/** This matches the suffix that logrotate, Python's log handlers and the OpenTelemetry collector add to a name. */
const ROTATION = /^[.-]\d[\d._:T-]*(?:-size|-time)?$/;
const LOG_NAME = /\.(?:jsonl|ndjson|log)(?:[.-]\d[\d._:T-]*)?(?:\.gz)?$/i;
const ROTATED_NAME = /\.(?:jsonl?|ndjson|log)[.-]\d[\d._:T-]*(?:\.gz)?$/i;
const COPY_NAME = /\.gz$|-\d{4}-\d\d-\d\dT/;
const IGNORED_NAME = /^\.|\.(?:md|txt|toml|tmp|lock|cassette\.json)$/i;

export interface ListedFile {
  path: string;
  /** Messages use this form of the path, which is the one that the user gave. */
  name: string;
  inode: string;
  size: number;
  stamp: string;
  modifiedAt: number;
  /** Unlike `modifiedAt`, this time is also updated when the file is moved into its folder. */
  changedAt: number;
  /** This is set if the file is listed because the user named its folder. */
  folder?: string;
  isLog: boolean;
  /** This is true if the name is that of an older part of a log. */
  isRotated: boolean;
  /** This is true if the user did not name the file, and it is listed only as an older part of a named log. */
  isImplicit: boolean;
  /**
   * This is true if the file is listed only because a cursor has its inode. The inode may since have gone to an
   * unrelated file.
   */
  isInodeMatchOnly?: boolean;
}

/** Returns the oldest file first, so that runs are counted in the order in which they were written. */
export function listFiles(
  sources: readonly string[],
  stateFile: string,
  cursors: readonly Cursor[],
  warnings: Warnings,
): ListedFile[] {
  const files = new Map<string, ListedFile>();
  const inodes = new Set(cursors.map(({ inode }) => inode));
  const add = (name: string, facts: Partial<ListedFile>): void => {
    const path = resolve(name);
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (!stats?.isFile() || path.startsWith(resolve(stateFile)) || (facts.isImplicit && files.has(path))) return;
    if (facts.isInodeMatchOnly && !inodes.has(String(stats.ino))) return;
    files.set(path, {
      path,
      name,
      inode: String(stats.ino),
      size: Number(stats.size),
      stamp: `${stats.size} ${stats.mtimeNs}`,
      modifiedAt: Number(stats.mtimeNs) / 1e6,
      changedAt: Number(stats.ctimeNs) / 1e6,
      isLog: LOG_NAME.test(name),
      isRotated: ROTATED_NAME.test(name),
      isImplicit: false,
      ...facts,
    });
  };
  const listings = new Map<string, string[]>();
  const namesIn = (folder: string): string[] => {
    if (!listings.has(folder)) listings.set(folder, kindOf(folder) === "folder" ? readdirSync(folder) : []);
    return listings.get(folder)!;
  };

  for (const source of sources) {
    try {
      if (kindOf(source) === "folder") {
        const names = namesIn(source).filter((name) => !IGNORED_NAME.test(name));
        const others = names.filter((name) => !isInput(name)).map(showName);
        const topic = `others in ${source}`;
        if (others.length)
          warnings.warn(topic, `${source}: only traces and logs directly in it are read, so not ${listed(others)}.`, 1);
        for (const name of names.filter(isInput)) add(join(source, name), { folder: resolve(source) });
      } else {
        add(source, {});
        const log = basename(source);
        const stem = log.replace(/\.\w+$/, "");
        for (const name of namesIn(dirname(source)).filter((other) => other.startsWith(stem)))
          add(join(dirname(source), name), {
            isRotated: true,
            isImplicit: true,
            isInodeMatchOnly: !isRotationOf(log, name),
          });
      }
    } catch (error) {
      throw fileError(source, error);
    }
  }
  return [...files.values()].sort((a, b) => a.modifiedAt - b.modifiedAt || byName.compare(a.path, b.path));
}

/** Tells whether rotation may have made the file, by copying or compressing a log. */
export function mayBeCopy({ isRotated, name }: ListedFile): boolean {
  return isRotated || COPY_NAME.test(name);
}

const byName = new Intl.Collator("en", { numeric: true });

function isInput(name: string): boolean {
  return isTraceName(name) || LOG_NAME.test(name) || ROTATED_NAME.test(name);
}

/**
 * For example, `app.jsonl.1`, `app.jsonl-20260131.gz` and `app-2026-01-31T10-00-00.000.jsonl` are rotations of
 * `app.jsonl`.
 */
function isRotationOf(log: string, name: string): boolean {
  const plain = name.replace(/\.gz$/, "");
  if (plain.startsWith(log)) return ROTATION.test(plain.slice(log.length));
  const [, stem = log, ending = ""] = /^(.+)(\.\w+)$/.exec(log) ?? [];
  const middle = plain.startsWith(stem) && plain.endsWith(ending) ? plain.slice(stem.length, -ending.length) : "";
  // A suffix before the extension must be a date and time, since `app-2.jsonl` is more likely another worker's log.
  return /^-\d{4}-\d\d-\d\dT/.test(middle) && ROTATION.test(middle);
}
