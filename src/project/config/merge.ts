import type { ScenarioSettings } from "../../core/schemas/settings.js";

/** Lays a scenario's table in the config over the settings that its suite, row or pack gives it. */
export function mergeSettings(own: ScenarioSettings, table: ScenarioSettings | undefined): ScenarioSettings {
  const expected = { ...own.expected, ...table?.expected };
  // Each key of `custom` is an expectation of its own, so the two tables are merged too.
  if (expected.custom) expected.custom = { ...own.expected?.custom, ...expected.custom };
  return { ...own, ...table, env: { ...own.env, ...table?.env }, expected };
}
