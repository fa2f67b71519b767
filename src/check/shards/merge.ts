import { join } from "node:path";
import { globSync } from "tinyglobby";
import { UserError } from "../../core/errors.js";
import type { CheckRecord } from "../../core/schemas/check-record.js";
import type { Project } from "../../project/config/project.js";
import { readCheck, shardFolder } from "../../project/store/checks.js";
import { kindOf } from "../../project/store/folders.js";
import type { Workspace } from "../../project/workspace.js";
import { workingFilesOf } from "../running/set-up.js";
import { loadSuite, reopenProject, type Suite } from "../suite.js";
import { joinShards } from "./join.js";
import { whyCodeDiffers } from "./revision.js";

export interface MergedShards {
  files: string[];
  /** The record of the whole check. */
  record: CheckRecord;
  suite: Suite;
  project: Project;
}

/**
 * Reads the shards in the files or folders that `paths` name, or else those in the store. It refuses shards that were
 * made of other code, baselines or settings than this checkout has.
 */
export async function mergeShards(paths: readonly string[], workspace: Workspace): Promise<MergedShards> {
  const defaultFolder = shardFolder(workspace.store);
  const files = paths.length
    ? paths.flatMap((path) => (kindOf(path) === "folder" ? filesIn(path) : path))
    : filesIn(defaultFolder);
  if (!files.length)
    throw new UserError(
      `${paths[0] ?? defaultFolder} holds no shard. Give the files that "agentdiff check --shard" wrote.`,
    );
  const shards: [string, CheckRecord][] = [];
  for (const file of files) shards.push([file, await readCheck(file, workspace.root)]);
  const record = joinShards(shards);

  const { project, scenarioNamed } = await reopenProject(record, workspace);
  const working = workingFilesOf(project, workspace, ...files);
  // One shard's agent may write a file after another shard has noted that file's content.
  const written = shards.flatMap(([, { code }]) => code?.written ?? []);
  for (const [file, shard] of shards) {
    const code = shard.code && { ...shard.code, written };
    const reason = whyCodeDiffers({ ...shard, code }, project.root, workspace.env, working);
    if (reason) throw new UserError(`${file} is of other code than this. ${reason} Run the shards again.`);
  }
  const suite = await loadSuite(record.suite.map(scenarioNamed), project, record.flags, workspace);
  if (suite.digest !== record.plan)
    throw new UserError("The shards had other baselines or settings than these. Merge in a checkout of their commit.");
  return { files, record, suite, project };
}

/** Subfolders are searched too, since CI unpacks each artifact into a folder of its own. */
function filesIn(folder: string): string[] {
  const files = globSync("**/*.json", { cwd: folder });
  return files.sort().map((file) => join(folder, file));
}
