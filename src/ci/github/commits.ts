// Makes commits through GitHub's API, so that git never sees a token, no hook runs, and GitHub signs the commit.

import { type GitHub, hasStatus } from "./client.js";
import type { Job } from "./job.js";

/** Maps each file's path in the repository to its content. */
export type Files = ReadonlyMap<string, Buffer>;

/** Resolves to a tree that is `parent`'s with these files in it. */
export async function createTree(github: GitHub, { repo }: Job, parent: string, files: Files): Promise<string> {
  const base = await github.request("GET /repos/{owner}/{repo}/git/commits/{commit_sha}", {
    ...repo,
    commit_sha: parent,
  });
  const tree: { path: string; mode: "100644"; type: "blob"; sha: string }[] = [];
  for (const [path, bytes] of files) {
    const blob = { ...repo, content: bytes.toString("base64"), encoding: "base64" };
    const { data } = await github.request("POST /repos/{owner}/{repo}/git/blobs", blob);
    tree.push({ path, mode: "100644", type: "blob", sha: data.sha });
  }
  const { data } = await github.request("POST /repos/{owner}/{repo}/git/trees", {
    ...repo,
    base_tree: base.data.tree.sha,
    tree,
  });
  return data.sha;
}

export async function createCommit(
  github: GitHub,
  { repo }: Job,
  { parent, tree, message }: { parent: string; tree: string; message: string },
): Promise<string> {
  const commit = { ...repo, message, tree, parents: [parent] };
  return (await github.request("POST /repos/{owner}/{repo}/git/commits", commit)).data.sha;
}

/**
 * Moves a branch from `parent` to `sha`, or resolves to false if it is no longer at `parent`. The tip is checked first,
 * because a branch that was reset to an earlier commit would otherwise get back the commits that it dropped.
 */
export async function advanceBranch(
  github: GitHub,
  job: Job,
  branch: string,
  parent: string,
  sha: string,
): Promise<boolean> {
  const isThere = async (): Promise<boolean> => (await tipOf(github, job, branch)) === parent;
  if (!(await isThere())) return false;
  try {
    await moveBranch(github, job, branch, sha, false);
    return true;
  } catch (error) {
    if (hasStatus(error, 409, 422) && !(await isThere())) return false;
    throw error;
  }
}

export async function moveBranch(
  github: GitHub,
  { repo }: Job,
  branch: string,
  sha: string,
  force: boolean,
): Promise<void> {
  await github.request("PATCH /repos/{owner}/{repo}/git/refs/{ref}", { ...repo, ref: `heads/${branch}`, sha, force });
}

/** Resolves to the commit that a branch is at, or to undefined if there is no such branch. */
export async function tipOf(github: GitHub, { repo }: Job, branch: string): Promise<string | undefined> {
  try {
    const { data } = await github.request("GET /repos/{owner}/{repo}/git/ref/{ref}", {
      ...repo,
      ref: `heads/${branch}`,
    });
    return data.object.sha;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}
