import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";

const MAX_OUTPUT_BYTES = 2 ** 31 - 1;

/** The user's git repository. Its methods leave the working tree and the index as they are. */
export class Repository {
  private constructor(
    readonly top: string,
    private readonly env: Environment,
  ) {}

  /** Returns undefined if `folder` is not in a repository, or if git is not installed. */
  static find(folder: string, env: Environment): Repository | undefined {
    const top = new Repository(folder, env).tryOutput("rev-parse", "--show-toplevel");
    return top ? new Repository(resolve(top), env) : undefined;
  }

  /** Throws where `find` returns undefined. `purpose` names the feature that needs git, for the error message. */
  static open(folder: string, env: Environment, purpose: string): Repository {
    const top = new Repository(folder, env).output(["rev-parse", "--show-toplevel"], { purpose });
    return new Repository(resolve(top.toString().trimEnd()), env);
  }

  output(args: string[], { input, purpose = "It" }: { input?: string; purpose?: string } = {}): Buffer {
    const options = { cwd: this.top, env: this.env, input, maxBuffer: MAX_OUTPUT_BYTES };
    const { status, stdout, stderr, error } = spawnSync("git", args, options);
    if (status === 0) return stdout;
    const reason = error?.message ?? stderr.toString().split("\n")[0];
    throw new UserError(`${purpose} needs git and a checkout, and "git ${args[0]}" failed: ${reason}`);
  }

  /** Returns what git prints, or undefined if the command fails. */
  tryOutput(...args: string[]): string | undefined {
    try {
      return this.output(args).toString().trimEnd();
    } catch {
      return undefined;
    }
  }

  /** Runs a git command that lists paths, and returns them. */
  paths(command: string, ...args: string[]): string[] {
    return this.output([command, "-z", ...args])
      .toString()
      .split("\0")
      .filter(Boolean);
  }

  commitOf(ref: string): string | undefined {
    return this.tryOutput("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  }

  /**
   * Returns the path as git spells it, which is "" for the top folder, or undefined if it is outside the repository.
   * The file need not exist.
   */
  pathOf(file: string): string | undefined {
    return pathWithin(this.top, withRealFolders(resolve(file)));
  }
}

export function pathWithin(folder: string, file: string): string | undefined {
  const path = relative(folder, file);
  return path === ".." || path.startsWith(`..${sep}`) || isAbsolute(path) ? undefined : path.replaceAll(sep, "/");
}

function withRealFolders(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  // On Windows even the root may be missing.
  return path === dirname(path) ? path : join(withRealFolders(dirname(path)), basename(path));
}
