// What the commands that look at runs can read: a baseline, a result file, a folder of either, or stored runs.
import { join, resolve } from "node:path";
import type { InputFlags } from "../cli/flags.js";
import { type Io, warner } from "../cli/io.js";
import { rootOf, storeOf } from "../cli/workspace.js";
import { ensure, groupBy } from "../core/collections.js";
import { showName, showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";
import type { Results } from "../core/schemas/results.js";
import type { Settings } from "../core/schemas/settings.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { Evidence } from "../gate/evidence.js";
import { resolvePolicy, scenariosIn } from "../gate/policy.js";
import { openProject } from "./config/project.js";
import { kindOf, scenarioFiles, scenarioNameOf } from "./store/folders.js";
import { isRunId, isRunReference, storedRuns } from "./store/runs.js";
import { loadInput, loadSettings } from "./workspace.js";

const DEFAULT_LAST = 20;

export interface SourceFlags extends InputFlags {
  scenario?: string;
  /** How many of each scenario's stored runs count. */
  last?: number;
}

/** Each scenario's runs, ready for analysis. With no source, they are the newest in the store. */
export async function loadSources(
  sources: readonly string[],
  flags: SourceFlags,
  settings: Settings,
  io: Io,
): Promise<Map<string, Evidence>> {
  const suite = await runsByScenario(sources, flags, settings, io);
  return new Map([...suite].map(([name, runs]) => [name, evidenceOf(name, runs, settings)]));
}

export async function runsByScenario(
  sources: readonly string[],
  flags: SourceFlags,
  settings: Settings,
  io: Io,
): Promise<Map<string, AgentTrace[]>> {
  const suite = new Map<string, AgentTrace[]>();
  // A run that we made may be in the store, a result file and a baseline. Others' ids need not be unique.
  const [files, ids] = [new Set<string>(), new Set<string>()];
  for (const source of sources.length ? sources : [undefined]) {
    for (const [word, name] of filesOf(source, flags, io)) {
      if (files.has(resolve(word))) continue;
      files.add(resolve(word));
      const { runs, scenarios, envelope } = await loadInput(word, flags, settings, io);
      const groups = scenarios ?? groupBy(runs, ({ agent_name }) => envelope?.scenario ?? name ?? agent_name);
      for (const [scenario, some] of groups) {
        const isWanted = (flags.scenario ?? scenario) === scenario;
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
  if (flags.scenario !== undefined && !suite.has(flags.scenario))
    throw new UserError(
      `There is no scenario named ${showValue(flags.scenario)}.${suggestion(flags.scenario, [...suite.keys()])}`,
    );
  return new Map([...suite].filter(([name]) => (flags.scenario ?? name) === name));
}

/** Each source on its own, named as it was given. */
export async function loadEach(
  sources: readonly string[],
  flags: SourceFlags,
  settings: Settings,
  io: Io,
): Promise<{ name: string; suite: Map<string, Evidence> }[]> {
  if (sources.filter((source) => source === "-").length > 1)
    throw new UserError("Only one source can come from stdin. Name a file for the others.");
  const sides: { name: string; suite: Map<string, Evidence> }[] = [];
  for (const name of sources) sides.push({ name, suite: await loadSources([name], flags, settings, io) });
  return sides;
}

/** With the cases of the YAML suites among the scenarios, since they have settings too. */
export async function settingsWithSuites(flags: InputFlags, io: Io): Promise<Settings> {
  return (await openProject(rootOf(flags), await loadSettings(flags.config, io))).settings;
}

/** Of the scenarios that have runs. */
export function evidenceByScenario({ scenarios }: Results, settings: Settings): Map<string, Evidence> {
  return new Map(
    scenarios.flatMap(({ name, runs }) => (runs.length ? [[name, evidenceOf(name, runs, settings)]] : [])),
  );
}

export function evidenceOf(name: string, runs: readonly AgentTrace[], settings: Settings): Evidence {
  return new Evidence(runs, [], resolvePolicy(settings, {}, scenariosIn(settings).get(name)));
}

/** Each file to read, with its scenario where its runs' own agent_name does not give that. */
export function filesOf(source: string | undefined, flags: SourceFlags, io: Io): [string, string?][] {
  if (source === undefined) return newestIn(storeOf(flags, io), flags, io);
  if (source === "-" || isRunReference(source)) return [[source]];
  if (kindOf(source) !== "folder") return [[source, scenarioNameOf(source)]];
  if (isStore(source, io)) return newestIn(source, flags, io);
  const files = [...scenarioFiles(source, warner(io))].flatMap(([name, paths]) =>
    paths.map((path): [string, string] => [path, name]),
  );
  if (!files.length) throw new UserError(`${source}: it holds no trace, baseline or result. Name a folder that does.`);
  return files;
}

export function isStore(source: string, io: Io): boolean {
  const hasFolder = kindOf(source) === "folder" && kindOf(join(source, "runs")) === "folder";
  return hasFolder && storedRuns(source, 0, warner(io)).total > 0;
}

/** Of the agent as it is: runs with another model count only when they are named, and those of an outage never. */
export function runsThatCount(store: string, { scenario }: SourceFlags, io: Io): ReturnType<typeof storedRuns>["runs"] {
  const { runs } = storedRuns(store, Number.POSITIVE_INFINITY, warner(io));
  return runs.filter(({ summary }) => !summary.outage && (!summary.swapped_model || summary.name === scenario));
}

function newestIn(store: string, flags: SourceFlags, io: Io): [string][] {
  const [runs, last] = [runsThatCount(store, flags, io), flags.last ?? DEFAULT_LAST];
  if (!runs.length)
    throw new UserError(
      `${store} holds no run${isStore(store, io) ? " but those of an outage or of another model" : ""}. Make some with "agentdiff run", or name a baseline or a result file.`,
    );
  const newest = [...groupBy(runs, ({ summary }) => summary.name).values()].flatMap((some) =>
    some.slice(0, last).reverse(),
  );
  return newest.map(({ path }) => [path]);
}
