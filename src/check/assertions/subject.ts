import { parseRuns } from "../../adapters/load.js";
import { redactAndPrice } from "../../adapters/redact-and-price.js";
import type { Environment } from "../../core/environment.js";
import { type Warn, withErrorPlace } from "../../core/errors.js";
import { isObject, type Json } from "../../core/json.js";
import { asSaved, LEVELS_ABOVE_PAYLOADS } from "../../core/payload.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { findConfig } from "../../project/config/find.js";
import { checkSettings, readConfig } from "../../project/config/load.js";

/** The runs that a test is about, and the settings that apply to them. */
export interface Subject {
  runs: AgentTrace[];
  settings: Settings;
  /** Reads further runs, such as a baseline, with the same settings. */
  read(data: unknown): AgentTrace[];
}

/** The test's `own` settings override the nearest config, key by key within each table. */
export function subjectOf(data: unknown, own: Settings, env: Environment, warn: Warn): Subject {
  const path = findConfig(".");
  const settings: Record<string, unknown> = { ...(path && readConfig(path, warn)) };
  for (const [table, values] of Object.entries(withErrorPlace("settings", () => checkSettings(own, warn))))
    settings[table] = isObject(values as Json) ? { ...Object(settings[table]), ...Object(values) } : values;
  const read = (value: unknown): AgentTrace[] =>
    redactAndPrice(parseRuns(asSaved(value, LEVELS_ABOVE_PAYLOADS), { onWarning: warn }).runs, settings, env);
  return { runs: withErrorPlace("trace", () => read(data)), settings, read };
}
