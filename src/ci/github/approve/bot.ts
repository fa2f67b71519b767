// Answers an approval comment. It runs the default branch's code, and reads the pull request only as data.
import { posix } from "node:path";
import { showName, showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import type { Repository } from "../../../project/git/repository.js";
import { shortCommit, withSnapshot } from "../../../project/git/snapshot.js";
import { renderNotice, renderProblem, renderPullRequest } from "../../../reporters/markdown.js";
import { mergeBaseOf } from "../../gate-changes/changes.js";
import type { GitHub } from "../client.js";
import { addComment } from "../comments.js";
import { advanceBranch, createCommit, createTree } from "../commits.js";
import { asBot } from "../identity.js";
import type { Job } from "../job.js";
import { WORKFLOW_FOLDER } from "../names.js";
import { addToSummary, orWarn, type RenderPage, updateReport, withFooter } from "../publish.js";
import { type ApprovalDecision, decideApproval } from "./decision.js";
import { type ApprovalRequest, Refusal } from "./request.js";
import { type ReviewedPull, refuseWithoutWriteAccess, reviewedCheck, reviewedPull } from "./reviewed.js";

export interface GateWorkflow {
  repository: Repository;
  /** The project's folder, as a path in the repository. */
  folder: string;
  /** The project's config, as a path in the repository. */
  config: string;
  /** The name of the gate's workflow file. */
  workflow: string;
  /** The name of the check that the workflow's job makes. */
  check: string;
  /** The scenarios or suites that the workflow passes to `check`. `tags` are the tags that it passes. */
  selection: readonly string[];
  tags: readonly string[];
}

/** Carries out the request, and replies in the pull request with the result. A refusal or an error is also thrown. */
export async function answerRequest(request: ApprovalRequest, gate: GateWorkflow, job: Job): Promise<void> {
  const reply = (github: GitHub, page: RenderPage): Promise<void> => {
    addToSummary(page, job.env, job);
    return orWarn("No reply is posted", job, () =>
      addComment(github, job, request.pull, withFooter(page, { folder: gate.folder }, job)),
    );
  };
  const replyOnError = <T>(github: GitHub, work: Promise<T>): Promise<T> =>
    work.catch(async (error) => {
      const problem = error instanceof UserError ? error : new UserError("A bug in agentdiff stopped it. See the log.");
      await reply(github, (maxLength) => renderProblem("not approved", problem, maxLength));
      throw error;
    });

  // No token is minted for someone who may not approve.
  await replyOnError(job.github, refuseWithoutWriteAccess(job, request));
  await asBot(job, async (github) => {
    const { title, lines } = await replyOnError(github, approve(github, request, gate, job));
    for (const line of lines) job.tell(line);
    await reply(github, (maxLength) => renderNotice(title, lines, maxLength));
  });
}

async function approve(
  github: GitHub,
  request: ApprovalRequest,
  gate: GateWorkflow,
  job: Job,
): Promise<{ title: string; lines: string[] }> {
  if (request.unknownProject) throw new Refusal(`There is no project in ${showValue(request.unknownProject)}.`);
  const reviewed = await reviewedPull(job, request);
  const checkFile = await reviewedCheck(job, request, reviewed, gate.workflow);
  const decision = await decisionOn(reviewed, checkFile, request, gate);
  const approved = shortCommit(reviewed.head);
  if (!decision)
    return {
      title: "nothing to approve",
      lines: [`No scenario of commit ${approved} has runs that its baseline lacks.`],
    };

  const commit = await push(github, job, reviewed, decision, request.login);
  const page: RenderPage = (maxLength) => renderPullRequest(decision.report, {}, maxLength);
  await updateReport(page, request.pull, { folder: gate.folder, key: decision.reportKey, commit }, job);
  const done = `${showName(request.login)} approved the runs of commit ${approved}, and commit ${shortCommit(commit)} has them.`;
  const lines = [`${done} Pull before you push again.`, ...decision.outcomes];
  await markPassed(job, gate.check, commit, page).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    lines.push(`The check could not be marked, so push again to run it. ${error.message}`);
  });
  return { title: "approved", lines };
}

function decisionOn(
  { head, baseBranch }: ReviewedPull,
  checkFile: Uint8Array,
  { words }: ApprovalRequest,
  { repository, config, workflow, selection, tags }: GateWorkflow,
): Promise<ApprovalDecision | undefined> {
  if (!repository.commitOf(head))
    throw new UserError(`${shortCommit(head)} is not in this clone. The workflow must check out with fetch-depth: 0.`);
  const question = { config, workflow: posix.join(WORKFLOW_FOLDER, workflow), selection, tags, checkFile, words };
  return withSnapshot(repository, mergeBaseOf(repository, `refs/remotes/origin/${baseBranch}`, head), (start) =>
    withSnapshot(repository, head, (tip) => decideApproval({ ...question, base: start, head: tip })),
  );
}

async function push(
  github: GitHub,
  job: Job,
  reviewed: ReviewedPull,
  { files }: ApprovalDecision,
  login: string,
): Promise<string> {
  const { branch, head: parent } = reviewed;
  const tree = await createTree(github, job, parent, files);
  // The message names no scenario, since GitHub acts on some words in a commit's message.
  const message = `Approve the agent's new behaviour\n\nThe baselines take the runs of ${parent}.\n\nApproved-by: ${login}`;
  const commit = await createCommit(github, job, { parent, tree, message });
  if (await advanceBranch(github, job, branch, parent, commit)) return commit;
  throw new Refusal("The branch has moved since that check. Read the next report, then comment again.");
}

/**
 * Marks the bot's commit as passed, because a commit by the workflow's token starts no check. It sets a status as well
 * as a check run: the merge box always counts a status, but may not count a check run that no pull request event made.
 * Both use the workflow's token, as a required check may demand.
 */
async function markPassed({ github, repo, runUrl }: Job, name: string, sha: string, page: RenderPage): Promise<void> {
  const title = "Approved, and evaluated again";
  await github.request("POST /repos/{owner}/{repo}/statuses/{sha}", {
    ...repo,
    sha,
    context: name,
    state: "success",
    description: title,
    target_url: runUrl,
  });
  await github.request("POST /repos/{owner}/{repo}/check-runs", {
    ...repo,
    name,
    head_sha: sha,
    status: "completed",
    conclusion: "success",
    details_url: runUrl,
    // GitHub's limit of 65,535 is in bytes here, and a character takes up to three.
    output: { title, summary: page(21_000) },
  });
}
