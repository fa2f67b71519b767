import { basename } from "node:path";
import { parse, TomlError } from "smol-toml";
import { objectOf } from "../../adapters/fields.js";
import { nearestWord, UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { type Settings, scenarioSchema, settingsSchema } from "../../core/schemas/settings.js";
import { validate } from "../../core/validate.js";
import { readText } from "../store/read.js";
import { TASK_KEYS } from "./agent.js";
import { refuseConflict } from "./conflicts.js";
import { pastedCharacterHint } from "./pasted.js";
import { unknownKeys } from "./unknown-keys.js";

export function readConfig(path: string, warn: Warn): Settings {
  const text = readText(path);
  const settings = withErrorPlace(path, () =>
    checkSettings(parseToml(path, text), (message) => warn(`${path}: ${message}`)),
  );
  return { ...settings, config_file: basename(path) };
}

export function checkSettings(data: unknown, warn: Warn): Settings {
  const { scenario, scenarios, packs, service } = objectOf(data as Json);
  if (Array.isArray(packs)) throw new UserError("packs is a list. Give each pack a table, as in [packs.NAME].");
  const tables = Object.entries({ ...objectOf(scenarios), ...objectOf(scenario) });
  const dataSets = tables.filter(([, table]) => "cases" in objectOf(table)).map(([name]) => name);
  for (const [name, table] of tables) {
    const signs = ["command", "agent", ...(service ? TASK_KEYS : ["service"])];
    const isOfDataSet = dataSets.some((dataSet) => `${name}.`.startsWith(`${dataSet}.`));
    const isRunnable = isOfDataSet || Object.keys(objectOf(table)).some((key) => nearestWord(key, signs));
    // In a scenario that is run, an unknown key is an error. It may be a misspelt expectation, and every run would then
    // pass.
    const [unknown] = isRunnable ? unknownKeys(table, scenarioSchema, ["scenario", name]) : [];
    const hint = dataSets.includes(name) ? [`A row's own table needs quotes, as in [scenario."${name}.ROW"].`] : [];
    if (unknown) throw new UserError(unknown.replace(", so it has no effect", ""), hint);
  }
  for (const message of unknownKeys(data)) warn(message);
  return validate(settingsSchema, data);
}

function parseToml(path: string, text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    refuseConflict(path, text);
    const reason = error.message.split("\n")[0]!.replace("Invalid TOML document: ", "");
    const fix =
      pastedCharacterHint(text.split("\n")[error.line - 1]) ??
      "Text needs quotes, a pattern with backslashes needs 'single' ones, and true and false are in lower case.";
    throw new UserError(`line ${error.line}, column ${error.column}: this is not valid TOML (${reason}). ${fix}`);
  }
}
