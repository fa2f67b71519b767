// Reads the comment that asks for an approval. It comes from the event's file, so no shell ever sees it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { loadDocument } from "../../../adapters/load.js";
import type { Environment } from "../../../core/environment.js";
import { UserError, withErrorPlace } from "../../../core/errors.js";
import { validate } from "../../../core/validate.js";
import { APPROVE_COMMENT, approveWorkflow, WORKFLOW_FOLDER } from "../names.js";

const eventSchema = z.object({
  action: z.string(),
  issue: z.object({ number: z.int(), pull_request: z.object({}).nullish() }),
  comment: z.object({
    body: z.string(),
    created_at: z.iso.datetime({ offset: true }),
    user: z.object({ login: z.string(), type: z.string() }),
  }),
});

/** A word is quoted as in a shell, which is how reports print it. */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;
const QUOTING = /'([^']*)'|"([^"]*)"|\\(.)/g;

export interface ApprovalRequest {
  pull: number;
  login: string;
  madeAt: string;
  /** The words after the command. Each is a scenario's name, or the start of the reviewed commit's hash. */
  words: string[];
  /** This is set if the comment names a project that no bot answers for. */
  unknownProject?: string;
}

/**
 * Resolves to the request, or to a sentence on why this job has nothing to do. `folder` is the project's path in the
 * repository.
 */
export async function readRequest(env: Environment, top: string, folder: string): Promise<ApprovalRequest | string> {
  const path = env.GITHUB_EVENT_PATH;
  if (env.GITHUB_EVENT_NAME !== "issue_comment" || !path)
    throw new UserError('This command is for a workflow on issue_comment. On your machine, run "agentdiff approve".');
  const { data } = await loadDocument(path);
  const { action, issue, comment } = withErrorPlace(path, () => validate(eventSchema, data));
  if (action !== "created" || !issue.pull_request) return "It is no new comment on a pull request.";
  if (comment.user.type !== "User") return "A bot cannot approve.";

  const [, rest] = new RegExp(`^${APPROVE_COMMENT}\\b[,.!]?(.*)`, "i").exec(comment.body) ?? [];
  if (rest === undefined) return `The comment is not ${APPROVE_COMMENT}.`;
  const typed = rest.replace(" --project=", " --project ").match(WORD) ?? [];
  const words = typed.map((word) => word.replace(QUOTING, "$1$2$3"));
  const flag = words.indexOf("--project");
  const [, named = folder] = flag === -1 ? [] : words.splice(flag, 2);
  const request = { pull: issue.number, login: comment.user.login, madeAt: comment.created_at, words };
  const project = named.replace(/^\.(?:\/|$)|\/$/g, "");
  if (project === folder) return request;
  const isGated = existsSync(join(top, WORKFLOW_FOLDER, approveWorkflow(project)));
  return isGated ? "The comment is for another project." : { ...request, unknownProject: named };
}

/** This error means that the approval must not be given. Any other error means that it could not be. */
export class Refusal extends UserError {}
