// Finds what the approver looked at: the pull request's head, and the runs that its check made.

import { unzipSync } from "fflate";
import { sha256 } from "../../../core/digest.js";
import { showName } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { MAX_FILE_BYTES } from "../../../core/limits.js";
import { shortCommit } from "../../../project/git/snapshot.js";
import { LAST_CHECK } from "../../../project/store/checks.js";
import { hasStatus } from "../client.js";
import type { Job } from "../job.js";
import { ARTIFACT } from "../names.js";
import { type ApprovalRequest, Refusal } from "./request.js";

type Id = number | bigint;

export interface ReviewedPull {
  branch: string;
  head: string;
  baseBranch: string;
  repositoryId: Id;
}

export async function refuseWithoutWriteAccess({ github, repo }: Job, { login }: ApprovalRequest): Promise<void> {
  const permission = await github
    .request("GET /repos/{owner}/{repo}/collaborators/{username}/permission", { ...repo, username: login })
    .then(
      ({ data }) => data.permission,
      (error) => (hasStatus(error, 404) ? "none" : Promise.reject(error)),
    );
  // A maintainer counts as write here, and a triager as read.
  if (permission !== "write" && permission !== "admin")
    throw new Refusal(`Only someone with write access can approve, and ${showName(login)} has none.`);
}

export async function reviewedPull({ github, repo }: Job, { pull }: ApprovalRequest): Promise<ReviewedPull> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", {
    ...repo,
    pull_number: pull,
  });
  const { state, head, base } = data;
  if (state !== "open") throw new Refusal("This pull request is closed.");
  if (head.repo?.id !== base.repo.id) {
    throw new Refusal("This branch is in a fork, where the bot cannot commit. Its author can run, with a model key:", [
      "agentdiff check",
      "agentdiff approve",
      'git add baselines && git commit -m "Approve the new behaviour" && git push',
    ]);
  }
  // The bot may be allowed past the default branch's protection where the approver is not.
  if (head.ref === base.repo.default_branch) throw new Refusal("The bot commits no baseline to the default branch.");
  return { branch: head.ref, head: head.sha, baseBranch: base.ref, repositoryId: base.repo.id };
}

/** Resolves to the file that the check wrote. The pull request's code made it, so it must be read as untrusted data. */
export async function reviewedCheck(
  job: Job,
  { madeAt }: ApprovalRequest,
  reviewed: ReviewedPull,
  workflow: string,
): Promise<Uint8Array> {
  const { github, repo } = job;
  const commit = shortCommit(reviewed.head);
  const runs = await github.paginate("GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}/runs", {
    ...repo,
    workflow_id: workflow,
    event: "pull_request",
    head_sha: reviewed.head,
    per_page: 100,
  });
  // A fork can have the same commit, and a workflow of its own.
  const run = newestOf(
    runs.filter(
      ({ head_sha, head_branch, head_repository }) =>
        head_sha === reviewed.head && head_branch === reviewed.branch && head_repository?.id === reviewed.repositoryId,
    ),
  );
  const readFirst = "Read its report, then comment again.";
  if (!run) throw new Refusal(`The head is ${commit}, and no check has run for it. ${readFirst}`);

  const artifacts = await github.paginate("GET /repos/{owner}/{repo}/actions/runs/{run_id}/artifacts", {
    ...repo,
    run_id: Number(run.id),
    name: ARTIFACT,
    per_page: 100,
  });
  // An artifact that is older than the run's latest attempt is not what the report shows.
  const artifact = newestOf(
    artifacts.filter(({ name, created_at }) => name === ARTIFACT && !isBefore(created_at, run.run_started_at)),
  );
  if (!artifact && run.status !== "completed")
    throw new Refusal(`The check of ${commit} is still running. ${readFirst}`);
  if (!artifact || artifact.expired)
    throw new Refusal(`The check of ${commit} left no runs, or they have expired. Run it again, then comment again.`);
  // The event names no commit. So the approval covers only an artifact that existed before the comment, since its
  // author can have seen no other.
  if (isBefore(madeAt, artifact.created_at))
    throw new Refusal(`The head is ${commit}, and its check ended after your comment. ${readFirst}`);
  return download(job, artifact);
}

function newestOf<T extends { id: Id }>(items: readonly T[]): T | undefined {
  return items.toSorted((a, b) => Number(b.id) - Number(a.id))[0];
}

function isBefore(time: string | null, other: string | null | undefined): boolean {
  return !(Date.parse(time ?? "") >= Date.parse(other ?? time ?? ""));
}

async function download(
  { github, repo }: Job,
  { id, size_in_bytes, digest }: { id: number; size_in_bytes: number; digest?: string | null },
): Promise<Uint8Array> {
  const tooLarge = new UserError(`The check's file is larger than ${MAX_FILE_BYTES / 1e6} MB, which is the limit.`);
  if (size_in_bytes > MAX_FILE_BYTES) throw tooLarge;
  const { data } = await github.request("GET /repos/{owner}/{repo}/actions/artifacts/{artifact_id}/{archive_format}", {
    ...repo,
    artifact_id: id,
    archive_format: "zip",
  });
  const archive = new Uint8Array(data as ArrayBuffer);
  const damaged = new UserError(`The artifact ${ARTIFACT} is damaged, or has no ${LAST_CHECK}. Run the check again.`);
  if (digest && digest !== `sha256:${sha256(archive)}`) throw damaged;
  let file: Uint8Array | undefined;
  let entries = 0;
  try {
    // Only this one entry is unpacked, and only into memory, so no name in the archive becomes a path.
    file = unzipSync(archive, {
      filter({ name, originalSize }) {
        if (name === LAST_CHECK && originalSize > MAX_FILE_BYTES) throw tooLarge;
        return name === LAST_CHECK && !entries++;
      },
    })[LAST_CHECK];
  } catch (error) {
    throw error === tooLarge ? tooLarge : damaged;
  }
  if (!file) throw damaged;
  return file;
}
