// Renames a scenario in the config, its YAML suite or its data set, and leaves every other byte of those files as it is.
import { readFileSync } from "node:fs";
import { isMap, isScalar, isSeq, parseDocument, stringify } from "yaml";
import { fileError } from "../../core/errors.js";
import type { RowPlace } from "../../core/schemas/settings.js";
import { givenName } from "./data-sets/names.js";
import { renamedRow } from "./data-sets/rename.js";
import type { Project } from "./project.js";
import { rowsByDataSet } from "./rows.js";
import { scenarioKeysIn } from "./scenario-keys.js";

type Names = [oldName: string, newName: string];

/** Returns the path and new text of each file that names the scenario, or undefined if one must be edited by hand. */
export function renamedFiles(
  project: Project,
  config: string | undefined,
  names: Names,
): [string, string][] | undefined {
  const row = project.settings.rows?.get(names[0]);
  const own = project.scenarios.find((one) => one.name === names[0] || one.row?.dataSet === names[0]);
  const suite = row ? undefined : own?.suite;
  const rows = rowsByDataSet(project.settings).get(names[0]) ?? [];
  const tables = new Map([names, ...rows.map((name): Names => [name, names[1] + name.slice(names[0].length)])]);
  // Two suites' cases that share a name are both called SUITE.CASE. To make or break such a pair would therefore rename
  // the other case too.
  const wouldJoin = project.scenarios.some((one) => one.suite && one.name === `${one.suite.name}.${names[1]}`);
  if (suite && wouldJoin) return undefined;
  const edits: [string, string][] = [];
  for (const [file, rename] of [
    [row?.file, (text: string) => renamedIn(row!, text, names)],
    [suite?.file, (text: string) => renamedCase(text, names)],
    [config, (text: string) => renamedTables(text, tables)],
  ] as const) {
    if (file === undefined) continue;
    const [mark, text] = textOf(file);
    const edited = rename(text);
    if (edited === undefined) return undefined;
    if (edited !== text) edits.push([file, mark + edited]);
  }
  return edits;
}

function textOf(file: string): [byteOrderMark: string, text: string] {
  try {
    const text = readFileSync(file, "utf8");
    return text.startsWith("\ufeff") ? ["\ufeff", text.slice(1)] : ["", text];
  } catch (error) {
    throw fileError(file, error);
  }
}

/** A row cannot leave its data set by a new name. */
function renamedIn({ dataSet, file, line }: RowPlace, text: string, [oldName, newName]: Names): string | undefined {
  const prefix = `${dataSet}.`;
  if (!newName.startsWith(prefix)) return undefined;
  const name = newName.slice(prefix.length);
  return name && givenName(name) === name
    ? renamedRow(file, text, line, [oldName.slice(prefix.length), name])
    : undefined;
}

function renamedCase(text: string, [oldName, newName]: Names): string | undefined {
  const cases = parseDocument(text).get("cases");
  const names = isSeq(cases) ? cases.items.map((item) => (isMap(item) ? item.get("name", true) : undefined)) : [];
  const node = names.filter(isScalar).find(({ source }) => source === oldName);
  // If the name has an anchor, changing it would also change every alias of it.
  if (!node?.range || node.anchor || node.type?.startsWith("BLOCK")) return undefined;
  const spelling = /^[\w.-]+$/.test(newName) ? stringify(newName).trimEnd() : JSON.stringify(newName);
  return text.slice(0, node.range[0]) + spelling + text.slice(node.range[1]);
}

function renamedTables(text: string, newNames: ReadonlyMap<string, string>): string | undefined {
  const spelling = (name: string): string => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  // Editing from the end keeps the offsets of the earlier keys valid.
  return scenarioKeysIn(text)
    ?.filter(({ name }) => newNames.has(name))
    .reduceRight(
      (edited, { name, range }) => edited.slice(0, range[0]) + spelling(newNames.get(name)!) + edited.slice(range[1]),
      text,
    );
}
