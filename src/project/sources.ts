// Loads runs for analysis, from a baseline, a result file, a folder of either, or the store.

import { join, resolve } from "node:path";
import { ensure, groupBy } from "../core/collections.js";
import { showName, showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";
import type { Results } from "../core/schemas/results.js";
import type { Settings } from "../core/schemas/settings.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { resolvePolicy, scenariosIn } from "../gate/policy.js";
import { PreparedRuns } from "../gate/runs/prepared-runs.js";
import { loadProject } from "./load-project.js";
import { kindOf, scenarioFiles, scenarioNameOf } from "./store/folders.js";
import { isRunId, isRunReference, storedRuns } from "./store/runs.js";
import type { Workspace } from "./workspace.js";

const DEFAULT_LAST = 20;

export interface SourceOptions {
  scenario?: string;
  /** Only this many of each scenario's newest stored runs are read. */
  last?: number;
}

/** Loads each scenario's runs, ready for analysis. With no source, they are the newest in the store. */
export async function loadSources(
  sources: readonly string[],
  options: SourceOptions,
  settings: Settings,
  workspace: Workspace,
): Promise<Map<string, PreparedRuns>> {
  const suite = await runsByScenario(sources, options, settings, workspace);
  return new Map([...suite].map(([name, runs]) => [name, preparedRunsOf(name, runs, settings)]));
}

export async function runsByScenario(
  sources: readonly string[],
  options: SourceOptions,
  settings: Settings,
  workspace: Workspace,
): Promise<Map<string, AgentTrace[]>> {
  const suite = new Map<string, AgentTrace[]>();
  // A run of ours counts once, even if several files hold it. Other programs may reuse ids, so all their runs count.
  const [files, ids] = [new Set<string>(), new Set<string>()];
  for (const source of sources.length ? sources : [undefined]) {
    for (const [word, name] of filesOf(source, options, workspace)) {
      if (files.has(resolve(word))) continue;
      files.add(resolve(word));
      const { runs, scenarios, envelope } = await workspace.loadRuns(word, settings);
      const groups = scenarios ?? groupBy(runs, ({ agent_name }) => envelope?.scenario ?? name ?? agent_name);
      for (const [scenario, some] of groups) {
        const isWanted = (options.scenario ?? scenario) === scenario;
        if (!some.length && isWanted)
          throw new UserError(
            `${word}: ${showName(scenario)} could not run when it was made. Run it again, or name another with --scenario.`,
          );
        const all = ensure(suite, scenario, () => []);
        for (const run of some) if (!ids.has(`${scenario} ${run.trace_id}`)) all.push(run);
        for (const { trace_id } of some) if (isRunId(trace_id)) ids.add(`${scenario} ${trace_id}`);
      }
    }
  }
  if (options.scenario !== undefined && !suite.has(options.scenario))
    throw new UserError(
      `There is no scenario named ${showValue(options.scenario)}.${suggestion(options.scenario, [...suite.keys()])}`,
    );
  return new Map([...suite].filter(([name]) => (options.scenario ?? name) === name));
}

/** Loads each source on its own, under the name that it was given by. */
export async function loadEach(
  sources: readonly string[],
  options: SourceOptions,
  settings: Settings,
  workspace: Workspace,
): Promise<{ name: string; suite: Map<string, PreparedRuns> }[]> {
  if (sources.filter((source) => source === "-").length > 1)
    throw new UserError("Only one source can come from stdin. Name a file for the others.");
  const sides: { name: string; suite: Map<string, PreparedRuns> }[] = [];
  for (const name of sources) sides.push({ name, suite: await loadSources([name], options, settings, workspace) });
  return sides;
}

/** Loads the settings with the cases of the YAML suites among the scenarios, since those have settings too. */
export async function settingsWithSuites(workspace: Workspace): Promise<Settings> {
  return (await loadProject(workspace)).settings;
}

/** Scenarios that have no runs are left out. */
export function preparedRunsByScenario({ scenarios }: Results, settings: Settings): Map<string, PreparedRuns> {
  return new Map(
    scenarios.flatMap(({ name, runs }) => (runs.length ? [[name, preparedRunsOf(name, runs, settings)]] : [])),
  );
}

export function preparedRunsOf(name: string, runs: readonly AgentTrace[], settings: Settings): PreparedRuns {
  return new PreparedRuns(runs, [], resolvePolicy(settings, {}, scenariosIn(settings).get(name)));
}

/** Lists a source's files, each with its scenario if the file's name tells that. */
export function filesOf(source: string | undefined, options: SourceOptions, workspace: Workspace): [string, string?][] {
  if (source === undefined) return newestIn(workspace.store, options, workspace);
  if (source === "-" || isRunReference(source)) return [[source]];
  if (kindOf(source) !== "folder") return [[source, scenarioNameOf(source)]];
  if (isStore(source, workspace)) return newestIn(source, options, workspace);
  const files = [...scenarioFiles(source, workspace.warn)].flatMap(([name, paths]) =>
    paths.map((path): [string, string] => [path, name]),
  );
  if (!files.length) throw new UserError(`${source}: it holds no trace, baseline or result. Name a folder that does.`);
  return files;
}

export function isStore(source: string, workspace: Workspace): boolean {
  const hasFolder = kindOf(source) === "folder" && kindOf(join(source, "runs")) === "folder";
  return hasFolder && storedRuns(source, 0, workspace.warn).total > 0;
}

/** Lists the stored runs, except those of an outage. Runs with a swapped model count only if `scenario` names them. */
export function runsThatCount(
  store: string,
  { scenario }: SourceOptions,
  workspace: Workspace,
): ReturnType<typeof storedRuns>["runs"] {
  const { runs } = storedRuns(store, Number.POSITIVE_INFINITY, workspace.warn);
  return runs.filter(({ summary }) => !summary.outage && (!summary.swapped_model || summary.name === scenario));
}

function newestIn(store: string, options: SourceOptions, workspace: Workspace): [string][] {
  const [runs, last] = [runsThatCount(store, options, workspace), options.last ?? DEFAULT_LAST];
  if (!runs.length)
    throw new UserError(
      `${store} holds no run${isStore(store, workspace) ? " but those of an outage or of another model" : ""}. Make some with "agentdiff run", or name a baseline or a result file.`,
    );
  const newest = [...groupBy(runs, ({ summary }) => summary.name).values()].flatMap((some) =>
    some.slice(0, last).reverse(),
  );
  return newest.map(({ path }) => [path]);
}
