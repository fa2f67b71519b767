// The work of --pr.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ApprovalPlan, sentenceOn } from "../../check/approve/plan.js";
import type { StoreFlags } from "../../cli/flags.js";
import { type Io, jobLogOf } from "../../cli/io.js";
import { rootOf } from "../../cli/workspace.js";
import { showName } from "../../core/display.js";
import type { UserError } from "../../core/errors.js";
import { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import { renderNotice, renderProblem } from "../../reporters/markdown.js";
import type { NextStep } from "../../reporters/options.js";
import { APPROVE_COMMENT, approveWorkflow, WORKFLOW_FOLDER } from "./names.js";
import { announce, type Page, publish, type Subject } from "./publish.js";

export interface PullRequestFlags extends StoreFlags {
  pr?: number;
  prKey?: string;
}

function subjectOf(flags: PullRequestFlags, io: Io): Subject & { top?: string } {
  const repository = Repository.find(rootOf(flags), io.env);
  const folder = repository?.pathOf(rootOf(flags)) ?? "";
  return { folder, key: flags.prKey, commit: repository?.commitOf("HEAD"), top: repository?.top };
}

export function post(page: Page, flags: PullRequestFlags, io: Io): Promise<void> {
  return publish(page, flags.pr!, subjectOf(flags, io), io.env, jobLogOf(io));
}

/** Without it, the comment would go on showing the verdict of an earlier commit. */
export function postProblem(error: UserError, flags: PullRequestFlags, io: Io): Promise<void> {
  return post((most) => renderProblem("ERROR. It could not run.", error, most), flags, io);
}

export function postNotice(title: string, sentence: string, flags: PullRequestFlags, io: Io): Promise<void> {
  return post((most) => renderNotice(title, [sentence], most), flags, io);
}

export function postApproval(plans: readonly ApprovalPlan[], pull: number, io: Io): Promise<void> {
  const approver = io.env.AGENTDIFF_APPROVER;
  const lines = [...(approver ? [`By ${showName(approver)}.`] : []), ...plans.map(sentenceOn)];
  return announce(renderNotice("approved", lines), pull, io.env, jobLogOf(io));
}

export function howToApprove(flags: PullRequestFlags, io: Io): NextStep {
  const { folder, commit, top } = subjectOf(flags, io);
  if (!top || !commit || !existsSync(join(top, WORKFLOW_FOLDER, approveWorkflow(folder)))) {
    const purpose = "if the change is intended, run the check on your machine, and commit what this writes";
    return { purpose, command: ["agentdiff", "approve"] };
  }
  const command = [...APPROVE_COMMENT.split(" "), shortCommit(commit), ...(folder ? ["--project", folder] : [])];
  return { purpose: "if the change is intended, comment", command };
}
