import { concludeCheck } from "../../check/check.js";
import { mergeShards } from "../../check/shards/merge.js";
import { suiteFilesOf } from "../../check/suite.js";
import { deliverCheck, type VerdictFlags, verdictOptionsOf } from "../check-output.js";
import { destinationOf } from "../deliver.js";
import type { Io } from "../io.js";
import { workspaceOf } from "../workspace.js";

export async function merge(words: string[], flags: VerdictFlags, io: Io): Promise<number> {
  const workspace = workspaceOf(flags, io);
  const { files, record, suite, project } = await mergeShards(words, workspace);
  const destination = destinationOf(flags, project.settings, files);
  const options = await verdictOptionsOf(project, suiteFilesOf(record, workspace), flags, workspace);
  return deliverCheck(await concludeCheck(record, suite, options, workspace), record, destination, flags, io);
}
