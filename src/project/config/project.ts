// Gathers a project's scenarios from its config, its YAML suites and its data sets, and chooses among them.

import { basename, dirname, join, resolve } from "node:path";
import { conflictLine } from "../../adapters/conflicts.js";
import { groupBy } from "../../core/collections.js";
import { showName, showValue } from "../../core/display.js";
import { nearestWord, suggestion, UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import type { Agent } from "../../core/schemas/cassette.js";
import { type RowPlace, runSettings, type ScenarioSettings, type Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";
import { unmergedAmong } from "../git/unmerged.js";
import { defaultBaselinePath } from "../store/baselines.js";
import { kindOf } from "../store/folders.js";
import { portablePath } from "../store/paths.js";
import { readText } from "../store/read.js";
import { agentOf, TASK_KEYS } from "./agent.js";
import { refuseConflict } from "./conflicts.js";
import { type DataFiles, dataFilesIn, withRows } from "./data-sets/expand.js";
import type { Launch } from "./launch.js";
import { mergeSettings } from "./merge.js";
import { rowsByDataSet } from "./rows.js";
import { casesIn, configuredSuites, suiteFilesAt } from "./suite-files.js";

const SCRIPT = /\.(?:py|[cm]?[jt]s)(?: |$)/;

/** A scenario that can be run. */
export interface Scenario extends Launch {
  settings: ScenarioSettings;
  baselinePath: string;
  /** Its setup and teardown run in this folder, and its globs start there. */
  root: string;
  /** The YAML suite that it came from. `fromRoot` is the file's path in a form that any system can read. */
  suite?: { name: string; file: string; fromRoot: string };
  /** The row of a data set that it came from. */
  row?: RowPlace;
}

export interface Project {
  /** The config's folder, or else the current one. */
  root: string;
  /** These settings have the cases of the YAML suites, and the rows of the data sets, among their scenarios. */
  settings: Settings;
  scenarios: Scenario[];
  /** With --pack, this holds the pack's scenarios, and the project as it is without them. */
  pack?: { scenarios: Scenario[]; without: Project };
}

/** `words` come from the command line, and may name further suites. */
export function openProject(
  root: string,
  settings: Settings,
  words: readonly string[] = [],
  warn?: Warn,
): Promise<Project> {
  const [tables, dataSets] = [scenariosIn(settings), rowsByDataSet(settings)];
  const named = words.filter((word) => !tables.has(word) && !dataSets.has(word)).flatMap(suiteFilesAt);
  if (settings.config_file) refuseConflictInText(join(root, settings.config_file));
  return projectWith(root, settings, [...configuredSuites(root, settings), ...named], dataFilesIn([root], warn));
}

/** Git is asked because conflict markers inside a TOML string are valid, and may be part of a coding agent's task. */
function refuseConflictInText(config: string): void {
  const text = kindOf(config) === "file" ? readText(config) : "";
  if (conflictLine(text) && unmergedAmong([config], dirname(config), process.env).length)
    withErrorPlace(config, () => refuseConflict(config, text));
}

export async function projectWith(
  root: string,
  config: Settings,
  suiteFiles: readonly string[],
  dataFiles: DataFiles,
): Promise<Project> {
  const configured = withRows(config, dataFiles);
  const [tables, dataSets] = [scenariosIn(configured), rowsByDataSet(configured)];
  const cases = await casesIn(suiteFiles, !config.service);
  const suites = new Map<string, Scenario["suite"]>();
  for (const [shared, group] of groupBy(cases, ({ name }) => name)) {
    for (const { suite, file, settings: own } of group) {
      const name = group.length > 1 ? `${suite}.${shared}` : shared;
      const table = tables.get(name);
      if (dataSets.has(name))
        throw new UserError(`${file}: ${showName(name)} is also a table with cases. Rename one, or give cases here.`);
      if (table?.command ?? table?.agent ?? configured.rows?.has(name))
        throw new UserError(`${file}: ${showName(name)} is also the name of another scenario. Rename one of them.`);
      tables.set(name, mergeSettings(own, table));
      suites.set(name, { name: suite, file, fromRoot: portablePath(root, file) });
    }
  }
  const settings = withRows(tables.size ? { ...configured, scenario: Object.fromEntries(tables) } : config, dataFiles);
  const scenarios = [...scenariosIn(settings)].flatMap(([name, table]) => {
    const row = settings.rows?.get(name);
    const suite = suites.get(row?.dataSet ?? name);
    // `cases` makes a table a task for the service, and so it must for each row, whatever its other keys.
    const agent = agentOf(name, row ? { ...table, cases: row.file } : table, settings);
    // A scenario that only borrows a pack's name would run with neither the pack's task nor its expectations.
    if (agent && isOfPack(name, settings) && !suite)
      throw new UserError(
        `${showName(name)} is named as a pack's scenario. Give its agent in the pack's table, or rename it.`,
      );
    return agent ? { ...newScenario(root, name, agent, table), suite, row } : [];
  });
  refuseClashes(scenarios);
  return { root, settings, scenarios };
}

export function refuseClashes(scenarios: readonly Scenario[]): void {
  for (const [first, second] of groupBy(scenarios, ({ name }) => name.toLowerCase()).values()) {
    if (second)
      throw new UserError(
        `${showName(first!.name)} and ${showName(second.name)} would share a baseline on some systems. Rename one.`,
      );
  }
}

/** A pack's scenarios are named PACK.CASE, and are there only with --pack. */
export function isOfPack(scenario: string, { packs = {} }: Settings): boolean {
  return Object.keys(packs).some((pack) => scenario.startsWith(`${pack}.`));
}

export function newScenario(root: string, name: string, agent: Agent, settings: ScenarioSettings): Scenario {
  const { input, turns, user, env = {}, timeout } = settings;
  return {
    name,
    agent,
    cwd: resolve(root),
    root: resolve(root),
    input:
      typeof input === "string" || input === undefined || input === null ? (input ?? undefined) : stringifyJson(input),
    turns,
    user,
    env: Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, String(value)])),
    timeout,
    settings,
    baselinePath: defaultBaselinePath(root, name),
  };
}

