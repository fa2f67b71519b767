import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ApprovalPlan, approvalSentence } from "../../check/approve/plan.js";
import { showName } from "../../core/display.js";
import type { UserError } from "../../core/errors.js";
import { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import type { Workspace } from "../../project/workspace.js";
import { renderNotice, renderProblem } from "../../reporters/markdown.js";
import type { NextStep } from "../../reporters/options.js";
import type { JobLog } from "./job.js";
import { APPROVE_COMMENT, approveWorkflow, WORKFLOW_FOLDER } from "./names.js";
import { announce, publish, type RenderPage, type ReportSubject } from "./publish.js";

/** The pull request that --pr names. */
export class PullRequest {
  /** `reportKey` keeps this report's comment apart from the project's other reports. */
  constructor(
    private readonly number: number,
    private readonly reportKey: string | undefined,
    private readonly workspace: Workspace,
    private readonly log: JobLog,
  ) {}

  post(page: RenderPage): Promise<void> {
    return publish(page, this.number, this.subject(), this.workspace.env, this.log);
  }

  /** An error is posted too, or the comment would go on showing the verdict of an earlier commit. */
  postError(error: UserError): Promise<void> {
    return this.post((maxLength) => renderProblem("ERROR. It could not run.", error, maxLength));
  }

  postNotice(title: string, sentence: string): Promise<void> {
    return this.post((maxLength) => renderNotice(title, [sentence], maxLength));
  }

  postApproval(plans: readonly ApprovalPlan[]): Promise<void> {
    const { env } = this.workspace;
    const approver = env.AGENTDIFF_APPROVER;
    const lines = [...(approver ? [`By ${showName(approver)}.`] : []), ...plans.map(approvalSentence)];
    return announce(renderNotice("approved", lines), this.number, env, this.log);
  }

  /** A comment can approve only in a repository that has the workflow which answers it. */
  howToApprove(): NextStep {
    const { folder, commit, top } = this.subject();
    if (!top || !commit || !existsSync(join(top, WORKFLOW_FOLDER, approveWorkflow(folder)))) {
      const purpose = "if the change is intended, run the check on your machine, and commit what this writes";
      return { purpose, command: ["agentdiff", "approve"] };
    }
    const command = [...APPROVE_COMMENT.split(" "), shortCommit(commit), ...(folder ? ["--project", folder] : [])];
    return { purpose: "if the change is intended, comment", command };
  }

  private subject(): ReportSubject & { top?: string } {
    const { root, env } = this.workspace;
    const repository = Repository.find(root, env);
    const folder = repository?.pathOf(root) ?? "";
    return { folder, key: this.reportKey, commit: repository?.commitOf("HEAD"), top: repository?.top };
  }
}
