import { sha256 } from "../../core/digest.js";
import type { Environment } from "../../core/redaction/redactor.js";
import { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import { type FileChange, isEnvFile, type WorkingFiles } from "../../project/git/working-files.js";
import type { CheckRecord } from "../../project/store/checks.js";
import { changed } from "../running/same-agent.js";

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

/** Why a shard is not of the code in this checkout, if it is not. */
export function whyOfOtherCode(
  { commit, code }: CheckRecord,
  root: string,
  env: Environment,
  files: WorkingFiles,
): string | undefined {
  const stated = statedCommit(env);
  const head = Repository.find(root, env)?.commitOf("HEAD");
  const pairs = [
    [commit?.split("+")[0], stated ?? head],
    [code?.commit, head],
  ];
  for (const [then, now] of pairs)
    if (then && now && then !== now) return `It ran commit ${shortCommit(then)}, and this is ${shortCommit(now)}.`;
  // Each job of a pipeline has the same commit, and may build or edit other files for its own ends.
  if (stated) return undefined;
  if (!code)
    return commit && head && commit !== checkoutRevision(root, env) ? "Tracked files have changed since." : undefined;
  const isEdit = ({ path, how }: FileChange): boolean =>
    how === "edited" && !isEnvFile(path) && !code.written?.includes(path);
  const edits = files.changesSince(code)?.filter(isEdit);
  return edits?.length ? changed(edits) : undefined;
}
