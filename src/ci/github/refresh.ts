// Commits the cassettes that a check renewed on the default branch, so that later changes replay for free again.
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Repository } from "../../project/git/repository.js";
import { shortCommit } from "../../project/git/snapshot.js";
import { type GitHub, hasStatus } from "./client.js";
import { advanceBranch, createCommit, createTree, moveBranch, tipOf } from "./commits.js";
import { asBot } from "./identity.js";
import type { Job } from "./job.js";
import { gateName } from "./names.js";

const TITLE = "Refresh the agentdiff cassettes";
const REASON = "The agent changed and still passes. With these recordings, checks replay for free again.";

export async function commitCassettes(job: Job, repository: Repository, folder: string): Promise<void> {
  const [, branch] = /^refs\/heads\/(.+)/.exec(job.env.GITHUB_REF ?? "") ?? [];
  if (!branch) throw new UserError("Cassettes are committed only in a job for a branch, which GITHUB_REF names.");
  const paths = renewedCassettes(repository, folder);
  if (!paths.length) return job.tell("No cassette was renewed, so there is nothing to commit.");
  const parent = repository.commitOf("HEAD")!;
  const files = new Map(paths.map((path) => [path, readFileSync(join(repository.top, path))]));

  await asBot(job, async (github) => {
    const tree = await createTree(github, job, parent, files);
    // Without [skip ci], an App's commit would start this job again, and without end if the agent never replays.
    const commit = await createCommit(github, job, { parent, tree, message: `${TITLE} [skip ci]\n\n${REASON}` });
    try {
      if (await advanceBranch(github, job, branch, parent, commit))
        job.tell(`Committed ${counted(paths.length, "cassette")} to ${branch}, as ${shortCommit(commit)}.`);
      else job.tell(`${branch} has moved on, so its next check renews the cassettes.`);
    } catch (error) {
      if (!hasStatus(error, 403, 409, 422)) throw error;
      job.tell(`${branch} takes no direct commit. ${error.message}`);
      const proposed = await createCommit(github, job, { parent, tree, message: `${TITLE}\n\n${REASON}` });
      await openPullRequest(github, job, proposed, { head: `${gateName(folder)}-cassettes`, base: branch });
    }
  });
}

function renewedCassettes(repository: Repository, folder: string): string[] {
  const baselines = posix.join(folder, "baselines");
  const list = (...kinds: string[]): string[] =>
    repository
      .output(["ls-files", "-z", "--exclude-standard", ...kinds, "--", `:(literal)${baselines}`])
      .toString()
      .split("\0");
  const deleted = list("--deleted");
  return list("--modified", "--others").filter(
    (path) => posix.dirname(path) === baselines && path.endsWith(".cassette.json") && !deleted.includes(path),
  );
}

/** Proposes the commit in a pull request. One that is open already is updated, so that there is never a second. */
async function openPullRequest(
  github: GitHub,
  job: Job,
  sha: string,
  { head, base }: { head: string; base: string },
): Promise<void> {
  const { repo } = job;
  if (await tipOf(github, job, head)) await moveBranch(github, job, head, sha, true);
  else await github.request("POST /repos/{owner}/{repo}/git/refs", { ...repo, ref: `refs/heads/${head}`, sha });
  const open = await github.request("GET /repos/{owner}/{repo}/pulls", {
    ...repo,
    head: `${repo.owner}:${head}`,
    base,
  });
  try {
    const pull =
      open.data[0] ??
      (await github.request("POST /repos/{owner}/{repo}/pulls", { ...repo, head, base, title: TITLE, body: REASON }))
        .data;
    job.tell(`The cassettes are in ${pull.html_url}. Merge it to make checks free again.`);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw new UserError(
      `The cassettes are on the branch ${head}. Open a pull request from it, or let workflows create them in the repository's settings.`,
      [error.message],
    );
  }
}
