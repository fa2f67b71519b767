import { type ApproveOptions, approveRuns } from "../../check/approve/approve.js";
import { pullRequestOf } from "../deliver.js";
import type { InputFlags } from "../flags.js";
import { EXIT, type Io, tell } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface ApproveFlags extends InputFlags, ApproveOptions {
  pr?: number;
}

export async function approve(words: string[], flags: ApproveFlags, io: Io): Promise<number> {
  const approved = await approveRuns(words, flags, workspaceOf(flags, io));
  if (approved === "refused") return EXIT.regression;
  if (!approved.length) tell(io, "There is nothing new to approve.");
  else if (flags.pr) await (await pullRequestOf(flags, io))!.postApproval(approved);
  else tell(io, "Commit the baselines with your change.");
  return EXIT.pass;
}
