import { listed, showName, showValue } from "../../core/display.js";
import { nearestWord, suggestion, UserError, type Warn } from "../../core/errors.js";
import type { Mode } from "../../core/schemas/envelope.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { scenariosIn } from "../../gate/policy.js";

/**
 * Picks the scenario called `name`. Without a name, it picks the first of `hints` that exists, or else the only
 * scenario.
 */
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

/** Without this warning, a misspelt name would silently drop a scenario's limits. */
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

/**
 * Guesses which of `newNames` each of `oldNames` was renamed to. `withSameTask` maps an old name to the new names that
 * have the same agent and input, which is better evidence than a similar spelling.
 */
export function likelyNewNames(
  oldNames: readonly string[],
  newNames: readonly string[],
  withSameTask: ReadonlyMap<string, readonly string[]> = new Map(),
): Map<string, string> {
  const [found, free] = [new Map<string, string>(), new Set(newNames)];
  const guesses: ((name: string) => string | undefined)[] = [
    (name) => {
      const alike = withSameTask.get(name)?.filter((other) => free.has(other)) ?? [];
      return withSameTask.get(name)?.length === 1 ? alike[0] : nearestWord(name, alike);
    },
    (name) => nearestWord(name, free),
    () => (free.size === 1 && oldNames.length - found.size === 1 ? [...free][0] : undefined),
  ];
  for (const guess of guesses) {
    for (const name of oldNames) {
      const newName = found.has(name) ? undefined : guess(name);
      if (newName !== undefined && free.delete(newName)) found.set(name, newName);
    }
  }
  return found;
}
