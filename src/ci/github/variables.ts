import type { Environment } from "../../core/environment.js";

/** Gives the path in the repository of the workflow that is running, or an empty list outside GitHub Actions. */
export function runningWorkflow(env: Environment): string[] {
  return /\.github\/workflows\/[^/]+?\.ya?ml(?=@)/.exec(env.GITHUB_WORKFLOW_REF ?? "") ?? [];
}
