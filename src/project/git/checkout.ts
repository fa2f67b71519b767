// A commit in a temporary folder, where it can run. The user's working tree and index stay as they are.
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, posix, resolve } from "node:path";
import { fileError } from "../../core/errors.js";
import type { Environment } from "../../core/redaction/redactor.js";
import { linkInstalled } from "./installed.js";
import { pathWithin, Repository } from "./repository.js";

/** Git sets these for a hook, and they would aim every command at the user's own index and working tree. */
const REPOSITORY_VARIABLES = ["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
export const WITHOUT_REPOSITORY: Environment = Object.fromEntries(
  REPOSITORY_VARIABLES.map((name) => [name, undefined]),
);
/** A partial clone would fetch the files that it lacks, and so would Git LFS. */
const OFFLINE: Environment = { GIT_ALLOW_PROTOCOL: "none", GIT_NO_LAZY_FETCH: "1", GIT_LFS_SKIP_SMUDGE: "1" };
const MANIFEST =
  /(?:^|\/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml|[^/]+\.lockb?|pyproject\.toml|pylock\.toml|setup\.(?:py|cfg)|Pipfile|environment\.ya?ml|(?:requirements|constraints)[^/]*\.(?:txt|in))$/;

/** The repository to make checkouts of. Undefined outside one, or without git. */
export function repositoryAt(folder: string, env: Environment): Repository | undefined {
  return Repository.find(folder, { ...env, ...WITHOUT_REPOSITORY, ...OFFLINE });
}

export class Checkout {
  /** Stands for the repository's top. */
  readonly top: string;
  /** The paths that the commit or the user's index has. */
  readonly files: string[];
  private readonly scratch: string;
  /** Git's own record of the worktree. */
  private entry?: string;

  constructor(
    readonly repository: Repository,
    readonly commit: string,
  ) {
    try {
      this.scratch = realpathSync(mkdtempSync(join(tmpdir(), "agentdiff-")));
    } catch (error) {
      throw fileError(tmpdir(), error);
    }
    this.top = join(this.scratch, basename(repository.top) || "checkout");
    try {
      this.addWorktree();
      this.files = repository.paths("ls-files", `--with-tree=${commit}`);
      linkInstalled(repository, this.top);
    } catch (error) {
      this.remove();
      throw fileError(this.top, error);
    }
  }

  /** The checkout's path for one in the repository. Any other stays as it is. */
  at(path: string): string {
    // The temporary folder may itself be in the repository.
    const inside = pathWithin(this.top, path) ?? this.repository.pathOf(path);
    return inside === undefined ? path : join(this.top, inside);
  }

  /** Whether a lock file or manifest in `folder`, below it or above it differs from the working tree's. */
  hasOtherDependencies(folder: string): boolean {
    const own = posix.join("/", this.repository.pathOf(folder) ?? "", "/");
    const contentOf = (path: string): string | false =>
      existsSync(path) && readFileSync(path, "latin1").replaceAll("\r\n", "\n");
    return this.files.some((file) => {
      const home = posix.join("/", posix.dirname(file), "/");
      if (!MANIFEST.test(file) || !(own.startsWith(home) || home.startsWith(own))) return false;
      return contentOf(join(this.top, file)) !== contentOf(join(this.repository.top, file));
    });
  }

  /** It starts no git, since a second Ctrl-C would end that halfway. */
  remove(): void {
    const options = { recursive: true, force: true, maxRetries: 3 };
    if (this.entry && existsSync(this.entry)) {
      rmSync(this.entry, options);
      if (!readdirSync(dirname(this.entry)).length) rmdirSync(dirname(this.entry));
    }
    rmSync(this.scratch, options);
  }

  private addWorktree(): void {
    const noHooks = ["-c", `core.hooksPath=${join(this.scratch, "no-hooks")}`, "-c", "core.fsmonitor=false"];
    try {
      this.repository.output([...noHooks, "worktree", "add", "--quiet", "--detach", this.top, this.commit]);
    } finally {
      // A git that is interrupted may have got far enough to leave its record.
      const link = join(this.top, ".git");
      const entry = existsSync(link) && /^gitdir: (.+)/.exec(readFileSync(link, "utf8"))?.[1];
      if (entry) this.entry = resolve(this.top, entry);
    }
  }
}
