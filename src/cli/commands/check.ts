import { type CheckOptions, runCheck } from "../../check/check.js";
import { selectScenarios } from "../../check/running/selection.js";
import { baseCommitOf } from "../../ci/gate-changes/since-base.js";
import { UserError } from "../../core/errors.js";
import type { Shard } from "../../gate/verdict/plan.js";
import { deliverCheck, type VerdictFlags, verdictOptionsOf } from "../check-output.js";
import { deliverVerdict, destinationOf, exitCodeOf } from "../deliver.js";
import type { AgentFlags, SuiteFlags } from "../flags.js";
import { failsOnInconclusive, type GateFlags, settingsFromFlags } from "../gate-flags.js";
import { type Io, print, tell } from "../io.js";
import { workspaceOf } from "../workspace.js";

interface CheckFlags extends AgentFlags, SuiteFlags, GateFlags, VerdictFlags {
  live?: boolean;
  offline?: boolean;
  fresh?: boolean;
  shard?: Shard;
}

export async function check(words: string[], flags: CheckFlags, io: Io): Promise<number> {
  const { shard } = flags;
  if (io.args.includes("--"))
    throw new UserError('check takes scenarios, not a command. Record it first: "agentdiff record -- COMMAND".');
  if (shard && flags.refreshCassettes)
    throw new UserError("A shard cannot tell whether the suite passed. Give --refresh-cassettes to merge.");
  if (shard && (flags.pr ?? flags.baselineConfig) !== undefined)
    throw new UserError("A shard has only a part of the report. Give --pr and --baseline-config to merge.");
  const workspace = workspaceOf(flags, io);
  const selection = await selectScenarios(words, flags, workspace);
  const { project, scenarios } = selection;
  const baselineFiles = scenarios.map(({ baselinePath }) => baselinePath);
  const destination = destinationOf(flags, project.settings, baselineFiles);
  const options: CheckOptions = {
    ...flags,
    ...(await verdictOptionsOf(project, words, flags, workspace)),
    mode: flags.live ? "live" : flags.offline ? "offline" : "replay first",
    overrides: settingsFromFlags(flags),
    failOnInconclusive: failsOnInconclusive(flags),
    baseCommit: baseCommitOf(flags, workspace),
    out: destination.out,
  };

  const { report, record, shardFile } = await runCheck(selection, options, workspace);
  if (!shardFile) return deliverCheck(report, record, destination, flags, io);

  const [{ format }, { failOnInconclusive }] = [destination, options];
  if (format === "json") await print(io, shardFile.pieces);
  else await deliverVerdict(report, { format, out: undefined, failOnInconclusive }, flags, io);
  tell(
    io,
    `Shard ${shard!.index}/${shard!.count} is in ${shardFile.path}. Give every shard's file to "agentdiff merge".`,
  );
  return exitCodeOf(report, failOnInconclusive, flags);
}
