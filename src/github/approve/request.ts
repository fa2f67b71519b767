// Reads the comment that asks for an approval. It comes from the event's file, so no shell ever sees it.
import * as z from "zod";
import { loadDocument } from "../../adapters/load.js";
import { UserError, within } from "../../model/errors.js";
import { validate } from "../../model/validate.js";
import type { Environment } from "../../redaction/redactor.js";
import { APPROVE_COMMENT } from "../names.js";

const eventSchema = z.object({
  action: z.string(),
  issue: z.object({ number: z.int(), pull_request: z.object({}).nullish() }),
  comment: z.object({
    body: z.string(),
    created_at: z.iso.datetime({ offset: true }),
    user: z.object({ login: z.string(), type: z.string() }),
  }),
});

/** Quoted as a shell would have it, which is how reports print them. */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;
const QUOTING = /'([^']*)'|"([^"]*)"|\\(.)/g;

export interface ApprovalRequest {
  pull: number;
  login: string;
  madeAt: string;
  /** Each is a scenario, or the start of the reviewed commit. */
  words: string[];
}

/** Resolves to the request, or to why this job has nothing to do. `folder` is the project's path in the repository. */
export async function readRequest(env: Environment, folder: string): Promise<ApprovalRequest | string> {
  const path = env.GITHUB_EVENT_PATH;
  if (env.GITHUB_EVENT_NAME !== "issue_comment" || !path)
    throw new UserError('This command is for a workflow on issue_comment. On your machine, run "agentdiff approve".');
  const { data } = await loadDocument(path);
  const { action, issue, comment } = within(path, () => validate(eventSchema, data));
  if (action !== "created" || !issue.pull_request) return "It is no new comment on a pull request.";
  if (comment.user.type !== "User") return "A bot cannot approve.";

  const [line = ""] = comment.body.split(/\r?\n/, 1);
  const [first, second, ...words] = (line.match(WORD) ?? []).map((word) => word.replace(QUOTING, "$1$2$3"));
  if (`${first} ${second}`.toLowerCase() !== APPROVE_COMMENT) return `The comment is not ${APPROVE_COMMENT}.`;
  const flag = words.indexOf("--project");
  const [, project = folder] = flag === -1 || flag === words.length - 1 ? [] : words.splice(flag, 2);
  if (project.replace(/^\.(?:\/|$)|\/$/g, "") !== folder) return "The comment is for another project.";
  return { pull: issue.number, login: comment.user.login, madeAt: comment.created_at, words };
}

/** An approval that must not be given, as against one that could not be. */
export class Refusal extends UserError {}
