// What the generated workflows and the bot must agree on.
import { sha256 } from "../../core/digest.js";

export const WORKFLOW_FOLDER = ".github/workflows";
export const ARTIFACT = "agentdiff-check";
export const APPROVE_COMMENT = "/agentdiff approve";

/** The name of a project's workflow, its file and its check. `folder` is its path in the repository. */
export function gateName(folder: string): string {
  if (!folder) return "agentdiff";
  const words = folder.toLowerCase().match(/[a-z\d_]+/g) ?? [];
  // Only a name that leads back to one folder goes without a mark of it.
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
