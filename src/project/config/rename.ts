// Renames a scenario in the config and in its YAML suite, and leaves every other byte of those files as it is.
import { readFileSync } from "node:fs";
import { isMap, isScalar, isSeq, parseDocument, stringify } from "yaml";
import { fileError } from "../../core/errors.js";
import type { Project } from "./project.js";
import { scenarioKeysIn } from "./scenario-keys.js";

type Names = [oldName: string, newName: string];

/** Returns the path and new text of each file that names the scenario, or undefined if one must be edited by hand. */
export function renamedFiles(
  project: Project,
  config: string | undefined,
  names: Names,
): [string, string][] | undefined {
  const suite = project.scenarios.find(({ name }) => name === names[0])?.suite;
  // Two suites' cases that share a name are both called SUITE.CASE. To make or break such a pair would therefore rename
  // the other case too.
  const wouldJoin = project.scenarios.some((one) => one.suite && one.name === `${one.suite.name}.${names[1]}`);
  if (suite && wouldJoin) return undefined;
  const edits: [string, string][] = [];
  for (const [file, rename] of [
    [suite?.file, renamedCase],
    [config, renamedTables],
  ] as const) {
    if (file === undefined) continue;
    const [mark, text] = textOf(file);
    const edited = rename(text, names);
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

function renamedCase(text: string, [oldName, newName]: Names): string | undefined {
  const cases = parseDocument(text).get("cases");
  const names = isSeq(cases) ? cases.items.map((item) => (isMap(item) ? item.get("name", true) : undefined)) : [];
  const node = names.filter(isScalar).find(({ source }) => source === oldName);
  // If the name has an anchor, changing it would also change every alias of it.
  if (!node?.range || node.anchor || node.type?.startsWith("BLOCK")) return undefined;
  const spelling = /^[\w.-]+$/.test(newName) ? stringify(newName).trimEnd() : JSON.stringify(newName);
  return text.slice(0, node.range[0]) + spelling + text.slice(node.range[1]);
}

function renamedTables(text: string, [oldName, newName]: Names): string | undefined {
  const spelling = /^[\w-]+$/.test(newName) ? newName : JSON.stringify(newName);
  // Editing from the end keeps the offsets of the earlier keys valid.
  return scenarioKeysIn(text)
    ?.filter(({ name }) => name === oldName)
    .reduceRight((edited, { range }) => edited.slice(0, range[0]) + spelling + edited.slice(range[1]), text);
}
