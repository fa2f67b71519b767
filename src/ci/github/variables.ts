// The variables of GitHub Actions that concern commands which make no request.
import type { Environment } from "../../core/redaction/redactor.js";

/** For an agent, which has no business with the credentials that were meant for agentdiff. */
export function withoutCredentials(env: Environment): Environment {
  const { AGENTDIFF_GITHUB_TOKEN, AGENTDIFF_APP_PRIVATE_KEY, ...rest } = env;
  return rest;
}

/** The running workflow's file, by its path in the repository. */
export function runningWorkflow(env: Environment): string[] {
  return /\.github\/workflows\/[^/]+?\.ya?ml(?=@)/.exec(env.GITHUB_WORKFLOW_REF ?? "") ?? [];
}
