import { ServiceError } from "./errors";
import type { Job } from "./oidc";

export const BOT_PERMISSIONS = { contents: "write", pull_requests: "write" } as const;

const EVENTS = ["issue_comment", "push"];
const WORKFLOW_FILE = /^agentdiff[^/]*\.ya?ml$/;

/** Applies the rules that need only the token's claims, and no request to GitHub. */
export function requireBotJob(job: Job): void {
  if (!EVENTS.includes(job.event)) {
    throw new ServiceError(
      403,
      `The event ${job.event} gets no token: ask from a job that runs on ${EVENTS.join(" or ")}.`,
    );
  }
  if (!job.ref.startsWith("refs/heads/")) throw wrongRefError(job);
  if (!isBotWorkflow(job)) {
    throw new ServiceError(
      403,
      `The workflow ${job.workflowRef} gets no token: ask from .github/workflows/agentdiff*.yml on the default branch of ${job.repository}.`,
    );
  }
}

export function requireDefaultBranch(job: Job, defaultBranch: string): void {
  if (job.ref !== `refs/heads/${defaultBranch}`) throw wrongRefError(job);
}

function wrongRefError(job: Job): ServiceError {
  return new ServiceError(403, `A job on ${job.ref} gets no token: ask from the default branch.`);
}

/**
 * File and branch names may both hold an "@", so this removes the known prefix and suffix instead of splitting on it.
 */
function isBotWorkflow({ workflowRef, repository, ref }: Job): boolean {
  const start = `${repository}/.github/workflows/`;
  const end = `@${ref}`;
  return (
    workflowRef.startsWith(start) &&
    workflowRef.endsWith(end) &&
    WORKFLOW_FILE.test(workflowRef.slice(start.length, -end.length))
  );
}
