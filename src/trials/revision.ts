import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import type { Environment } from "../redaction/redactor.js";

export function statedCommit(env: Environment): string | undefined {
  return env.GITHUB_SHA || env.CI_COMMIT_SHA || undefined;
}

/** What the shards of one check must share where CI names no commit: git's, with any edits to tracked files. */
export function checkoutRevision(root: string, env: Environment): string | null {
  const git = (...args: string[]): Buffer | undefined => {
    const { status, stdout } = spawnSync("git", args, { cwd: root, env, maxBuffer: 2 ** 30 });
    return status === 0 ? stdout : undefined;
  };
  const head = git("rev-parse", "HEAD")?.toString().trim();
  if (!head) return null;
  const edits = git("diff", "--no-ext-diff", "--no-color", "HEAD");
  return edits?.length ? `${head}+${createHash("sha256").update(edits).digest("hex").slice(0, 12)}` : head;
}