/** Each word is a scenario, a data set, a suite, its file or a folder of suites. With `tags`, one must match. */
export function chooseScenarios(
  { scenarios: all, settings, pack }: Project,
  words: readonly string[],
  tags: readonly string[] = [],
): Scenario[] {
  const scenarios = pack?.scenarios ?? all;
  const byWord = new Map([...groupBy(scenarios, ({ row }) => row?.dataSet), ...groupBy(scenarios, ({ name }) => name)]);
  const named = words.flatMap((word) => {
    const own = byWord.get(word);
    const files = own ? [] : suiteFilesAt(word).map((file) => resolve(file));
    const meant =
      own ?? scenarios.filter(({ suite }) => suite && (suite.name === word || files.includes(resolve(suite.file))));
    if (meant.length) return meant;
    if (!pack && isOfPack(word, settings))
      throw new UserError(`${showName(word)} is named as a pack's scenario. Add --pack, with the pack's name.`);
    if (!pack && (scenariosIn(settings).has(word) || rowsByDataSet(settings).has(word)))
      throw new UserError(`The scenario ${showName(word)} cannot be run. Give it a command or an agent.`);
    const names = [...new Set(scenarios.map(({ name, row }) => row?.dataSet ?? name))];
    // A data set may have too many rows to list, so they are offered only as the nearest name.
    const nearest = nearestWord(word, [...names, ...scenarios.map(({ name }) => name)]);
    const choice = names.length ? suggestion(word, nearest ? [nearest] : names) : "";
    const mayBeCommand = !names.length || words.some((one) => SCRIPT.test(one));
    const fix = mayBeCommand ? " To run a command, put -- before it." : "";
    throw new UserError(`There is no scenario named ${showValue(word)}.${choice}${fix}`);
  });
  if (!words.length) refuseUnrunnable(all, settings);
  const pool = words.length ? [...new Set(named)] : scenarios;
  if (!pool.length) {
    throw new UserError(
      `There is no scenario to run. Add one to ${basename(settings.config_file ?? "agentdiff.toml")}:`,
      [
        "  [scenario.refund]",
        '  command = "python agent.py"',
        "Or record a command: agentdiff record -- python agent.py",
        ...(settings.config_file ? [] : ['No agentdiff.toml is here or above. "agentdiff init" writes one.']),
        ...(settings.packs ? ["For the scenarios of a pack, add --pack NAME."] : []),
      ],
    );
  }
  const known = [...new Set(pool.flatMap(({ settings }) => settings.tags ?? []))];
  const stray = tags.find((tag) => !known.includes(tag));
  if (stray !== undefined)
    throw new UserError(`No scenario has the tag ${showValue(stray)}.${known.length ? suggestion(stray, known) : ""}`);
  return tags.length ? pool.filter(({ settings }) => settings.tags?.some((tag) => tags.includes(tag))) : pool;
}

/** A table with settings for a run, but no command or agent, would be skipped silently. */
function refuseUnrunnable(scenarios: readonly Scenario[], settings: Settings): void {
  const names = new Set(scenarios.map(({ name }) => name));
  for (const [name, table] of scenariosIn(settings)) {
    const key = [...Object.keys(runSettings), ...TASK_KEYS, "expected"].find((word) => word in table);
    if (key && !names.has(name) && !isOfPack(name, settings))
      throw new UserError(
        `The scenario ${showName(settings.rows?.get(name)?.dataSet ?? name)} has ${key}, but cannot be run. Give it a command or an agent, or an input and a [service].`,
      );
  }
}
