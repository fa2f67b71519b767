import { sha256 } from "../../core/digest.js";
import type { Environment } from "../../core/environment.js";
import { isEnvFile } from "../../core/redaction/env-files.js";
import type { CheckRecord } from "../../core/schemas/check-record.js";
import { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import type { FileChange, WorkingFiles } from "../../project/git/working-files.js";
import { changedFilesSentence } from "../running/same-agent.js";

export function commitFromCi(env: Environment): string | undefined {
  return env.GITHUB_SHA || env.CI_COMMIT_SHA || undefined;
}

/** Gives HEAD, with a digest of any edits to tracked files. It stands in for the commit where CI names none. */
export function checkoutRevision(root: string, env: Environment): string | null {
  const repository = Repository.find(root, env);
  const head = repository?.commitOf("HEAD");
  if (!head) return null;
  const edits = repository!.tryOutput("diff", "--no-ext-diff", "--no-color", "HEAD");
  return edits ? `${head}+${sha256(edits).slice(0, 12)}` : head;
}

/** Says why a shard did not run the code in this checkout, or gives nothing if it did. */
export function whyCodeDiffers(
  { commit, code }: CheckRecord,
  root: string,
  env: Environment,
  files: WorkingFiles,
): string | undefined {
  const stated = commitFromCi(env);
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
  const isEdit = ({ path, kind }: FileChange): boolean =>
    kind === "edited" && !isEnvFile(path) && !code.written?.includes(path);
  const edits = files.changesSince(code)?.filter(isEdit);
  return edits?.length ? changedFilesSentence(edits) : undefined;
}
