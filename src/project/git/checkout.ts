// Checks a commit out into a temporary folder, where it can run. The user's working tree and index stay as they are.

import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, posix, resolve } from "node:path";
import type { Environment } from "../../core/environment.js";
import { fileError } from "../../core/errors.js";
import { linkInstalled } from "./installed.js";
import { pathWithin, Repository } from "./repository.js";

/** Git sets these variables for a hook, and they would point every command at the user's own index and working tree. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
export const WITHOUT_REPOSITORY: Environment = Object.fromEntries(
  REPOSITORY_VARIABLES.map((name) => [name, undefined]),
);
/** Without these variables, a partial clone or Git LFS would fetch missing files from the network. */
const OFFLINE: Environment = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_LFS_SKIP_SMUDGE: "1" };
const MANIFEST =
  /(?:^|\/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml|[^/]+\.lockb?|pyproject\.toml|pylock\.toml|setup\.(?:py|cfg)|Pipfile|environment\.ya?ml|(?:requirements|constraints)[^/]*\.(?:txt|in))$/;

/** Finds the repository to make checkouts of. Returns undefined outside a repository, or if git is not installed. */
export function repositoryAt(folder: string, env: Environment): Repository | undefined {
  return Repository.find(folder, { ...env, ...WITHOUT_REPOSITORY, ...OFFLINE });
}

export class Checkout {
  /** The checkout's counterpart of the repository's top folder. */
  readonly top: string;
  /** The paths that are in the commit or in the user's index. */
  readonly files: string[];
  private readonly tempFolder: string;
  /** The folder under `.git/worktrees` in which git registers this checkout. */
  private worktreeEntry?: string;

  constructor(
    readonly repository: Repository,
    readonly commit: string,
  ) {
    try {
      this.tempFolder = realpathSync(mkdtempSync(join(tmpdir(), "agentdiff-")));
    } catch (error) {
      throw fileError(tmpdir(), error);
    }
    this.top = join(this.tempFolder, basename(repository.top) || "checkout");
    try {
      this.addWorktree();
      this.files = repository.paths("ls-files", `--with-tree=${commit}`);
      linkInstalled(repository, this.top);
    } catch (error) {
      this.remove();
      throw fileError(this.top, error);
    }
  }

  /**
   * Maps a path in the repository to its counterpart in the checkout. A path outside the repository is returned as it
   * is.
   */
  at(path: string): string {
    // The temporary folder may itself be in the repository.
    const inside = pathWithin(this.top, path) ?? this.repository.pathOf(path);
    return inside === undefined ? path : join(this.top, inside);
  }

  /** Whether a lock file or manifest in `folder`, below it or above it differs from the working tree's. */
  hasDifferentDependencies(folder: string): boolean {
    const own = posix.join("/", this.repository.pathOf(folder) ?? "", "/");
    const contentOf = (path: string): string | false =>
      existsSync(path) && readFileSync(path, "latin1").replaceAll("\r\n", "\n");
    return this.files.some((file) => {
      const home = posix.join("/", posix.dirname(file), "/");
      if (!MANIFEST.test(file) || !(own.startsWith(home) || home.startsWith(own))) return false;
      return contentOf(join(this.top, file)) !== contentOf(join(this.repository.top, file));
    });
  }

  /** Deletes the checkout without running git, since a second Ctrl-C would stop git halfway. */
  remove(): void {
    const options = { recursive: true, force: true, maxRetries: 3 };
    if (this.worktreeEntry && existsSync(this.worktreeEntry)) {
      rmSync(this.worktreeEntry, options);
      if (!readdirSync(dirname(this.worktreeEntry)).length) rmdirSync(dirname(this.worktreeEntry));
    }
    rmSync(this.tempFolder, options);
  }

  private addWorktree(): void {
    const noHooks = ["-c", `core.hooksPath=${join(this.tempFolder, "no-hooks")}`, "-c", "core.fsmonitor=false"];
    try {
      this.repository.output([...noHooks, "worktree", "add", "--quiet", "--detach", this.top, this.commit]);
    } finally {
      // Even if git was interrupted, it may already have registered the worktree.
      const link = join(this.top, ".git");
      const entry = existsSync(link) && /^gitdir: (.+)/.exec(readFileSync(link, "utf8"))?.[1];
      if (entry) this.worktreeEntry = resolve(this.top, entry);
    }
  }
}
