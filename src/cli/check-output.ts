// `check` and `merge` share this code, which reads the verdict's flags and delivers the report.

import type { VerdictOptions } from "../check/check.js";
import { projectChanges } from "../ci/gate-changes/since-base.js";
import { ruleOf } from "../core/rules.js";
import type { CheckRecord } from "../core/schemas/check-record.js";
import type { Finding, SuiteReport } from "../core/schemas/report.js";
import { isSerious } from "../gate/findings/reading-order.js";
import type { Project } from "../project/config/project.js";
import { Repository } from "../project/git/repository.js";
import type { Workspace } from "../project/workspace.js";
import type { NextStep } from "../reporters/options.js";
import { type Destination, deliverVerdict, exitCodeOf, pullRequestOf, type ReportFlags } from "./deliver.js";
import type { Io } from "./io.js";
import { launcherOf } from "./launcher.js";

export interface VerdictFlags extends ReportFlags {
  refreshCassettes?: boolean;
}

/** `words` come from the command line, and may name suites. */
export async function verdictOptionsOf(
  project: Project,
  words: readonly string[],
  flags: VerdictFlags,
  workspace: Workspace,
): Promise<VerdictOptions> {
  return {
    gateChanges: await projectChanges(project, words, flags, workspace),
    head: flags.pr ? Repository.find(project.root, workspace.env)?.commitOf("HEAD") : undefined,
    reportKey: flags.prKey,
    renewsCassettes: flags.refreshCassettes,
  };
}

/** Delivers the report, and resolves to the exit code. */
export async function deliverCheck(
  report: SuiteReport,
  { pack, fail_on_inconclusive: failOnInconclusive }: CheckRecord,
  destination: Destination,
  flags: VerdictFlags,
  io: Io,
): Promise<number> {
  const next = await nextStepAfterCheck(report, pack, flags, io);
  await deliverVerdict(report, { ...destination, failOnInconclusive, next }, flags, io);
  return exitCodeOf(report, failOnInconclusive, flags);
}

async function nextStepAfterCheck(
  { scenarios, violations, groups }: SuiteReport,
  pack: string | undefined,
  flags: VerdictFlags,
  io: Io,
): Promise<NextStep | undefined> {
  const { config, store = flags.db } = flags;
  const locations = [...(config ? ["--config", config] : []), ...(store ? ["--store", store] : [])];
  if (scenarios.some(({ kind }) => kind === "agentdiff_replay_miss")) {
    // Without its pack, the check would run other scenarios, and could pass.
    const command = [...launcherOf(io), "check", ...(pack ? ["--pack", pack] : []), ...locations];
    return { purpose: "to see whether the agent now behaves worse", command };
  }
  const isApprovable = ({ code }: Finding): boolean => !ruleOf(code).cannotBeApproved;
  const hasChanged = scenarios.some(
    (one) =>
      one.live_runs &&
      one.kind !== "agentdiff_incident" &&
      one.status !== "pass" &&
      (one.violations.length ? one.violations : one.warnings.slice(0, 1)).every(isApprovable),
  );
  if (!hasChanged && !violations.some(isApprovable)) {
    const fixed = scenarios.flatMap(({ kind, passed, name }) => (kind === "agentdiff_incident" && passed ? name : []));
    const command = [...launcherOf(io), "record", ...fixed, ...locations];
    return fixed.length ? { purpose: "to keep the fixed agent's runs as the baseline", command } : undefined;
  }
  // To approve all at once would accept a fault along with an intended change.
  const hasSeveral = groups!.findings.filter(({ finding }) => isSerious(finding)).length > 1 && scenarios.length > 1;
  const locally = {
    purpose: hasSeveral ? "to accept the changes that are intended" : "if the change is intended",
    command: [...launcherOf(io), "approve", ...(hasSeveral ? ["--interactive"] : []), ...locations],
  };
  return (await pullRequestOf(flags, io))?.howToApprove() ?? locally;
}
