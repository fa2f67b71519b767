// Reads the files of a commit as data. No link is made, no filter or hook runs, and the working tree stays as it is.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { fileError, UserError } from "../../core/errors.js";
import { MAX_FILE_BYTES } from "../../core/limits.js";
import { pathWithin, type Repository } from "./repository.js";

const PLAIN_FILE = /^100\d{3} blob (\w+) +(\d+)\t(.*)$/s;

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export class Snapshot {
  private readonly files = new Map<string, { id: string; size: number }>();

  constructor(
    private readonly repository: Repository,
    readonly commit: string,
    /** The temporary counterpart of the repository's top folder. */
    readonly folder: string,
  ) {
    for (const entry of repository.output(["ls-tree", "-r", "-l", "-z", commit]).toString().split("\0")) {
      const [, id, size, path] = PLAIN_FILE.exec(entry) ?? [];
      if (id && !path!.split(/[/\\]/).includes("..")) this.files.set(path!, { id, size: Number(size) });
    }
  }

  has(path: string): boolean {
    return this.files.has(path);
  }

  /** Copies the wanted files into the folder, and returns their paths in the repository. */
  copy(isWanted: (path: string) => boolean): string[] {
    const wanted = [...this.files].filter(([path]) => isWanted(path));
    const [huge] = wanted.find(([, { size }]) => size > MAX_FILE_BYTES) ?? [];
    if (huge)
      throw new UserError(`${this.at(huge)}: it is larger than ${MAX_FILE_BYTES / 1e6} MB, which is the limit.`);
    if (!wanted.length) return [];
    const input = wanted.map(([, { id }]) => `${id}\n`).join("");
    const output = this.repository.output(["cat-file", "--batch"], { input });
    let position = 0;
    for (const [path, { size }] of wanted) {
      const start = output.indexOf("\n", position) + 1;
      try {
        mkdirSync(dirname(this.at(path)), { recursive: true });
        writeFileSync(this.at(path), output.subarray(start, start + size));
      } catch (error) {
        throw fileError(this.at(path), error);
      }
      position = start + size + 1;
    }
    return wanted.map(([path]) => path);
  }

  /** Maps a path in the repository to the path of its copy, which may not exist yet. */
  at(path: string): string {
    return join(this.folder, path);
  }

  /** Maps the path of a copy back to its path in the repository. */
  pathOf(copy: string): string | undefined {
    return pathWithin(this.folder, copy);
  }

  /** Rewrites the path of each copy in a message as git would name it: `COMMIT:PATH`. */
  relabel(message: string): string {
    return message.replaceAll(this.folder + sep, `${shortCommit(this.commit)}:`);
  }
}

export async function withSnapshot<T>(
  repository: Repository,
  commit: string,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "agentdiff-")));
  try {
    const snapshot = new Snapshot(repository, commit, folder);
    return await work(snapshot).catch((error) => {
      if (error instanceof UserError) error.message = snapshot.relabel(error.message);
      throw error;
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
