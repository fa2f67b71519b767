// Finds what a change did to its own gate, by comparing it with the commit that it started from.

import { join, posix, resolve } from "node:path";
import { isPath } from "../../adapters/plugins.js";
import { showValue } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import type { GateChange } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";
import { committedProject, committedSettings, configIn } from "../../project/config/committed.js";
import type { Project } from "../../project/config/project.js";
import { baselinesWithoutScenario } from "../../project/config/recorded.js";
import type { Repository } from "../../project/git/repository.js";
import type { Snapshot } from "../../project/git/snapshot.js";
import { cassettePathOf, kindOf, scenarioFiles, scenarioNameOf } from "../../project/store/folders.js";
import type { Workspace } from "../../project/workspace.js";
import { type BaselineFiles, baselineChanges, haveSameText, type LoadRuns } from "./baselines.js";
import { followRenames } from "./renames.js";
import { type GateSettings, gateSettingChanges } from "./settings.js";

export interface GateState extends GateSettings {
  baselines: BaselineFiles;
  /** If the state could not be read, this says why, and the other fields are empty. */
  problem?: string;
}

/** Gives the commit where the two histories part, so that later work on the base does not count as this change's. */
export function mergeBaseOf(repository: Repository, baseRef: string, head = "HEAD"): string {
  const base = repository.commitOf(baseRef) ?? repository.commitOf(`origin/${baseRef}`);
  if (!base)
    throw new UserError(
      `The base ${showValue(baseRef)} is no commit in this clone. Fetch it; in GitHub Actions, check out with fetch-depth: 0.`,
    );
  // A shallow clone may not reach that far back.
  return repository.tryOutput("merge-base", base, head) ?? base;
}

/** A pack's scenarios are left out, since a commit does not have them to compare with. */
export function gateStateOf(given: Project): GateState {
  const project = given.pack?.without ?? given;
  const { settings, scenarios } = project;
  const recorded = scenarios.filter(({ baselinePath }) => kindOf(baselinePath) === "file");
  return {
    settings,
    runnable: scenarios.map(({ name }) => name),
    baselines: new Map([
      ...recorded.map(({ name, baselinePath }) => [name, baselinePath] as const),
      ...baselinesWithoutScenario(project),
    ]),
  };
}

/** Lists the baselines in a file or a folder. */
export function baselinesAt(path: string): BaselineFiles {
  if (kindOf(path) !== "folder") return new Map(kindOf(path) === "file" ? [[scenarioNameOf(path), path]] : []);
  return new Map([...scenarioFiles(path, () => {})].map(([name, [first]]) => [name, first!]));
}

/** Both paths are relative to the repository's top. Without `config`, the config is the nearest to `folder`. */
export interface ProjectPaths {
  folder: string;
  config?: string;
}

export function projectGateState(
  base: Snapshot,
  { folder, config }: ProjectPaths,
  suites: string[],
): Promise<GateState> {
  return orUnreadable(async () => gateStateOf(await committedProject(base, config ?? configIn(base, folder), suites)));
}

export function diffGateState(base: Snapshot, { folder, config }: ProjectPaths, baseline?: string): Promise<GateState> {
  return orUnreadable(async () => {
    const settings = committedSettings(base, config ?? configIn(base, folder));
    if (baseline === undefined) return { settings, baselines: new Map() };
    const own = [baseline, cassettePathOf(baseline)];
    base.copy((path) => own.includes(path) || posix.dirname(path) === (baseline || "."));
    return { settings, baselines: baselinesAt(base.at(baseline)) };
  });
}

/** A base that cannot be read is no error, since this change may be the one that mends it. */
async function orUnreadable(read: () => Promise<GateState>): Promise<GateState> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { settings: {}, baselines: new Map(), problem: error.message };
  }
}

export async function gateChanges(
  before: GateState,
  after: GateState,
  load: LoadRuns,
  env: Environment,
): Promise<GateChange[]> {
  if (before.problem) {
    const message = "The base's gate cannot be read, so any of it may have changed:";
    return [{ kind: "file", subject: "base", change: "changed", loosens: false, message, details: [before.problem] }];
  }
  const { before: base, renames } = await followRenames(before, after, load);
  const rules = gateSettingChanges(base, after, env);
  const wholeScenarios = new Set(rules.filter(({ kind }) => kind === "scenario").map(({ subject }) => subject));
  const baselines = await baselineChanges(base.baselines, after.baselines, base.settings, load);
  return [...renames, ...rules, ...baselines.filter(({ subject }) => !wholeScenarios.has(subject))];
}

/** Compares settings alone, since --baseline-config gives no earlier baselines. */
export async function configChanges(
  before: GateSettings,
  after: GateSettings,
  env: Environment,
): Promise<GateChange[]> {
  const rulesOf = ({ settings, runnable }: GateSettings): GateSettings => ({ settings, runnable });
  const { before: base, renames } = await followRenames(rulesOf(before), rulesOf(after));
  return [...renames, ...gateSettingChanges(base, after, env)];
}

/** Lists the project's own plug-ins, packs and labelled sets, since a change to one is a change to the gate. */
export async function pluginFiles(settings: Settings, { root, loadPacks }: Workspace): Promise<string[]> {
  const plugins = (settings.adapter?.plugins ?? []).filter(isPath).map((name) => resolve(root, name));
  const ofPacks = settings.packs ? (await loadPacks()).localFiles(root, settings) : [];
  const labelled = [...scenariosIn(settings).values()].flatMap(({ expected }) => expected?.judge?.labelled ?? []);
  return [...plugins, ...ofPacks.map((file) => resolve(file)), ...labelled.map((file) => resolve(root, file))];
}

/** Lists those of `paths` that differ from the base. They are relative to `top`, which holds today's files. */
export function fileChanges(base: Snapshot, top: string, paths: readonly string[]): GateChange[] {
  return base
    .copy((path) => paths.includes(path))
    .filter((path) => !haveSameText(base.at(path), join(top, path)))
    .map((subject) => {
      const message = `${subject} changed, and the gate runs by it.`;
      return { kind: "file", subject, change: "changed", loosens: false, message, details: [] };
    });
}

/** Puts the changes that loosen the gate first, and replaces the base's temporary folder in their details. */
export function sortedForReport(changes: readonly GateChange[], base?: Snapshot): GateChange[] {
  const rank = ({ loosens, change }: GateChange): number => (loosens ? 0 : change === "added" ? 2 : 1);
  return changes
    .map((change) => ({ ...change, details: change.details.map((line) => base?.relabel(line) ?? line) }))
    .sort((a, b) => rank(a) - rank(b));
}
