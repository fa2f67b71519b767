// What `check`, `merge` and `approve` share: the suite that a check is about, and its end.

import { join } from "node:path";
import { oneScenario, type RunFile } from "../adapters/load.js";
import { refreshCassettes, verdictOn } from "../gate/check-report.js";
import { projectOf } from "../check/running/set-up.js";
import { openSuite, type Suite } from "../check/suite.js";
import { projectChanges } from "../ci/gate-changes/since-base.js";
import { showName } from "../core/display.js";
import { UserError, within } from "../core/errors.js";
import { ruleOf } from "../core/rules.js";
import type { Finding, GateChange, SuiteReport } from "../core/schemas/report.js";
import type { Settings } from "../core/schemas/settings.js";
import type { Project, Scenario } from "../project/config/project.js";
import { withRecordedScenarios } from "../project/config/recorded.js";
import { Repository } from "../project/git/repository.js";
import { type CheckRecord, saveLastCheck } from "../project/store/checks.js";
import { loadInput } from "../project/workspace.js";
import type { NextStep } from "../reporters/options.js";
import { type Delivery, deliverVerdict, exitCodeOf, formatOf, type ReportFlags } from "./deliver.js";
import type { InputFlags } from "./flags.js";
import { type Io, warner } from "./io.js";
import { launcherOf } from "./launcher.js";
import { outputFile } from "./output.js";
import { rootOf, storeOf } from "./workspace.js";

export interface ConclusionFlags extends InputFlags, ReportFlags {
  refreshCassettes?: boolean;
}

export function suiteOf(
  scenarios: readonly Scenario[],
  { settings }: Project,
  overrides: Settings,
  flags: InputFlags,
  io: Io,
): Promise<Suite> {
  const load = async (path: string): Promise<RunFile> => {
    const file = await loadInput(path, flags, settings, io);
    return within(path, () => oneScenario(file));
  };
  return openSuite(scenarios, settings, overrides, load, warner(io));
}

export function suitesOf({ suite_files }: CheckRecord, flags: InputFlags): string[] {
  return suite_files.map((file) => join(rootOf(flags), file));
}

/** The project as the check saw it, and its scenarios of these names. */
export async function reopen(
  record: CheckRecord,
  flags: InputFlags,
  io: Io,
): Promise<{ project: Project; scenarioNamed(name: string): Scenario }> {
  const files = suitesOf(record, flags);
  const project = await withRecordedScenarios(await projectOf({ ...flags, pack: record.pack }, files, io));
  const byName = new Map(project.scenarios.map((scenario) => [scenario.name, scenario]));
  const scenarioNamed = (name: string): Scenario => {
    if (byName.has(name)) return byName.get(name)!;
    throw new UserError(`The check ran ${showName(name)}, which is no scenario here. Use the checkout that it ran in.`);
  };
  return { project, scenarioNamed };
}

/** What is settled before any agent runs. */
export interface Occasion extends Delivery {
  changes: GateChange[] | undefined;
  head: string | undefined;
}

export async function occasionOf(
  project: Project,
  { words, inputs }: { words: readonly string[]; inputs: readonly string[] },
  flags: ConclusionFlags,
  io: Io,
): Promise<Occasion> {
  return {
    format: formatOf(flags, project.settings),
    out: outputFile(flags, [flags.config, ...inputs]),
    changes: await projectChanges(project, words, flags, io),
    head: flags.pr ? Repository.find(project.root, io.env)?.commitOf("HEAD") : undefined,
  };
}

/** Resolves to the exit code. */
export async function conclude(
  record: CheckRecord,
  suite: Suite,
  { root }: Project,
  { changes, head, ...delivery }: Occasion,
  flags: ConclusionFlags,
  io: Io,
): Promise<number> {
  await saveLastCheck(storeOf(flags, io), { ...record, head, pr_key: flags.prKey }, root);
  const report = { ...verdictOn(record, suite), gate_changes: changes };
  if (flags.refreshCassettes) refreshCassettes(report, record, suite);
  const failOnInconclusive = record.fail_on_inconclusive;
  await deliverVerdict(
    report,
    { ...delivery, failOnInconclusive, next: await nextStep(report, record, flags, io) },
    flags,
    io,
  );
  return exitCodeOf(report, failOnInconclusive, flags);
}

async function nextStep(
  { scenarios, violations }: SuiteReport,
  { pack }: CheckRecord,
  flags: ConclusionFlags,
  io: Io,
): Promise<NextStep | undefined> {
  const { config, store, db } = flags;
  const folder = store ?? db;
  const place = [...(config ? ["--config", config] : []), ...(folder ? ["--store", folder] : [])];
  if (scenarios.some(({ kind }) => kind === "agentdiff_replay_miss")) {
    // Without its pack, the check would run other scenarios, and could pass.
    const command = [...launcherOf(io), "check", ...(pack ? ["--pack", pack] : []), ...place];
    return { purpose: "to see whether the agent now behaves worse", command };
  }
  const isApprovable = ({ code }: Finding): boolean => !ruleOf(code).cannotBeApproved;
  const hasChanged = scenarios.some(
    (one) =>
      one.live_runs &&
      one.status !== "pass" &&
      (one.violations.length ? one.violations : one.warnings.slice(0, 1)).every(isApprovable),
  );
  if (!hasChanged && !violations.some(isApprovable)) return undefined;
  if (flags.pr) return (await import("../ci/github/pull-request.js")).howToApprove(flags, io);
  return { purpose: "if the change is intended", command: [...launcherOf(io), "approve", ...place] };
}
