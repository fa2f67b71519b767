// Reports the settings and scenarios that a change added, removed or edited.

import { sameValue } from "../../core/canonical.js";
import { groupBy } from "../../core/collections.js";
import { counted, listed, showChangeParts, showName } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { formatPath, isObject, type Json, parseJson, stringifyJson } from "../../core/json.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { GateChange } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";
import { loosens } from "./loosening.js";

const WIDTH = 80;

/** Everything apart from the baselines that a change could edit to get itself through the gate. */
export interface GateSettings {
  settings: Settings;
  /** The names of the scenarios that can run, for commands that run them. Some may have no table in the settings. */
  runnable?: readonly string[];
}

type Leaves = Map<string, { path: string[]; value: Json }>;

export function gateSettingChanges(before: GateSettings, after: GateSettings, env: Environment): GateChange[] {
  const [oldNames, newNames] = [namesOf(before), namesOf(after)];
  const added = [...newNames].filter((name) => !oldNames.has(name));
  const runsNow = new Set(after.runnable);
  const removed = before.runnable?.filter((name) => !runsNow.has(name)) ?? [];
  const addedOrRemoved = new Set([...(after.runnable ? added : []), ...removed]);
  const redactor = new Redactor(before.settings.redaction, env);
  return [
    ...removed.map((name) => scenarioChange(name, "removed")),
    ...(after.runnable ? added.map((name) => scenarioChange(name, "added")) : []),
    ...settingChanges([before.settings, after.settings], addedOrRemoved, redactor),
  ];
}

function namesOf({ settings, runnable }: GateSettings): Set<string> {
  return new Set(runnable ?? scenariosIn(settings).keys());
}

function scenarioChange(name: string, change: "added" | "removed"): GateChange {
  const message = `The scenario ${showName(name)} is ${change === "added" ? "new" : "no longer checked"}.`;
  return { kind: "scenario", subject: name, change, loosens: change === "removed", message, details: [] };
}

function settingChanges(sides: [Settings, Settings], skipped: ReadonlySet<string>, redactor: Redactor): GateChange[] {
  const [before, after] = [leavesOf(sides[0], skipped), leavesOf(sides[1], skipped)];
  const edits = [...new Map([...before, ...after])].flatMap(([subject, { path }]) => {
    const [oldValue, newValue] = [before.get(subject)?.value, after.get(subject)?.value];
    const isSame = oldValue !== undefined && newValue !== undefined && sameValue(oldValue, newValue);
    const row = path[0] === "scenario" ? (sides[1].rows?.get(path[1]!) ?? sides[0].rows?.get(path[1]!)) : undefined;
    return isSame ? [] : { subject, path, oldValue, newValue, dataSet: row?.dataSet };
  });
  // One edit of a data set's table changes every row alike, and is told once.
  const alike = groupBy(edits, ({ subject, path, oldValue, newValue, dataSet }) =>
    dataSet === undefined ? subject : stringifyJson([dataSet, path.slice(2), oldValue, newValue]),
  );
  return [...alike.values()].map((group) => {
    const { path, oldValue, newValue, dataSet } = group[0]!;
    const subject = formatPath(group.length > 1 ? path.with(1, dataSet!) : path);
    const rows = `In ${counted(group.length, "row")}: ${listed(group.map((edit) => showName(edit.path[1] ?? "")))}.`;
    const [old_value, new_value] = [oldValue, newValue].map((value) => value && redacted(path, value, redactor));
    const shown = showChangeParts(old_value, new_value, WIDTH).map((text, i) =>
      [oldValue, newValue][i] === undefined ? "not set" : text,
    );
    return {
      kind: "setting" as const,
      subject,
      change: oldValue === undefined ? "added" : newValue === undefined ? "removed" : ("changed" as const),
      loosens: group.some((edit) => loosens(edit.path, [oldValue, newValue], sides)),
      message: `${subject}: ${shown.join(" -> ")}`,
      old_value,
      new_value,
      details: group.length > 1 ? [rows] : [],
    };
  });
}

/**
 * A variable, a command or an input may hold a secret. Its key may be the only sign of that, so the redactor gets the
 * key too.
 */
function redacted(path: readonly string[], value: Json, redactor: Redactor): Json {
  const key = path.at(-1)!;
  if (path.length === 3 && ["command", "setup", "teardown"].includes(key))
    return redactor.commandLine(value as string | string[]);
  return redactor.payload({ [key]: value })[key] ?? null;
}

/**
 * Flattens the settings into values by their paths. It leaves out the `skipped` scenarios, which were added or removed
 * whole.
 */
function leavesOf(settings: Settings, skipped: ReadonlySet<string>): Leaves {
  const { config_file, scenarios, rows, ...rest } = settings;
  const scenario = Object.fromEntries([...scenariosIn(settings)].filter(([name]) => !skipped.has(name)));
  const leaves: Leaves = new Map();
  const visit = (value: Json, path: string[]): void => {
    if (isObject(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
    else if (!Array.isArray(value) || value.length) leaves.set(formatPath(path), { path, value });
  };
  // The round trip through JSON drops undefined values and turns dates into text.
  visit(parseJson(stringifyJson({ ...rest, scenario })), []);
  return leaves;
}
