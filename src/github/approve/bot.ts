// Answers an approval comment. It runs the default branch's code, and reads the pull request only as data.
import { posix } from "node:path";
import type { Repository } from "../../git/repository.js";
import { shortCommit, withSnapshot } from "../../git/snapshot.js";
import { startOf } from "../../goalposts/changes.js";
import { UserError } from "../../model/errors.js";
import { showName } from "../../model/wording.js";
import { renderNotice, renderProblem, renderPullRequest } from "../../reporters/markdown.js";
import { type GitHub, hasStatus } from "../client.js";
import { addComment } from "../comments.js";
import { createCommit, createTree, moveBranch, tipOf } from "../commits.js";
import { asBot } from "../identity.js";
import type { Job } from "../job.js";
import { WORKFLOW_FOLDER } from "../names.js";
import { addToSummary, orWarn, type Page, signed, updateReport } from "../publish.js";
import { type Decision, decide } from "./decision.js";
import { type Reviewed, refuseWithoutWriteAccess, reviewedCheck, reviewedPull } from "./evidence.js";
import { type ApprovalRequest, Refusal } from "./request.js";

export interface Gate {
  repository: Repository;
  /** The project's folder and config, by their paths in the repository. */
  folder: string;
  config: string;
  /** The names of the gate's workflow file, and of the check that its job makes. */
  workflow: string;
  check: string;
}

/** Says in the thread what came of the request. A refusal or an error is thrown as well. */
export async function answer(request: ApprovalRequest, gate: Gate, job: Job): Promise<void> {
  const reply = (github: GitHub, page: Page): Promise<void> => {
    addToSummary(page, job.env, job);
    return orWarn("No reply is posted", job, () =>
      addComment(github, job, request.pull, signed(page, { folder: gate.folder }, job)),
    );
  };
  const explaining = <T>(github: GitHub, work: Promise<T>): Promise<T> =>
    work.catch(async (error) => {
      if (error instanceof UserError) await reply(github, (most) => renderProblem("not approved", error, most));
      throw error;
    });

  // No token is minted for someone who may not approve.
  await explaining(job.github, refuseWithoutWriteAccess(job, request));
  await asBot(job, async (github) => {
    const [title, ...lines] = await explaining(github, approve(github, request, gate, job));
    for (const line of lines) job.tell(line);
    await reply(github, (most) => renderNotice(title!, lines, most));
  });
}

/** Resolves to a title, and to sentences on what was done. */
async function approve(github: GitHub, request: ApprovalRequest, gate: Gate, job: Job): Promise<string[]> {
  const reviewed = await reviewedPull(job, request);
  const checkFile = await reviewedCheck(job, request, reviewed, gate.workflow);
  const decision = await decisionOn(reviewed, checkFile, request, gate);
  const approved = shortCommit(reviewed.head);
  if (!decision) return ["nothing to approve", `No scenario of commit ${approved} has runs that its baseline lacks.`];

  const commit = await push(github, job, reviewed, decision, request.login);
  const page: Page = (most) => renderPullRequest(decision.report, {}, most);
  await updateReport(page, request.pull, { folder: gate.folder, commit }, job);
  const done = `${showName(request.login)} approved the runs of commit ${approved}, and commit ${shortCommit(commit)} has them.`;
  const lines = ["approved", `${done} Pull before you push again.`, ...decision.outcomes];
  await markGreen(job, gate.check, commit, page).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    lines.push(`The check could not be marked, so push again to run it. ${error.message}`);
  });
  return lines;
}

function decisionOn(
  { head, baseBranch }: Reviewed,
  checkFile: Uint8Array,
  { words }: ApprovalRequest,
  { repository, config, workflow }: Gate,
): Promise<Decision | undefined> {
  if (!repository.commitOf(head))
    throw new UserError(`${shortCommit(head)} is not in this clone. The workflow must check out with fetch-depth: 0.`);
  const question = { config, workflow: posix.join(WORKFLOW_FOLDER, workflow), checkFile, words };
  return withSnapshot(repository, startOf(repository, `refs/remotes/origin/${baseBranch}`, head), (start) =>
    withSnapshot(repository, head, (tip) => decide({ ...question, base: start, head: tip })),
  );
}

async function push(github: GitHub, job: Job, reviewed: Reviewed, { files }: Decision, login: string): Promise<string> {
  const { branch, head: parent } = reviewed;
  const tree = await createTree(github, job, parent, files);
  // It names no scenario, since GitHub acts on some words in a commit's message.
  const message = `Approve the agent's new behaviour\n\nThe baselines take the runs of ${parent}.\n\nApproved-by: ${login}`;
  const commit = await createCommit(github, job, { parent, tree, message });
  const moved = new Refusal("The branch has moved since that check. Read the next report, then comment again.");
  // A branch that was set back would take the commit, and get back what was removed from it.
  if ((await tipOf(github, job, branch)) !== parent) throw moved;
  await moveBranch(github, job, branch, commit).catch(async (error) => {
    throw hasStatus(error, 409, 422) && (await tipOf(github, job, branch)) !== parent ? moved : error;
  });
  return commit;
}

/** A commit by the workflow's token starts no check. This one is by that token too, as a required check may demand. */
async function markGreen({ github, repo, runUrl }: Job, name: string, head_sha: string, page: Page): Promise<void> {
  await github.request("POST /repos/{owner}/{repo}/check-runs", {
    ...repo,
    name,
    head_sha,
    status: "completed",
    conclusion: "success",
    details_url: runUrl,
    // The limit of 65,535 is in bytes here.
    output: { title: "Approved, and judged again", summary: page(21_000) },
  });
}
