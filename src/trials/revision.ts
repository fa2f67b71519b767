import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import type { Environment } from "../redaction/redactor.js";

/** What the shards of one check must share: CI's commit, else git's, with any edits to tracked files. */
export function revisionOf(root: string, env: Environment): string | null {
  const git = (...args: string[]): Buffer | undefined => {
    const { status, stdout } = spawnSync("git", args, { cwd: root, env, maxBuffer: 2 ** 30 });
    return status === 0 ? stdout : undefined;
  };
  const stated = env.GITHUB_SHA || env.CI_COMMIT_SHA;
  const head = stated ? undefined : git("rev-parse", "HEAD")?.toString().trim();
  if (!head) return stated || null;
  const edits = git("diff", "--no-ext-diff", "--no-color", "HEAD");
  return edits?.length ? `${head}+${createHash("sha256").update(edits).digest("hex").slice(0, 12)}` : head;
}
