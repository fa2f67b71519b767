// The scenarios that one check is about, each with its baseline. Every shard, and the merge, must see the same suite.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { oneScenario, type RunFile } from "../adapters/load.js";
import { digestOf } from "../core/digest.js";
import { showName } from "../core/display.js";
import { UserError, type Warn, withErrorPlace } from "../core/errors.js";
import { stringifyJson } from "../core/json.js";
import type { CheckRecord } from "../core/schemas/check-record.js";
import type { SuiteReport } from "../core/schemas/report.js";
import type { Settings } from "../core/schemas/settings.js";
import { type CheckReportOptions, evaluateCheck, type ScenarioBaseline } from "../gate/check-report.js";
import { type Policy, resolvePolicy } from "../gate/policy.js";
import { dropUnreliableScores } from "../gate/runs/judge-scores.js";
import { type ScenarioError, toScenarioError } from "../gate/scenario-error.js";
import type { Project, Scenario } from "../project/config/project.js";
import { withRecordedScenarios } from "../project/config/recorded.js";
import { withMode } from "../project/config/scenario.js";
import type { Workspace } from "../project/workspace.js";
import { localShellWord } from "../reporters/safe-text.js";
import { strayAdvice } from "./baselines/advice.js";
import { ageOf } from "./baselines/age.js";
import { isOpenIncident, openIncidentOf } from "./baselines/incidents.js";
import { regraded } from "./grading/expectations.js";
import { projectOf } from "./running/selection.js";

export interface LoadedBaseline extends ScenarioBaseline {
  scenario: Scenario;
  file: RunFile;
}

export interface Suite {
  /** Each scenario's name, with its baseline or with the reason why that cannot be read. */
  baselines: Map<string, LoadedBaseline | ScenarioError>;
  settings: Settings;
  policy: Policy;
  /** A digest of everything that decides the verdict, except the agent. */
  digest: string;
}

export function loadSuite(
  scenarios: readonly Scenario[],
  { settings }: Project,
  overrides: Settings,
  workspace: Workspace,
): Promise<Suite> {
  const load = async (path: string): Promise<RunFile> => {
    const file = await workspace.loadRuns(path, settings);
    return withErrorPlace(path, () => oneScenario(file));
  };
  return openSuite(scenarios, settings, overrides, load, workspace.warn);
}

export async function openSuite(
  scenarios: readonly Scenario[],
  settings: Settings,
  overrides: Settings,
  load: (path: string) => Promise<RunFile>,
  warn: Warn = () => {},
): Promise<Suite> {
  const policy = resolvePolicy(settings, overrides);
  if (policy.minTrials > policy.maxTrials)
    throw new UserError(`min_trials is ${policy.minTrials}, which is more than max_trials, ${policy.maxTrials}.`);
  const baselines: Suite["baselines"] = new Map();
  for (const scenario of scenarios) {
    const baseline =
      openIncidentOf(scenario, settings, overrides) ??
      (await loadBaseline(scenario, settings, overrides, load, warn).catch((error) =>
        toScenarioError(scenario.name, error),
      ));
    baselines.set(scenario.name, baseline);
  }
  const loaded = [...baselines.values()].filter(isLoaded);
  // The digest must depend neither on the scenarios that were not chosen, nor on the order of loading.
  const { config_file, scenario, scenarios: alias, rows, ...rules } = settings;
  const chosen = loaded.map(({ name, digest, scenario }) => stringifyJson([name, digest, scenario.settings])).sort();
  const incidents = [...baselines.values()].filter(isOpenIncident);
  chosen.push(...incidents.map(({ name, incident }) => stringifyJson([name, incident.scenario.settings])).sort());
  return { baselines, settings, policy, digest: digestOf([rules, chosen]) };
}

async function loadBaseline(
  scenario: Scenario,
  settings: Settings,
  overrides: Settings,
  load: (path: string) => Promise<RunFile>,
  warn: Warn,
): Promise<LoadedBaseline> {
  const { name, baselinePath } = scenario;
  if (!existsSync(baselinePath))
    throw new UserError(`${baselinePath} is not there. Record it with "agentdiff record ${localShellWord(name)}".`);
  const stored = await load(baselinePath);
  const runs = stored.runs.map((run) => regraded(run, scenario.settings, settings));
  const file = { ...stored, runs: [...dropUnreliableScores(runs).runs] };
  const recordedAt = file.envelope?.recorded_at;
  return {
    name,
    scenario,
    file,
    // The gate needs a run's date to recognise a value that was computed from it. A run with no date takes its file's.
    baseline: file.runs.map((run) => ({ ...run, metadata: { recorded_at: recordedAt ?? null, ...run.metadata } })),
    policy: resolvePolicy(settings, overrides, withMode(scenario.settings, file.envelope?.mode)),
    ageInDays: ageOf(baselinePath, file, warn),
    digest: digestOf([recordedAt, file.runs.map(({ trace_id }) => trace_id)]),
  };
}

export function isLoaded(entry: LoadedBaseline | ScenarioError): entry is LoadedBaseline {
  return "scenario" in entry;
}

export function reportOf(record: CheckRecord, suite: Suite, options: Omit<CheckReportOptions, "strays">): SuiteReport {
  const strays = record.stray_baselines?.map((stray) => ({ name: stray.name, advice: strayAdvice(stray) }));
  return evaluateCheck(record, suite.baselines, suite.policy, { ...options, strays });
}

export function suiteFilesOf({ suite_files }: CheckRecord, { root }: Workspace): string[] {
  return suite_files.map((file) => join(root, file));
}

/** Opens the project with the YAML suites and the pack that an earlier check had. */
export async function reopenProject(
  record: CheckRecord,
  workspace: Workspace,
): Promise<{ project: Project; scenarioNamed(name: string): Scenario }> {
  const project = await withRecordedScenarios(await projectOf(suiteFilesOf(record, workspace), record, workspace));
  const byName = new Map(project.scenarios.map((scenario) => [scenario.name, scenario]));
  const scenarioNamed = (name: string): Scenario => {
    if (byName.has(name)) return byName.get(name)!;
    throw new UserError(`The check ran ${showName(name)}, which is no scenario here. Use the checkout that it ran in.`);
  };
  return { project, scenarioNamed };
}
