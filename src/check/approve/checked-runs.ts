// Finds the runs of earlier checks that `approve` may take. Only runs of the agent as it is now qualify.

import { ensure } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import type { CheckRecord, ScenarioRecord } from "../../core/schemas/check-record.js";
import type { SuiteReport } from "../../core/schemas/report.js";
import { withRowNames } from "../../project/config/rows.js";
import type { WorkingFiles } from "../../project/git/working-files.js";
import { readChecks } from "../../project/store/checks.js";
import type { Workspace } from "../../project/workspace.js";
import type { Runner } from "../running/runner.js";
import { launchDigestOf, whatChanged } from "../running/same-agent.js";
import { runnerOf, workingFilesOf } from "../running/set-up.js";
import { loadSuite, reopenProject, reportOf } from "../suite.js";
import type { Proposal } from "./plan.js";
import { liveNamesIn, liveScenarios, proposalsOf } from "./proposals.js";

type Opened = Awaited<ReturnType<typeof reopenProject>> & { files: WorkingFiles; runner: Runner };
type Open = (record: CheckRecord) => Promise<Opened>;

/** Proposes the runs of the named scenarios, or of all that ran live if none is named. */
export async function checkedProposals(names: readonly string[], workspace: Workspace): Promise<Proposal[]> {
  const checks = await readChecks(workspace.store, workspace.root);
  const [last, ...earlier] = checks as [CheckRecord, ...CheckRecord[]];
  // If the last check has no runs of a scenario, those of an earlier check are used.
  const newest = new Map<string, ScenarioRecord>();
  for (const one of checks.flatMap(({ scenarios }) => scenarios))
    if (!newest.get(one.name)?.runs.length) newest.set(one.name, one);
  // Each scenario that waits has a record of its own, and there may be a thousand, mostly of one project.
  const opened = new Map<string, Promise<Opened>>();
  const open: Open = (record) =>
    ensure(opened, stringifyJson([record.suite_files, record.pack]), () => openedFor(record, workspace));
  const mayNameDataSet = names.some((name) => !newest.has(name));
  const { settings = {} } = mayNameDataSet ? (await open(last)).project : {};
  const wanted = withRowNames(names, liveNamesIn(newest.values()), settings);
  const live = liveScenarios({ ...last, scenarios: [...newest.values()] }, wanted, workspace.warn);
  // A data set's name does not undo the rejection of one of its rows.
  const chosen = new Set(live.filter(({ name, rejected }) => !rejected || names.includes(name)));
  const rejected = live.flatMap((one) => (chosen.has(one) ? [] : showName(one.name)));
  if (rejected.length) workspace.tell(`Left out, as rejected: ${listed(rejected)}. To approve one after all, name it.`);

  const proposals = await proposalsIn(last, chosen, open, workspace);
  const problems: UserError[] = [];
  for (const record of earlier) {
    try {
      proposals.push(...(await proposalsIn(record, chosen, open, workspace)));
    } catch (error) {
      if (names.length || !(error instanceof UserError)) throw error;
      problems.push(error);
    }
  }
  // What is left over from older code must not keep today's runs from being approved.
  if (problems[0] && !proposals.length && !last.scenarios.some(({ runs }) => runs.length)) throw problems[0];
  for (const { message } of problems) workspace.warn(`Left out, from an earlier check: ${message}`);
  return proposals;
}

async function openedFor(record: CheckRecord, workspace: Workspace): Promise<Opened> {
  const { project, scenarioNamed } = await reopenProject(record, workspace);
  const [files, runner] = [workingFilesOf(project, workspace), await runnerOf(project, {}, workspace)];
  return { project, scenarioNamed, files, runner };
}

async function proposalsIn(
  record: CheckRecord,
  chosen: ReadonlySet<ScenarioRecord>,
  open: Open,
  workspace: Workspace,
): Promise<Proposal[]> {
  const own = new Map(record.scenarios.filter((one) => chosen.has(one)).map((one) => [one.name, one]));
  if (!own.size) return [];
  const { project, scenarioNamed, files, runner } = await open(record);
  const suite = await loadSuite([...own.keys()].map(scenarioNamed), project, record.flags, workspace);
  const proposals = proposalsOf([...own.values()], suite);
  for (const { name, cassette } of proposals) {
    const scenario = scenarioNamed(name);
    const { launch = launchDigestOf(scenario) } = own.get(name)!;
    const change =
      launch === launchDigestOf(scenario)
        ? await whatChanged(scenario, { code: record.code, cassettes: cassette ? [cassette] : [] }, files, runner)
        : "Its command, input or variables have changed since.";
    if (change)
      throw new UserError(
        `The checked runs of ${showName(name)} are not of today's agent. ${change} Run "agentdiff check" again.`,
      );
  }
  let made: SuiteReport | undefined;
  const report = (): SuiteReport => {
    made ??= reportOf({ ...record, scenarios: [...own.values()] }, suite, { spent: undefined, cassettes: "ignore" });
    return made;
  };
  return proposals.map((proposal) => ({ ...proposal, report }));
}
