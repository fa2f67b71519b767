import { sha256 } from "../../core/digest.js";
import { type GitHub, GitHubError, hasStatus } from "./client.js";
import type { Job } from "./job.js";

const COMMENTS = "/repos/{owner}/{repo}/issues/{issue_number}/comments";

export async function addComment(github: GitHub, { repo }: Job, pull: number, body: string): Promise<void> {
  await github.request(`POST ${COMMENTS}`, { ...repo, issue_number: pull, body });
}

/**
 * Edits the bot's comment for `key`, or adds one. The key tells apart the reports in one pull request, such as those of
 * a monorepo's projects.
 */
export async function upsertComment(github: GitHub, job: Job, pull: number, key: string, text: string): Promise<void> {
  const marker = `<!-- agentdiff report ${sha256(key).slice(0, 12)} -->`;
  const body = `${marker}\n${text}`;
  const write = async (): Promise<void> => {
    const comment_id = await ownComment(github, job, pull, marker);
    if (comment_id === undefined) return addComment(github, job, pull, body);
    try {
      await github.request("PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}", {
        ...job.repo,
        comment_id,
        body,
      });
    } catch (error) {
      // The comment has just been deleted, or it is another bot's.
      if (!hasStatus(error, 403, 404)) throw error;
      await addComment(github, job, pull, body);
    }
  };
  // A post that got no answer may have been made, so the second try looks for it first.
  await write().catch((error) => {
    if (error instanceof GitHubError && error.status >= 500 && error.method === "POST") return write();
    throw error;
  });
}

/**
 * Finds the bot's own comment with this marker. The author matters: anyone can write the marker, and could then edit a
 * verdict that was put into their comment.
 */
async function ownComment(github: GitHub, { repo }: Job, pull: number, marker: string): Promise<number | undefined> {
  const marked = await github.paginate(`GET ${COMMENTS}`, { ...repo, issue_number: pull, per_page: 100 }, ({ data }) =>
    data.filter(({ body }) => body?.startsWith(marker)),
  );
  const me = marked.some(({ user }) => user?.type !== "Bot") ? await loginOf(github) : undefined;
  const own = marked.findLast(({ user }) => (me ? user?.login === me : user?.type === "Bot"));
  return own && Number(own.id);
}

/** Resolves to undefined for the token of a workflow or an App, which belongs to no user. */
async function loginOf(github: GitHub): Promise<string | undefined> {
  try {
    return (await github.request("GET /user")).data.login;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}
