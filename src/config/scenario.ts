import { scenariosIn } from "../gate/policy.js";
import type { Mode } from "../model/envelope.js";
import { nearestWord, suggestion, UserError, type Warn } from "../model/errors.js";
import type { ScenarioSettings, Settings } from "../model/settings.js";
import { listed, showName, showValue } from "../model/wording.js";

/** The scenario that the user named, else the first that `hints` name, else the only one. */
export function selectScenario(
  settings: Settings,
  name: string | undefined,
  hints: readonly string[],
  warn: Warn,
): { name?: string; scenario: ScenarioSettings } {
  const scenarios = scenariosIn(settings);
  const names = [...scenarios.keys()];
  if (name !== undefined && !scenarios.has(name)) {
    const fix = names.length
      ? `${suggestion(name, names)} A new one needs a [scenario.NAME] table.`
      : " Add it as a [scenario.NAME] table, or leave out --scenario.";
    throw new UserError(`${settings.config_file ?? "agentdiff.toml"} has no scenario named ${showValue(name)}.${fix}`);
  }
  const chosen = name ?? hints.find((hint) => scenarios.has(hint)) ?? (names.length === 1 ? names[0] : undefined);
  if (chosen !== undefined) return { name: chosen, scenario: scenarios.get(chosen)! };
  if (names.length)
    warn(
      `No scenario is chosen, so the settings of ${listed(names.map(showName))} do not apply. Name one with --scenario, or in evaluateSuite.`,
    );
  return { scenario: {} };
}

/** A misspelt name would drop a scenario's limits without a word. */
export function warnOfUnusedScenarios(settings: Settings, names: readonly string[], warn: Warn): void {
  const unused = [...scenariosIn(settings).keys()].filter((name) => !names.includes(name));
  if (!unused.length) return;
  const meant = nearestWord(unused[0]!, names);
  warn(
    `The suite has no scenario ${listed(unused.map(showName))}, so its settings apply to nothing.${meant ? ` Did you mean ${showName(meant)}?` : ""}`,
  );
}

/** A baseline is strict if either it or its scenario says so. */
export function withMode(scenario: ScenarioSettings, stored: Mode | null | undefined): ScenarioSettings {
  return stored === "strict" ? { ...scenario, mode: stored } : scenario;
}
