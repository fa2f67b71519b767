// Finds the scenarios that a change renamed. The base is then read under the new names, so that whatever else changed
// in such a scenario is reported as it would be without the rename.

import { valueKey } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import { showName } from "../../core/display.js";
import { undefinedIfUserError } from "../../core/errors.js";
import { parseJson, stringifyJson } from "../../core/json.js";
import type { GateChange } from "../../core/schemas/report.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";
import { type BaselineFiles, type LoadRuns, runDigest } from "./baselines.js";
import type { GateSettings } from "./settings.js";

interface Side extends GateSettings {
  baselines?: BaselineFiles;
}

/**
 * Returns `before` under the new names, and the renames. Without `load`, a rename is recognised by the settings alone,
 * and not by the baseline's runs.
 */
export async function followRenames<Before extends Side>(
  before: Before,
  after: Side,
  load?: LoadRuns,
): Promise<{ before: Before; renames: GateChange[] }> {
  const newNames = await newNamesOf(before, after, load);
  const renamed = (name: string): string => newNames.get(name) ?? name;
  const { scenarios, ...settings } = before.settings;
  const tables = [...scenariosIn(before.settings)].map(([name, table]) => [renamed(name), table]);
  // A baseline that was left under its old name is compared there, and also with any that the new name has.
  const baselines = [...(before.baselines ?? [])].flatMap(([name, path]) => {
    const kept = [name, renamed(name)].filter((one) => after.baselines?.has(one));
    return (kept.length ? kept : [renamed(name)]).map((one) => [one, path] as const);
  });
  return {
    before: {
      ...before,
      settings: { ...settings, scenario: Object.fromEntries(tables) },
      runnable: before.runnable?.map(renamed),
      baselines: new Map(baselines),
    },
    renames: [...newNames].map(([old_value, new_value]) => ({
      kind: "scenario",
      subject: new_value,
      change: "changed",
      loosens: false,
      message: `The scenario ${showName(old_value)} is renamed to ${showName(new_value)}.`,
      old_value,
      new_value,
      details: [],
    })),
  };
}

async function newNamesOf(before: Side, after: Side, load: LoadRuns | undefined): Promise<Map<string, string>> {
  const [declaredBefore, declaredAfter] = [declaredIn(before), declaredIn(after)];
  const gone = namesIn(before).filter((name) => !declaredAfter.has(name));
  // Taking over the name of a scenario that has a baseline of its own is no rename.
  const arrived = namesIn(after).filter((name) => !before.baselines?.has(name));
  const newNames = new Map<string, string>();
  const taken = new Set<string>();
  const pair = (oldName: string | undefined, newName: string): void => {
    if (oldName === undefined || newNames.has(oldName) || taken.has(newName)) return;
    if (declaredBefore.has(oldName) && declaredBefore.has(newName)) return;
    newNames.set(oldName, newName);
    taken.add(newName);
  };

  const moved = gone.filter((name) => !after.baselines?.has(name));
  if (load && moved.length && arrived.length) {
    const runsOf = async ({ baselines }: Side, name: string): Promise<string[]> =>
      baselines?.has(name)
        ? ((await load(baselines.get(name)!).catch(undefinedIfUserError))?.runs.map(runDigest) ?? [])
        : [];
    const owners = new Map<string, string>();
    for (const name of moved) for (const run of await runsOf(before, name)) owners.set(run, name);
    for (const name of arrived) for (const run of await runsOf(after, name)) pair(owners.get(run), name);
  }

  // A scenario that was renamed and recorded again shares no run with its old baseline, but it still has the same task.
  const byTask = (side: Side, names: readonly string[]): Map<string, string[]> => {
    const tables = scenariosIn(side.settings);
    return groupBy(
      names.filter((name) => tables.has(name)),
      (name) => taskOf(tables.get(name)!),
    );
  };
  const left = byTask(
    before,
    gone.filter((name) => !newNames.has(name)),
  );
  for (const [task, names] of byTask(
    after,
    arrived.filter((name) => !declaredBefore.has(name) && !taken.has(name)),
  ))
    if (names.length === 1 && left.get(task)?.length === 1) pair(left.get(task)![0], names[0]!);
  return newNames;
}

function declaredIn({ settings, runnable = [] }: Side): Set<string> {
  return new Set([...scenariosIn(settings).keys(), ...runnable]);
}

function namesIn(side: Side): string[] {
  return [...new Set([...declaredIn(side), ...(side.baselines?.keys() ?? [])])];
}

/**
 * Returns a key for a scenario's task. Many tasks without an input may share one command, so then the whole table is
 * the key.
 */
function taskOf(table: ScenarioSettings): string {
  const { command, agent, input, env } = table;
  // The round trip through JSON drops undefined values and turns dates into text.
  return valueKey(parseJson(stringifyJson(input === undefined ? table : { command, agent, input, env })));
}
