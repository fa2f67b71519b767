// Gives a scenario another name where it is written down, and leaves every other byte of those files as it is.
import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import { isMap, isScalar, isSeq, parseDocument, stringify } from "yaml";
import { objectOf } from "../../adapters/fields.js";
import { fileError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import { isToml, statementsIn } from "./lines.js";
import type { Project } from "./project.js";

type Names = [oldName: string, newName: string];

/** The new text of each file that names the scenario. Undefined if one of them must be edited by hand. */
export function renamedFiles(
  project: Project,
  config: string | undefined,
  names: Names,
): [string, string][] | undefined {
  const suite = project.scenarios.find(({ name }) => name === names[0])?.suite;
  // Cases of one name in two suites are named SUITE.CASE, so to part or to join such a pair renames the other case too.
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
  // An alias elsewhere would change with an anchored name.
  if (!node?.range || node.anchor || node.type?.startsWith("BLOCK")) return undefined;
  const spelling = /^[\w.-]+$/.test(newName) ? stringify(newName).trimEnd() : JSON.stringify(newName);
  return text.slice(0, node.range[0]) + spelling + text.slice(node.range[1]);
}

/** The TOML parser keeps no positions, so each place that spells the name is tried until the statement parses as it should. */
function renamedTables(text: string, [oldName, newName]: Names): string | undefined {
  const spellings = new RegExp(literalPattern([JSON.stringify(oldName), `'${oldName}'`, oldName]), "g");
  const key = /^[\w-]+$/.test(newName) ? newName : JSON.stringify(newName);
  const lines = text.split(/(?<=\n)/);
  let header = "";
  for (const [statement, line] of statementsIn(text)) {
    const isHeader = statement.trimStart().startsWith("[");
    const has = (source: string, name: string): boolean => {
      const whole = isHeader ? source : `${header}\n${source}`;
      const { scenario, scenarios } = isToml(whole) ? objectOf(parse(whole) as Json) : objectOf(null);
      return [scenario, scenarios].some((tables) => Object.hasOwn(objectOf(tables), name));
    };
    const length = statement.split("\n").length;
    let source = lines.slice(line - 1, line - 1 + length).join("");
    if (has(source, oldName)) {
      const original = source;
      const renamed = [...original.matchAll(spellings)]
        .map(({ index, 0: found }) => original.slice(0, index) + key + original.slice(index + found.length))
        .find((attempt) => has(attempt, newName) && !has(attempt, oldName));
      if (renamed === undefined) return undefined;
      source = renamed;
      lines.splice(line - 1, length, ...source.split(/(?<=\n)/));
    }
    if (isHeader) header = source;
  }
  return lines.join("");
}
