// Pairs the baseline and the candidates of each scenario, from two sides that are each a file or a suite.

import { join } from "node:path";
import { namedScenario, oneScenario, type RunFile } from "../../adapters/load.js";
import { showName, showValue } from "../../core/display.js";
import { suggestion, UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { type Policy, policyForTraces, scenariosIn } from "../../gate/policy.js";
import { type ScenarioError, toScenarioError } from "../../gate/scenario-error.js";
import { withRowNames } from "../../project/config/rows.js";
import { likelyNewNames, selectScenario, warnOfUnusedScenarios, withMode } from "../../project/config/scenario.js";
import {
  envelopeNameFor,
  isDefaultBaselinePath,
  kindOf,
  scenarioFiles,
  scenarioNameOf,
} from "../../project/store/folders.js";
import { renameAdvice } from "../baselines/advice.js";
import type { BaselineUpdate } from "../baselines/update.js";

/** The two sides to compare, and how to read them. */
export interface DiffSides {
  baseline: string;
  candidate: string;
  scenario: string | undefined;
  settings: Settings;
  /** The cases of the project's YAML suites. One applies only to runs that go by its name. */
  suiteCases?: ReadonlyMap<string, ScenarioSettings>;
  overrides: Settings;
  /** If this is true, a missing baseline is to be created, and is no error. */
  mayCreate: boolean;
  mayUpdate: boolean;
  load(path: string): Promise<RunFile>;
  warn: Warn;
}

export type Pair = BaselineUpdate & { policy: Policy };

export interface PairedScenarios {
  isSuite: boolean;
  pairs: Pair[];
  errors: ScenarioError[];
}

/** The scenarios of a side that is a folder or a result file. */
type SuiteSide = Map<string, { path: string; load(): Promise<RunFile> }>;

export async function pairSides(sides: DiffSides): Promise<PairedScenarios> {
  const { baseline, candidate, mayCreate, load } = sides;
  const [baselineKind, candidateKind] = [baseline, candidate].map((path) => (path === "-" ? "other" : kindOf(path)));
  const creates = baselineKind === "missing" && mayCreate;
  if (baselineKind === "folder" || candidateKind === "folder") {
    const missing = baselineKind === "missing" && !creates ? baseline : candidateKind === "missing" && candidate;
    if (missing) throw new UserError(`${missing}: there is no such folder. Check the path.`);
  }
  const old = creates || baselineKind === "folder" ? undefined : await load(baseline);
  const current = candidateKind === "folder" ? undefined : await load(candidate);
  if (old?.scenarios && sides.mayUpdate)
    throw new UserError(
      `${baseline} is a result file, which cannot be updated. Make baselines of it with "agentdiff record --from".`,
    );

  const [isOldSuite, isNewSuite] = [old, current].map((file) => !file || file.scenarios !== undefined);
  const wantsFile = creates && current && (!current.scenarios || /\.json$/i.test(baseline));
  if (isOldSuite && isNewSuite && !wantsFile)
    return pairSuites(sides, creates ? new Map() : suiteAt(baseline, old, sides), suiteAt(candidate, current, sides));
  if (baselineKind !== "folder" && current)
    return { isSuite: false, pairs: [pairFiles(sides, old, current)], errors: [] };
  const [folder, other] = baselineKind === "folder" ? [baseline, candidate] : [candidate, baseline];
  throw new UserError(
    `${folder} is a folder, which is a suite, but ${other} is not. Give two folders or two files. "agentdiff record --from" joins runs into one file.`,
  );
}

function suiteAt(path: string, results: RunFile | undefined, { load, warn }: DiffSides): SuiteSide {
  const suite: SuiteSide = new Map();
  if (results) {
    for (const name of results.scenarios!.keys())
      suite.set(name, { path, load: async () => withErrorPlace(path, () => namedScenario(results, name)) });
    return suite;
  }
  for (const [name, paths] of scenarioFiles(path, warn)) {
    const loadOnly = async (): Promise<RunFile> => {
      if (paths.length > 1) throw new UserError(`${paths.join(" and ")} are one scenario. Keep one of them.`);
      const file = await load(paths[0]!);
      return withErrorPlace(paths[0]!, () => oneScenario(file, name));
    };
    suite.set(name, { path: paths[0]!, load: loadOnly });
  }
  return suite;
}

function pairFiles(sides: DiffSides, oldFile: RunFile | undefined, newFile: RunFile): Pair {
  const { baseline: path, candidate, warn } = sides;
  const names = [
    sides.scenario,
    oldFile?.envelope?.scenario,
    newFile.envelope?.scenario,
    ...[path, candidate].map(scenarioNameOf),
  ];
  const old = oldFile && withErrorPlace(path, () => oneScenario(oldFile, ...names));
  const { runs: candidates } = withErrorPlace(candidate, () => oneScenario(newFile, ...names));
  const hints = [old?.envelope?.scenario ?? [], scenarioNameOf(path)].flat();
  const settings = withCases(sides, [sides.scenario ?? [], hints].flat());
  const isOfResults = (oldFile?.scenarios ?? newFile.scenarios) && !scenariosIn(settings).has(sides.scenario!);
  const chosen = selectScenario(settings, isOfResults ? undefined : sides.scenario, hints, warn);
  const { name = hints[0]!, scenario } = chosen;
  const pair = withPolicy({ path, name, settings: scenario, old, candidates }, sides);
  const stored = old?.envelope?.scenario;
  if (!stored || sides.scenario !== undefined || stored === "default" || hints.includes(name)) return pair;
  warn(
    `${path} is a baseline of ${showName(stored)}, and is evaluated by the settings of ${showName(name)}, the only scenario.`,
  );
  // Another scenario's mode and window must not cut this baseline down.
  return { ...pair, settings: {} };
}

async function pairSuites(sides: DiffSides, baselines: SuiteSide, candidates: SuiteSide): Promise<PairedScenarios> {
  const { baseline, candidate } = sides;
  const pairing: PairedScenarios = { isSuite: true, pairs: [], errors: [] };
  const lacking = (these: SuiteSide, those: SuiteSide): string[] =>
    [...these.keys()].filter((name) => !those.has(name));
  const newNames = likelyNewNames(lacking(baselines, candidates), lacking(candidates, baselines));
  const tables = scenariosIn(sides.settings);
  for (const name of chooseNames([...new Set([...baselines.keys(), ...candidates.keys()])], sides)) {
    try {
      const [old, current] = [baselines.get(name), candidates.get(name)];
      if (!current) {
        const fix = kindOf(candidate) === "folder" ? `Add ${name}.json` : `Run ${showName(name)} too`;
        const advice = newNames.has(name) ? ` ${howToRename(old!.path, name, newNames.get(name)!)}` : "";
        throw new UserError(`${candidate} has no candidate for ${old!.path}. ${fix}, or remove the baseline.${advice}`);
      }
      const path = old?.path ?? join(baseline, envelopeNameFor(name));
      const settings = sides.suiteCases?.get(name) ?? tables.get(name) ?? {};
      const update = { path, name, settings, old: await old?.load(), candidates: (await current.load()).runs };
      pairing.pairs.push(withPolicy(update, sides));
    } catch (error) {
      pairing.errors.push(toScenarioError(name, error));
    }
  }
  return pairing;
}

function howToRename(path: string, name: string, newName: string): string {
  if (isDefaultBaselinePath(path)) return renameAdvice(name, newName);
  return `If it is now ${showName(newName)}, give the baseline that name.`;
}

function chooseNames(names: string[], { scenario, settings, baseline, warn }: DiffSides): string[] {
  if (scenario !== undefined) {
    const chosen = withRowNames([scenario], names, settings);
    if (names.includes(chosen[0]!)) return chosen;
    throw new UserError(`${baseline} has no scenario named ${showValue(scenario)}.${suggestion(scenario, names)}`);
  }
  warnOfUnusedScenarios(settings, names, warn);
  return names;
}

function withCases({ settings, suiteCases = new Map() }: DiffSides, names: readonly string[]): Settings {
  const named = [...suiteCases].filter(([name]) => names.includes(name));
  return { ...settings, scenario: { ...settings.scenario, ...Object.fromEntries(named) } };
}

function withPolicy(update: BaselineUpdate, { settings, overrides }: DiffSides): Pair {
  return {
    ...update,
    policy: policyForTraces(settings, overrides, withMode(update.settings, update.old?.envelope?.mode)),
  };
}
