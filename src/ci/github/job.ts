// Reads what GitHub Actions tells a job about itself.

import { showValue } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { connect, type GitHub } from "./client.js";

/** `tell` writes a line of text to the job's log, and `command` writes a workflow command that the runner obeys. */
export interface JobLog {
  tell(line: string): void;
  command(line: string): void;
}

export interface Job extends JobLog {
  env: Environment;
  apiUrl: string;
  /** This has the shape of a request's parameters, so that it can be spread into them. */
  repo: { owner: string; repo: string };
  /** This client uses the workflow's own token. */
  github: GitHub;
  runUrl: string | undefined;
}

export function openJob(env: Environment, { tell, command }: JobLog): Job {
  const [, owner, repo] = /^([\w.-]+)\/([\w.-]+)$/.exec(env.GITHUB_REPOSITORY?.trim() ?? "") ?? [];
  if (!owner || !repo) throw new UserError("GITHUB_REPOSITORY must name the repository, as OWNER/NAME.");
  const token = (env.AGENTDIFF_GITHUB_TOKEN || env.GITHUB_TOKEN || env.GH_TOKEN)?.trim();
  if (!token) throw new UserError("There is no token. Set AGENTDIFF_GITHUB_TOKEN or GITHUB_TOKEN.");
  // The token is checked here, because the error for a header that cannot be sent would quote it.
  if (/[^\x21-\x7e]/.test(token)) throw new UserError("The GitHub token holds a space or the like. Set it again.");
  const server = urlIn(env, "GITHUB_SERVER_URL") ?? "https://github.com";
  const apiUrl = urlIn(env, "GITHUB_API_URL") ?? apiUrlOf(new URL(server));
  const runUrl = /^\d+$/.test(env.GITHUB_RUN_ID ?? "")
    ? `${server}/${owner}/${repo}/actions/runs/${env.GITHUB_RUN_ID}`
    : undefined;
  return { env, apiUrl, repo: { owner, repo }, github: connect(apiUrl, token, tell), runUrl, tell, command };
}

export function urlIn(env: Environment, variable: string): string | undefined {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text).href.replace(/\/+$/, "");
  throw new UserError(`${variable} is ${showValue(text)}. It must start with https://.`);
}

/** An enterprise's token must not go to github.com. */
function apiUrlOf({ hostname, origin }: URL): string {
  return hostname === "github.com" || hostname.endsWith(".ghe.com") ? `https://api.${hostname}` : `${origin}/api/v3`;
}
