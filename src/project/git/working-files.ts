// The state of a project's files, so that runs can be tied to the code that made them.
import { type Dirent, lstatSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ensure } from "../../core/collections.js";
import { sha256 } from "../../core/digest.js";
import { ENV_FILE } from "../../core/redaction/env-files.js";
import type { Environment } from "../../core/redaction/redactor.js";
import type { CodeState } from "../../core/schemas/check-record.js";
import { portablePath } from "../store/paths.js";
import { pathWithin, Repository } from "./repository.js";

/** Past these, a file is known by its size alone, and further untracked files are not looked at. */
const LARGEST_READ = 2 ** 20;
const MOST_FILES = 5000;
const LITTER =
  /(?:^|\/)(?:node_modules|__pycache__|site-packages|\.?venv|\.git|\.\w+_cache)(?:\/|$)|\.(?:envelope|cassette)\.json$/;

export interface FileChange {
  path: string;
  /** A file that git does not track may come and go with no change to the agent, as a report or a log does. */
  how: "edited" | "came" | "went";
}

interface Differing {
  files: CodeState["files"];
  tracked: Set<string>;
}

/** It looks at the files once, until it is told to look again. */
export class WorkingFiles {
  private readonly known = new Map<string | null, Differing | null>();
  private readonly repository: Repository | undefined;
  private readonly root: string;

  /** `skipped` are the files and folders that are no part of the agent, such as the store. */
  constructor(
    root: string,
    env: Environment,
    private readonly skipped: readonly string[],
  ) {
    // Git gives real paths, so the root must be one too.
    this.root = realpathSync(root);
    this.repository = Repository.find(root, env);
  }

  lookAgain(): void {
    this.known.clear();
  }

  now(): CodeState {
    const commit = this.repository?.commitOf("HEAD") ?? null;
    return { commit, files: this.differingFrom(commit)!.files };
  }

  /** To commit a file does not change it. Undefined if the commit of `code` is not in this checkout. */
  changesSince({ commit, files: before }: CodeState): FileChange[] | undefined {
    const differing = this.differingFrom(commit);
    if (!differing) return undefined;
    const { files: after, tracked } = differing;
    return Object.keys({ ...before, ...after }).flatMap((path): FileChange | [] => {
      if (before[path] === after[path] || this.isSkipped(path)) return [];
      if (tracked.has(path)) return { path, how: "edited" };
      return { path, how: before[path] === undefined ? "came" : this.digestOf(path) === null ? "went" : "edited" };
    });
  }

  private differingFrom(commit: string | null): Differing | null {
    return ensure(this.known, commit, () => (commit && !this.repository?.commitOf(commit) ? null : this.read(commit)));
  }

  private read(commit: string | null): Differing {
    const { repository, root } = this;
    const listed = (...args: [string, ...string[]]): string[] =>
      repository!.paths(...args).map((path) => portablePath(root, join(repository!.top, path)));
    const tracked = commit ? listed("diff", "--name-only", "--no-renames", "--no-ext-diff", commit, "--") : [];
    const untracked = commit ? listed("ls-files", "--others", "--exclude-standard") : this.walk();
    const others = [...entriesOf(root).flatMap(({ name }) => (isEnvFile(name) ? name : [])), ...untracked];
    const kept = (paths: string[]): string[] => paths.filter((path) => !this.isSkipped(path));
    const digests = [
      ...kept(tracked).map((path) => [path, this.digestOf(path)] as const),
      ...kept(others)
        .slice(0, MOST_FILES)
        .map((path) => [path, this.digestOf(path)] as const)
        .filter(([, digest]) => digest),
    ];
    return { files: Object.fromEntries(digests), tracked: new Set(tracked) };
  }

  /** The nearest files come first, since the project may be a home folder. */
  private walk(): string[] {
    const [files, folders] = [[] as string[], ["."]];
    for (const folder of folders) {
      for (const entry of files.length + folders.length < MOST_FILES ? entriesOf(join(this.root, folder)) : []) {
        const path = folder === "." ? entry.name : `${folder}/${entry.name}`;
        if (!this.isSkipped(path)) (entry.isDirectory() ? folders : files).push(path);
      }
    }
    return files;
  }

  private isSkipped(path: string): boolean {
    const file = resolve(this.root, path);
    return LITTER.test(path) || this.skipped.some((other) => pathWithin(resolve(other), file) !== undefined);
  }

  /** Null if it is gone or empty: a shell makes the file for `> report.txt` before the command starts. */
  private digestOf(path: string): string | null {
    try {
      const file = resolve(this.root, path);
      const stats = lstatSync(file);
      if (!stats.size) return null;
      // The digest of a file of passwords would let them be guessed.
      if (isEnvFile(path)) return `changed at ${stats.mtimeMs}`;
      if (!stats.isFile() || stats.size > LARGEST_READ) return `${stats.size} bytes`;
      return sha256(readFileSync(file)).slice(0, 16);
    } catch {
      return null;
    }
  }
}

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path)) || basename(path).startsWith(".env.");
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What we cannot read, the agent cannot read either.
    return [];
  }
}
