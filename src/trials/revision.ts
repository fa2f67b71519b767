import { Repository } from "../git/repository.js";
import { sha256 } from "../model/digest.js";
import type { Environment } from "../redaction/redactor.js";

export function statedCommit(env: Environment): string | undefined {
  return env.GITHUB_SHA || env.CI_COMMIT_SHA || undefined;
}

/** What the shards of one check must share where CI names no commit: git's, with any edits to tracked files. */
export function checkoutRevision(root: string, env: Environment): string | null {
  const repository = Repository.find(root, env);
  const head = repository?.commitOf("HEAD");
  if (!head) return null;
  const edits = repository!.answer("diff", "--no-ext-diff", "--no-color", "HEAD");
  return edits ? `${head}+${sha256(edits).slice(0, 12)}` : head;
}
