// Replaces each table that has `cases` by a table for each row, so that all later code sees ordinary scenarios.

import { isAbsolute, join } from "node:path";
import { showName, showValue } from "../../../core/display.js";
import { nearestWord, UserError, type Warn, withErrorPlace } from "../../../core/errors.js";
import type { ScenarioSettings, Settings } from "../../../core/schemas/settings.js";
import { scenariosIn } from "../../../gate/policy.js";
import { kindOf } from "../../store/folders.js";
import { mergeSettings } from "../merge.js";
import { type DataSetOptions, parseDataSet } from "./data-set.js";
import { readBytes } from "./read.js";
import { filledFrom } from "./templates.js";

export interface DataFiles {
  /** Gives the path of the file that `cases` names. */
  locate(cases: string): string;
  warn: Warn;
}

/** A data file is looked for in each of the folders in turn. */
export function dataFilesIn(folders: readonly string[], warn: Warn = () => {}): DataFiles {
  const locate = (cases: string): string => {
    const paths = folders.map((folder) => (isAbsolute(cases) ? cases : join(folder, cases)));
    return paths.find((path) => kindOf(path) !== "missing") ?? paths.at(-1)!;
  };
  return { locate, warn };
}

/** Rows have no `cases`, so a second call reads only the data sets that were added since the first. */
export function withRows(settings: Settings, files: DataFiles): Settings {
  const written = scenariosIn(settings);
  const dataSets = [...written].filter(([, { cases }]) => cases !== undefined).map(([name]) => name);
  if (!dataSets.length) return settings;
  const tables = new Map<string, ScenarioSettings>();
  const rows = new Map(settings.rows);
  for (const [dataSet, table] of written) {
    if (table.cases === undefined) {
      if (!tables.has(dataSet)) tables.set(dataSet, table);
      continue;
    }
    const file = files.locate(table.cases);
    if (kindOf(file) === "missing")
      throw new UserError(
        `${file}: there is no such file. Correct the cases of ${showName(dataSet)}, whose path starts at the config's folder.`,
      );
    for (const row of parseDataSet(file, readBytes(file), table, dataSetOptions(table, settings, files.warn))) {
      const [name, own] = [`${dataSet}.${row.name}`, written.get(`${dataSet}.${row.name}`)];
      withErrorPlace(`${file}: line ${row.line}`, () => {
        if (rows.has(name) || own?.cases !== undefined)
          throw new UserError(`${showName(name)} is also the name of another scenario. Rename one of them.`);
        tables.set(name, own ? withOwnTable(row.settings, filledFrom(row.cells, own)) : row.settings);
      });
      rows.set(name, { dataSet, file, line: row.line });
    }
  }
  const { scenarios, ...others } = settings;
  const expanded = { ...others, scenario: Object.fromEntries(tables), rows };
  refuseTablesOfNoRow(expanded, dataSets);
  return expanded;
}

function dataSetOptions(table: ScenarioSettings, { service, redaction }: Settings, warn: Warn): DataSetOptions {
  return { hasAgent: namesAgent(table) || Boolean(service), hashesPrompts: redaction?.prompts === "hash", warn };
}

function namesAgent({ command, agent, service }: ScenarioSettings): boolean {
  return Boolean(command ?? agent ?? service);
}

/** The row's own table has the last word, also where it gives the agent or the task in another form. */
function withOwnTable(row: ScenarioSettings, own: ScenarioSettings): ScenarioSettings {
  const replaced = [
    ...((own.command ?? own.agent) ? ["command", "agent", "service"] : own.service ? ["command", "agent"] : []),
    ...((own.input ?? own.turns) === undefined ? [] : ["input", "turns"]),
  ];
  const kept = Object.fromEntries(Object.entries(row).filter(([key]) => !replaced.includes(key)));
  const service = own.service && { service: { ...row.service, ...own.service } };
  return { ...mergeSettings(kept, own), ...service };
}

/** Such a table is misspelt, or its row was renamed. Either way, what it expects would hold for nothing. */
function refuseTablesOfNoRow(settings: Settings, dataSets: readonly string[]): void {
  const rows = settings.rows!;
  for (const [name, table] of scenariosIn(settings)) {
    const dataSet = rows.has(name) ? undefined : dataSets.find((one) => name.startsWith(`${one}.`));
    if (dataSet === undefined || (table.command ?? table.agent)) continue;
    const own = [...rows].filter(([, row]) => row.dataSet === dataSet);
    const meant = nearestWord(name, new Map(own).keys());
    throw new UserError(
      `${own[0]![1].file}: it has no row for the table of ${showName(name)}. ${meant ? `Did you mean ${showValue(meant)}?` : "Rename or remove the table."}`,
    );
  }
}
