// Gathers a project's scenarios from its config and its YAML suites, and chooses among them.

import { basename, dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { conflictLine } from "../../adapters/conflicts.js";
import { groupBy } from "../../core/collections.js";
import { showName, showValue } from "../../core/display.js";
import { suggestion, UserError, withErrorPlace } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import type { Agent } from "../../core/schemas/cassette.js";
import { runSettings, type ScenarioSettings, type Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";
import { unmergedAmong } from "../git/unmerged.js";
import { defaultBaselinePath } from "../store/baselines.js";
import { kindOf } from "../store/folders.js";
import { portablePath } from "../store/paths.js";
import { readText } from "../store/read.js";
import { agentOf, TASK_KEYS } from "./agent.js";
import { refuseConflict } from "./conflicts.js";
import { DEFAULT_SUITE_GLOBS, SUITE_FILES } from "./find.js";
import type { Launch } from "./launch.js";
import type { SuiteCase } from "./suites.js";

/** Other tools name their files test_*.yml too, so a suite is told by its keys. */
const LOOKS_LIKE_A_SUITE = /^\W*(?:suite|agent|cases)\W?:/im;
const SCRIPT = /\.(?:py|[cm]?[jt]s)(?: |$)/;

/** A scenario that can be run. */
export interface Scenario extends Launch {
  settings: ScenarioSettings;
  baselinePath: string;
  /** Its setup and teardown run in this folder, and its globs start there. */
  root: string;
  /** The YAML suite that it came from. `fromRoot` is the file's path in a form that any system can read. */
  suite?: { name: string; file: string; fromRoot: string };
}

export interface Project {
  /** The config's folder, or else the current one. */
  root: string;
  /** These settings have the cases of the YAML suites among their scenarios. */
  settings: Settings;
  scenarios: Scenario[];
  /** With --pack, this holds the pack's scenarios, and the project as it is without them. */
  pack?: { scenarios: Scenario[]; without: Project };
}

/** `words` come from the command line, and may name further suites. */
export function openProject(root: string, settings: Settings, words: readonly string[] = []): Promise<Project> {
  const tables = scenariosIn(settings);
  const named = words.filter((word) => !tables.has(word)).flatMap(suiteFilesAt);
  if (settings.config_file) refuseConflictInText(join(root, settings.config_file));
  return projectWith(root, settings, [...configuredSuites(root, settings), ...named]);
}

/** Git is asked because conflict markers inside a TOML string are valid, and may be part of a coding agent's task. */
function refuseConflictInText(config: string): void {
  const text = kindOf(config) === "file" ? readText(config) : "";
  if (conflictLine(text) && unmergedAmong([config], dirname(config), process.env).length)
    withErrorPlace(config, () => refuseConflict(config, text));
}

export async function projectWith(root: string, settings: Settings, suiteFiles: readonly string[]): Promise<Project> {
  const tables = scenariosIn(settings);
  const cases = await casesIn(suiteFiles, !settings.service);
  const suites = new Map<string, Scenario["suite"]>();
  for (const [shared, group] of groupBy(cases, ({ name }) => name)) {
    for (const { suite, file, settings: own } of group) {
      const name = group.length > 1 ? `${suite}.${shared}` : shared;
      const table = tables.get(name);
      if (table?.command ?? table?.agent)
        throw new UserError(`${file}: ${showName(name)} is also the name of another scenario. Rename one of them.`);
      tables.set(name, mergeSettings(own, table));
      suites.set(name, { name: suite, file, fromRoot: portablePath(root, file) });
    }
  }
  const scenarios = [...tables].flatMap(([name, table]) => {
    const agent = agentOf(name, table, settings);
    // A scenario that only borrows a pack's name would run with neither the pack's task nor its expectations.
    if (agent && isOfPack(name, settings) && !suites.has(name))
      throw new UserError(
        `${showName(name)} is named as a pack's scenario. Give its agent in the pack's table, or rename it.`,
      );
    return agent ? { ...newScenario(root, name, agent, table), suite: suites.get(name) } : [];
  });
  refuseClashes(scenarios);
  return { root, settings: tables.size ? { ...settings, scenario: Object.fromEntries(tables) } : settings, scenarios };
}

/** Lays a scenario's table in the config over the settings that its suite or pack gives it. */
export function mergeSettings(own: ScenarioSettings, table: ScenarioSettings | undefined): ScenarioSettings {
  const expected = { ...own.expected, ...table?.expected };
  // Each key of `custom` is an expectation of its own, so the two tables are merged too.
  if (expected.custom) expected.custom = { ...own.expected?.custom, ...expected.custom };
  return { ...own, ...table, env: { ...own.env, ...table?.env }, expected };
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

/** Lists the suites that a word names, if it is a YAML file or a folder. */
export function suiteFilesAt(word: string): string[] {
  if (/\.ya?ml$/i.test(word)) return [word];
  return kindOf(word) === "folder" ? suitesAmong(filesMatching(word, [SUITE_FILES])) : [];
}

function filesMatching(folder: string, globs: readonly string[]): string[] {
  return globSync(globs, { cwd: folder, expandDirectories: false })
    .sort()
    .map((file) => join(folder, file));
}

export function suitesAmong(files: readonly string[]): string[] {
  return files.filter((file) => LOOKS_LIKE_A_SUITE.test(readText(file)));
}

function configuredSuites(root: string, { suites }: Settings): string[] {
  const configured = suites?.flatMap((glob) => {
    const files = filesMatching(root, [glob]);
    if (!files.length) throw new UserError(`suites has ${showValue(glob)}, which matches no file. Check the path.`);
    return files;
  });
  return configured ?? suitesAmong(filesMatching(root, DEFAULT_SUITE_GLOBS));
}

async function casesIn(suiteFiles: readonly string[], needsAgent: boolean): Promise<SuiteCase[]> {
  const files = new Map(suiteFiles.map((file) => [resolve(file), file]));
  if (!files.size) return [];
  const { parseSuite } = await import("./suites.js");
  return [...files.values()].flatMap((file) => parseSuite(file, readText(file), { needsAgent }));
}

/** Each word is a scenario, a suite, a suite's file or a folder of suites. With `tags`, a scenario must have one. */
export function chooseScenarios(
  { scenarios: all, settings, pack }: Project,
  words: readonly string[],
  tags: readonly string[] = [],
): Scenario[] {
  const scenarios = pack?.scenarios ?? all;
  const named = words.flatMap((word) => {
    const own = scenarios.find(({ name }) => name === word);
    const files = own ? [] : suiteFilesAt(word).map((file) => resolve(file));
    const meant = own
      ? [own]
      : scenarios.filter(({ suite }) => suite && (suite.name === word || files.includes(resolve(suite.file))));
    if (meant.length) return meant;
    if (!pack && isOfPack(word, settings))
      throw new UserError(`${showName(word)} is named as a pack's scenario. Add --pack, with the pack's name.`);
    if (!pack && scenariosIn(settings).has(word))
      throw new UserError(`The scenario ${showName(word)} cannot be run. Give it a command or an agent.`);
    const names = scenarios.map(({ name }) => name);
    const choice = names.length ? suggestion(word, names) : "";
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
        `The scenario ${showName(name)} has ${key}, but cannot be run. Give it a command or an agent, or an input and a [service].`,
      );
  }
}
