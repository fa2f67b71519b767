import { join } from "node:path";
import { Controls } from "./controls/controls.js";
import { verdictOn } from "../gate/check-report.js";
import { paidRunsOf, projectOf, runnerOf, withFlags, workingFilesOf } from "./running/set-up.js";
import { namesInShard } from "./shards/join.js";
import { checkoutRevision, statedCommit } from "./shards/revision.js";
import { examine } from "./stages/live.js";
import { baseCommitOf } from "../ci/gate-changes/since-base.js";
import { listed, showName } from "../core/display.js";
import { UserError } from "../core/errors.js";
import { type Shard, WHOLE } from "../gate/plan.js";
import { chooseScenarios } from "../project/config/project.js";
import { withRecordedScenarios } from "../project/config/recorded.js";
import { uncheckedBaselines } from "../project/config/strays.js";
import { writeReadable } from "../project/store/baselines.js";
import { type CheckRecord, checkPieces, saveLastCheck, shardFolder } from "../project/store/checks.js";
import { warnOfUnmerged } from "../project/unmerged-recordings.js";
import { type ConclusionFlags, conclude, occasionOf, suiteOf } from "../cli/check-output.js";
import { deliverVerdict, exitCodeOf } from "../cli/deliver.js";
import type { AgentFlags, SuiteFlags } from "../cli/flags.js";
import { failsOnInconclusive, flagSettings, type GateFlags } from "../cli/gate-flags.js";
import { type Io, print, tell } from "../cli/io.js";
import { storeOf } from "../cli/workspace.js";

interface CheckFlags extends AgentFlags, SuiteFlags, GateFlags, ConclusionFlags {
  live?: boolean;
  offline?: boolean;
  fresh?: boolean;
  shard?: Shard;
}

export async function check(words: string[], flags: CheckFlags, io: Io): Promise<number> {
  if (io.args.includes("--"))
    throw new UserError('check takes scenarios, not a command. Record it first: "agentdiff record -- COMMAND".');
  if (flags.shard && flags.refreshCassettes)
    throw new UserError("A shard cannot tell whether the suite passed. Give --refresh-cassettes to merge.");
  if (flags.shard && (flags.pr ?? flags.baselineConfig) !== undefined)
    throw new UserError("A shard has only a part of the report. Give --pr and --baseline-config to merge.");
  const project = await withRecordedScenarios(await projectOf(flags, words, io));
  const scenarios = chooseScenarios(project, words, flags.tag).map((scenario) => withFlags(scenario, flags));
  const inputs = scenarios.map(({ baselinePath }) => baselinePath);
  const occasion = await occasionOf(project, { words, inputs }, flags, io);
  const [overrides, failOnInconclusive] = [flagSettings(flags), failsOnInconclusive(flags)];
  const suite = await suiteOf(scenarios, project, overrides, flags, io);
  warnOfUnmerged(scenarios, project, io);
  const [names, shard] = [[...suite.members.keys()], flags.shard ?? WHOLE];

  const commit = statedCommit(io.env) ?? (flags.shard ? checkoutRevision(project.root, io.env) : null);
  const runner = await runnerOf(project, flags, io);
  const paid = paidRunsOf("check", runner, workingFilesOf(project, flags, io, occasion.out), flags, io);
  const controls = new Controls(runner, project, baseCommitOf(flags, io));
  const seen = await examine(suite, namesInShard(names, shard), runner, {
    mode: flags.live ? "live" : flags.offline ? "offline" : "replay first",
    paid,
    shard,
    controls,
    tell: (line) => tell(io, line),
  }).finally(controls.dispose);
  const { strays, others = [] } = words.length || flags.tag || flags.pack ? {} : await uncheckedBaselines(project);
  if (others.length)
    seen.notes.push(`Not checked, since no scenario runs them: the baselines of ${listed(others.map(showName))}.`);
  const record: CheckRecord = {
    checked_at: new Date().toISOString(),
    commit,
    code: paid.watch.look(),
    shard,
    suite: names,
    suite_files: [...new Set(scenarios.flatMap(({ suite }) => suite?.fromRoot ?? []))],
    pack: flags.pack,
    stray_baselines: strays,
    plan: suite.digest,
    flags: overrides,
    fail_on_inconclusive: failOnInconclusive,
    spent: runner.ledger.spent,
    ...seen,
  };
  await runner.stopIfInterrupted();
  if (!flags.shard) return conclude(record, suite, project, occasion, flags, io);

  const { format, out } = occasion;
  const store = storeOf(flags, io);
  const report = verdictOn(record, suite);
  const pieces = checkPieces(record, project.root, report);
  const file = out ?? join(shardFolder(store), `${shard.index}-of-${shard.count}.json`);
  await saveLastCheck(store, record, project.root);
  await writeReadable(file, pieces);
  if (format === "json") await print(io, pieces);
  else await deliverVerdict(report, { format, out: undefined, failOnInconclusive }, flags, io);
  tell(io, `Shard ${shard.index}/${shard.count} is in ${file}. Give every shard's file to "agentdiff merge".`);
  return exitCodeOf(report, failOnInconclusive, flags);
}
