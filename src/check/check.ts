// The work of `check`, from the chosen scenarios to the finished report.

import { join } from "node:path";
import { listed, showName } from "../core/display.js";
import type { CheckRecord } from "../core/schemas/check-record.js";
import type { GateChange, SuiteReport } from "../core/schemas/report.js";
import type { Settings } from "../core/schemas/settings.js";
import { type Shard, WHOLE_SUITE } from "../gate/verdict/plan.js";
import { uncheckedBaselines } from "../project/config/strays.js";
import { writeWithinSizeLimit } from "../project/store/baselines.js";
import { renderCheckFile, saveLastCheck, shardFolder } from "../project/store/checks.js";
import { writeCassette } from "../project/store/recordings.js";
import { warnOfUnmerged } from "../project/unmerged-recordings.js";
import type { Workspace } from "../project/workspace.js";
import { Controls } from "./controls/controls.js";
import type { Selection } from "./running/selection.js";
import { paidRunsOf, type RunOptions, runnerOf, workingFilesOf } from "./running/set-up.js";
import { namesInShard } from "./shards/join.js";
import { checkoutRevision, commitFromCi } from "./shards/revision.js";
import type { CheckMode } from "./stages/options.js";
import { runStages } from "./stages/stages.js";
import { type LoadedBaseline, loadSuite, reportOf, type Suite } from "./suite.js";
import type { Checked } from "./why/why.js";

export interface CheckOptions extends RunOptions, VerdictOptions {
  mode: CheckMode;
  /** The gate's flags, in the config's shape. */
  overrides: Settings;
  failOnInconclusive: boolean;
  /** The commit that --base-ref stands for. It is the first choice for a control. */
  baseCommit: string | undefined;
  shard?: Shard;
  /** If this is set and the check blocks, the report says which part of the change did it. */
  why?: boolean;
  /** The file that the report or the shard goes to. Writing it does not count as a change to the agent. */
  out: string | undefined;
}

export interface VerdictOptions {
  gateChanges: GateChange[] | undefined;
  /** The commit that is checked out, and the key of its comment. The bot needs both to answer an approval. */
  head: string | undefined;
  reportKey: string | undefined;
  renewsCassettes?: boolean;
}

export interface CheckResult {
  report: SuiteReport;
  record: CheckRecord;
  /** A shard has only a part of the verdict, and writes this file for `merge`. */
  shardFile?: { path: string; pieces: string[] };
}

export async function runCheck(
  selection: Selection,
  options: CheckOptions,
  workspace: Workspace,
): Promise<CheckResult> {
  const { project, scenarios } = selection;
  const suite = await loadSuite(scenarios, project, options.overrides, workspace);
  warnOfUnmerged(scenarios, workspace);
  const record = await makeCheckRecord(selection, suite, options, workspace);
  if (!options.shard) {
    const report = await concludeCheck(record, suite, options, workspace);
    return {
      record,
      report: options.why ? await withWhy({ project, suite, record, report }, options, workspace) : report,
    };
  }

  const { index, count } = options.shard;
  const report = reportOf(record, suite, { spent: record.spent, cassettes: "list outdated" });
  const pieces = renderCheckFile(record, project.root, report);
  const path = options.out ?? join(shardFolder(workspace.store), `${index}-of-${count}.json`);
  await saveLastCheck(workspace.store, record, project.root);
  await writeWithinSizeLimit(path, pieces);
  return { record, report, shardFile: { path, pieces } };
}

/** The search has what is left of the check's budget. */
async function withWhy(
  checked: Checked,
  { budget, timeout }: CheckOptions,
  workspace: Workspace,
): Promise<SuiteReport> {
  const [{ explainCheck }, { report, record }] = [await import("./why/why.js"), checked];
  const left = budget === undefined ? undefined : Math.max(0, budget - record.spent.cost_usd);
  const why = await explainCheck(checked, { budget: left, timeout }, workspace);
  return why ? { ...report, why } : report;
}

/** Makes the replays and live runs, and gathers all that a verdict or an approval needs to know of them. */
async function makeCheckRecord(
  { project, scenarios, isWholeProject }: Selection,
  suite: Suite,
  options: CheckOptions,
  workspace: Workspace,
): Promise<CheckRecord> {
  const { mode, shard = WHOLE_SUITE } = options;
  const { env } = workspace;
  const names = [...suite.baselines.keys()];
  const commit = commitFromCi(env) ?? (options.shard ? checkoutRevision(project.root, env) : null);
  const runner = await runnerOf(project, options, workspace);
  const paid = paidRunsOf("check", runner, workingFilesOf(project, workspace, options.out), options, workspace);
  const controls = new Controls(runner, project, options.baseCommit);
  const stageOptions = { mode, runner, paid, shard, controls };
  const made = await runStages(suite, namesInShard(names, shard), stageOptions)
    // A control's service runs in the checkout, so it is stopped first.
    .finally(runner.stopServices)
    .finally(controls.dispose);
  const { strays, others = [] } = isWholeProject ? await uncheckedBaselines(project) : {};
  if (others.length)
    made.notes.push(`Not checked, since no scenario runs them: the baselines of ${listed(others.map(showName))}.`);
  const record: CheckRecord = {
    checked_at: new Date().toISOString(),
    commit,
    code: paid.watch.update(),
    shard,
    suite: names,
    suite_files: [...new Set(scenarios.flatMap(({ suite }) => suite?.fromRoot ?? []))],
    pack: options.pack,
    stray_baselines: strays,
    plan: suite.digest,
    flags: options.overrides,
    fail_on_inconclusive: options.failOnInconclusive,
    spent: runner.ledger.spent,
    ...made,
  };
  await runner.stopIfInterrupted();
  return record;
}

/** Stores the record for `approve`, gets the report from the gate, and writes the cassettes that it renews. */
export async function concludeCheck(
  record: CheckRecord,
  suite: Suite,
  { gateChanges, head, reportKey, renewsCassettes }: VerdictOptions,
  { store, root }: Workspace,
): Promise<SuiteReport> {
  await saveLastCheck(store, { ...record, head, pr_key: reportKey }, root);
  const cassettes = renewsCassettes ? "renew" : "list outdated";
  const report = reportOf(record, suite, { spent: record.spent, cassettes, gateChanges });
  const renewed = new Set(report.refreshed_cassettes);
  for (const { name, cassette } of record.scenarios.filter(({ name }) => renewed.has(name))) {
    const { scenario, file } = suite.baselines.get(name) as LoadedBaseline;
    writeCassette(scenario.baselinePath, cassette!, file);
  }
  return report;
}
