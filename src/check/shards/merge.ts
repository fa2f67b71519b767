import { join } from "node:path";
import { globSync } from "tinyglobby";
import { workingFilesOf } from "../running/set-up.js";
import { joinShards } from "./join.js";
import { whyOfOtherCode } from "./revision.js";
import { UserError } from "../../core/errors.js";
import { type CheckRecord, readCheck, shardFolder } from "../../project/store/checks.js";
import { kindOf } from "../../project/store/folders.js";
import { type ConclusionFlags, conclude, occasionOf, reopen, suiteOf, suitesOf } from "../../cli/check-output.js";
import type { Io } from "../../cli/io.js";
import { rootOf, storeOf } from "../../cli/workspace.js";

export async function merge(words: string[], flags: ConclusionFlags, io: Io): Promise<number> {
  const usual = shardFolder(storeOf(flags, io));
  const files = words.length
    ? words.flatMap((word) => (kindOf(word) === "folder" ? filesIn(word) : word))
    : filesIn(usual);
  if (!files.length)
    throw new UserError(`${words[0] ?? usual} holds no shard. Give the files that "agentdiff check --shard" wrote.`);
  const shards: [string, CheckRecord][] = [];
  for (const file of files) shards.push([file, await readCheck(file, rootOf(flags))]);
  const record = joinShards(shards);

  const { project, scenarioNamed } = await reopen(record, flags, io);
  const working = workingFilesOf(project, flags, io, ...files);
  // One shard's agent may write a file after another shard has noted it.
  const written = shards.flatMap(([, { code }]) => code?.written ?? []);
  for (const [file, shard] of shards) {
    const reason = whyOfOtherCode(
      { ...shard, code: shard.code && { ...shard.code, written } },
      project.root,
      io.env,
      working,
    );
    if (reason) throw new UserError(`${file} is of other code than this. ${reason} Run the shards again.`);
  }
  const suite = await suiteOf(record.suite.map(scenarioNamed), project, record.flags, flags, io);
  if (suite.digest !== record.plan)
    throw new UserError("The shards had other baselines or settings than these. Merge in a checkout of their commit.");
  return conclude(
    record,
    suite,
    project,
    await occasionOf(project, { words: suitesOf(record, flags), inputs: files }, flags, io),
    flags,
    io,
  );
}

/** CI unpacks each artifact into a folder of its own. */
function filesIn(folder: string): string[] {
  const files = globSync("**/*.json", { cwd: folder });
  return files.sort().map((file) => join(folder, file));
}
