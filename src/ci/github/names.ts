// The names that the generated workflows and the bot must agree on.

import { sha256 } from "../../core/digest.js";

export const WORKFLOW_FOLDER = ".github/workflows";
export const ARTIFACT = "agentdiff-check";
export const APPROVE_COMMENT = "/agentdiff approve";

/**
 * Returns the name of a project's workflow, which also names its file and its check. `folder` is the project's path in
 * the repository.
 */
export function gateName(folder: string): string {
  if (!folder) return "agentdiff";
  const words = folder.toLowerCase().match(/[a-z\d_]+/g) ?? [];
  // The folders `a/b` and `a-b` have the same words, so a name that could come from several folders gets a hash too.
  const isWhole = words.join("/") === folder && folder.length <= 40 && words.at(-1) !== "approve";
  const mark = isWhole ? [] : [sha256(folder).slice(0, 6)];
  return ["agentdiff", words.join("-").slice(0, 40), ...mark].filter(Boolean).join("-");
}

export function gateWorkflow(folder: string): string {
  return `${gateName(folder)}.yml`;
}

export function approveWorkflow(folder: string): string {
  return `${gateName(folder)}-approve.yml`;
}
