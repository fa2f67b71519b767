// Writes the lines of a new scenario's table.

import { type Json, type JsonObject, stringifyJson } from "../../core/json.js";
import { fitsToml, tomlComment, tomlKey, tomlValue } from "./toml.js";
import { entriesOf, type Offer } from "./writes.js";

export function scenarioLines(
  name: string,
  keys: JsonObject,
  { turns, input }: { turns?: readonly Json[]; input?: Json },
  offers: readonly Offer[] = [],
): string[] {
  const header = `scenario.${tomlKey(name)}`;
  const lines = [`[${header}]`, ...Object.entries(keys).map(([key, value]) => `${key} = ${tomlValue(value)}`)];
  if (turns) lines.push("turns = [", ...turns.map((turn) => `  ${tomlValue(turn)},`), "]");
  // An input is passed as JSON, so one that TOML cannot hold is written as that text.
  if (input !== undefined) lines.push(`input = ${tomlValue(fitsToml(input) ? input : stringifyJson(input))}`);
  if (!offers.length) return lines;
  const entries = offers.flatMap((offer) => [
    ...offer.notes.map(tomlComment),
    ...entriesOf(offer).map((entry) => `${tomlValue(entry)},`),
  ]);
  return [
    ...lines,
    "incident = true",
    "",
    `[${header}.expected]`,
    "forbidden_calls = [",
    ...entries.map((line) => `  ${line}`),
    "]",
  ];
}
