import { approveFromComment, commitRenewedCassettes } from "../../ci/github/workflow-steps.js";
import type { StoreFlags } from "../flags.js";
import { EXIT, EXIT_BY_STATUS, type Io, jobLogOf } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface BotFlags extends StoreFlags {
  workflow?: string;
  check?: string;
  tag?: string[];
}

export async function approve(selection: string[], flags: BotFlags, io: Io): Promise<number> {
  const options = { workflow: flags.workflow, check: flags.check, selection, tags: flags.tag };
  return EXIT_BY_STATUS[await approveFromComment(options, workspaceOf(flags, io), jobLogOf(io))];
}

export async function refresh(flags: StoreFlags, io: Io): Promise<number> {
  await commitRenewedCassettes(workspaceOf(flags, io), jobLogOf(io));
  return EXIT.pass;
}
