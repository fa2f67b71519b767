// Records the state of a project's files, so that runs can be tied to the code that made them.

import { type Dirent, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { ensure } from "../../core/collections.js";
import { sha256 } from "../../core/digest.js";
import type { Environment } from "../../core/environment.js";
import { isEnvFile } from "../../core/redaction/env-files.js";
import type { CodeState } from "../../core/schemas/check-record.js";
import { portablePath } from "../store/paths.js";
import { pathWithin, Repository } from "./repository.js";

/** A file larger than this is compared by its size alone. */
const MAX_DIGESTED_BYTES = 2 ** 20;
/** Untracked files beyond this many are not looked at. */
const MAX_FILES = 5000;
/** Dependencies, caches and baselines are not part of the agent's own code. */
const IGNORED_PATH =
  /(?:^|\/)(?:node_modules|__pycache__|site-packages|\.?venv|\.git|\.\w+_cache)(?:\/|$)|\.(?:envelope|cassette)\.json$/;
/** `record` adds two files for each scenario, so listing them after every run would take quadratic time. */
const NO_BASELINES = ["--exclude=*.envelope.json", "--exclude=*.cassette.json"];

export interface FileChange {
  path: string;
  /** A file that git does not track may come and go with no change to the agent, as a report or a log does. */
  kind: "edited" | "added" | "removed";
}

interface DifferingFiles {
  files: CodeState["files"];
  tracked: Set<string>;
}

/** The files are read once, and the result is cached until `clearCache` is called. */
export class WorkingFiles {
  private readonly cache = new Map<string | null, DifferingFiles | null>();
  private readonly repository: Repository | undefined;
  private readonly root: string;

  /** `skipped` lists the files and folders that are not part of the agent, such as the store. */
  constructor(
    root: string,
    env: Environment,
    private readonly skipped: readonly string[],
  ) {
    // Git gives real paths, so the root must be one too.
    this.root = realpathSync(root);
    this.repository = Repository.find(root, env);
  }

  clearCache(): void {
    this.cache.clear();
  }

  currentState(): CodeState {
    const commit = this.repository?.commitOf("HEAD") ?? null;
    return { commit, files: this.differingFrom(commit)!.files };
  }

  /**
   * Lists the files that changed since a recorded state. Committing a file does not count as a change. Returns
   * undefined if the state's commit is not in this repository.
   */
  changesSince({ commit, files: before }: CodeState): FileChange[] | undefined {
    const differing = this.differingFrom(commit);
    if (!differing) return undefined;
    const { files: after, tracked } = differing;
    return Object.keys({ ...before, ...after }).flatMap((path): FileChange | [] => {
      if (before[path] === after[path] || this.isSkipped(path)) return [];
      if (tracked.has(path)) return { path, kind: "edited" };
      return { path, kind: before[path] === undefined ? "added" : this.digestOf(path) === null ? "removed" : "edited" };
    });
  }

  private differingFrom(commit: string | null): DifferingFiles | null {
    return ensure(this.cache, commit, () => (commit && !this.repository?.commitOf(commit) ? null : this.read(commit)));
  }

  private read(commit: string | null): DifferingFiles {
    const { repository, root } = this;
    const listed = (...args: [string, ...string[]]): string[] =>
      repository!.paths(...args).map((path) => portablePath(root, join(repository!.top, path)));
    const tracked = commit ? listed("diff", "--name-only", "--no-renames", "--no-ext-diff", commit, "--") : [];
    const untracked = commit ? listed("ls-files", "--others", "--exclude-standard", ...NO_BASELINES) : this.walk();
    const others = [...entriesOf(root).flatMap(({ name }) => (isEnvFile(name) ? name : [])), ...untracked];
    const kept = (paths: string[]): string[] => paths.filter((path) => !this.isSkipped(path));
    const digests = [
      ...kept(tracked).map((path) => [path, this.digestOf(path)] as const),
      ...kept(others)
        .slice(0, MAX_FILES)
        .map((path) => [path, this.digestOf(path)] as const)
        .filter(([, digest]) => digest),
    ];
    return { files: Object.fromEntries(digests), tracked: new Set(tracked) };
  }

  /** Lists files breadth first, up to the limit, since the project may be as large as a home folder. */
  private walk(): string[] {
    const [files, folders] = [[] as string[], ["."]];
    for (const folder of folders) {
      for (const entry of files.length + folders.length < MAX_FILES ? entriesOf(join(this.root, folder)) : []) {
        const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
        if (!this.isSkipped(path)) (entry.isDirectory() ? folders : files).push(path);
      }
    }
    return files;
  }

  private isSkipped(path: string): boolean {
    const file = resolve(this.root, path);
    return IGNORED_PATH.test(path) || this.skipped.some((other) => pathWithin(resolve(other), file) !== undefined);
  }

  /**
   * Returns null for a file that is missing or empty. A shell creates the empty file for `> report.txt` before the
   * command starts, and that is no change.
   */
  private digestOf(path: string): string | null {
    try {
      const file = resolve(this.root, path);
      const stats = lstatSync(file);
      if (!stats.size) return null;
      // The digest of an env file would let its secrets be guessed.
      if (isEnvFile(path)) return `changed at ${stats.mtimeMs}`;
      if (!stats.isFile() || stats.size > MAX_DIGESTED_BYTES) return `${stats.size} bytes`;
      return sha256(readFileSync(file)).slice(0, 16);
    } catch {
      return null;
    }
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // The agent cannot list this folder either.
    return [];
  }
}
