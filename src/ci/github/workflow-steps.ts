// The work of `agentdiff github`: the steps of the workflows that `init` writes.

import { basename, posix } from "node:path";
import type { Status } from "../../core/schemas/report.js";
import { CONFIG_NAME } from "../../project/config/find.js";
import { Repository } from "../../project/git/repository.js";
import type { Workspace } from "../../project/workspace.js";
import { answerRequest } from "./approve/bot.js";
import { Refusal, readRequest } from "./approve/request.js";
import { type JobLog, openJob } from "./job.js";
import { gateName, gateWorkflow } from "./names.js";
import { commitCassettes } from "./refresh.js";

export interface BotOptions {
  /** The gate's workflow, and the name of its job. Both default to what `init` writes. */
  workflow?: string;
  check?: string;
  /** The scenarios or suites, and the tags, that the gate's own check is given. */
  selection: string[];
  tags?: string[];
}

/** Answers an "/agentdiff approve" comment. The status is "fail" if the approval is refused. */
export async function approveFromComment(options: BotOptions, workspace: Workspace, log: JobLog): Promise<Status> {
  const { repository, folder } = checkoutOf(workspace);
  const request = await readRequest(workspace.env, repository.top, folder);
  if (typeof request === "string") {
    workspace.tell(`${request} There is nothing to do.`);
    return "pass";
  }
  const { workflow = gateWorkflow(folder), check = gateName(folder), selection, tags = [] } = options;
  const config = posix.join(folder, basename(workspace.options.config ?? CONFIG_NAME));
  try {
    await answerRequest(
      request,
      { repository, folder, config, workflow, check, selection, tags },
      openJob(workspace.env, log),
    );
    return "pass";
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    for (const line of [`Not approved. ${error.message}`, ...error.details]) workspace.tell(line);
    return "fail";
  }
}

export async function commitRenewedCassettes(workspace: Workspace, log: JobLog): Promise<void> {
  const { repository, folder } = checkoutOf(workspace);
  await commitCassettes(openJob(workspace.env, log), repository, folder);
}

function checkoutOf({ root, env }: Workspace): { repository: Repository; folder: string } {
  const repository = Repository.open(root, env, "This command");
  return { repository, folder: repository.pathOf(root)! };
}
