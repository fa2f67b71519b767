// The line on which each scenario is defined, in files that are known to be valid.
import { parse, TomlError } from "smol-toml";
import { isAlias, isNode, isSeq, LineCounter, parseDocument } from "yaml";
import { parseSuite } from "./suites.js";

const OPENS_LONG_TEXT = /^[^=]*=\s*(?:"""|''')/;

/** By the scenario's name, and counted from 1. */
export type Lines = Map<string, number>;

/** The TOML parser keeps no positions, so it is given one statement at a time, under the header in force. */
export function tableLines(text: string): Lines {
  const found = { scenarios: new Map<string, number>(), scenario: new Map<string, number>() };
  let header = "";
  for (const [statement, line] of statementsIn(text)) {
    const isHeader = statement.trimStart().startsWith("[");
    const tables = parse(isHeader ? statement : `${header}\n${statement}`);
    if (isHeader) header = statement;
    for (const [spelling, lines] of Object.entries(found))
      for (const name of Object.keys(tables[spelling] ?? {})) if (!lines.has(name)) lines.set(name, line);
  }
  return new Map([...found.scenarios, ...found.scenario]);
}

/** A statement is the fewest lines that parse, so a header inside a long string is not taken for one. */
export function* statementsIn(text: string): Generator<[statement: string, line: number]> {
  const lines = text.split(/\r?\n/);
  let start = 0;
  for (const [i, line] of lines.entries()) {
    // Only a line that could close it is tried, or a long input would be parsed once for each of its lines.
    const isText = OPENS_LONG_TEXT.test(lines[start]!);
    const mayEnd = i === start || /"""|'''/.test(line) || (!isText && /[\]}]/.test(line));
    const statement = mayEnd && lines.slice(start, i + 1).join("\n");
    if (statement === false || !isToml(statement)) continue;
    yield [statement, start + 1];
    start = i + 1;
  }
}

export function isToml(text: string): boolean {
  try {
    parse(text);
    return true;
  } catch (error) {
    if (error instanceof TomlError) return false;
    throw error;
  }
}

/** Each case is there as CASE, and as the SUITE.CASE that it is called when another suite has that name too. */
export function caseLines(file: string, text: string): Lines {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter });
  const cases = document.get("cases");
  const list = isAlias(cases) ? cases.resolve(document) : cases;
  const placed = parseSuite(file, text).flatMap(({ suite, name }, i) => {
    const node = isSeq(list) && list.items[i];
    return isNode(node) && node.range ? { suite, name, line: lineCounter.linePos(node.range[0]).line } : [];
  });
  return new Map([
    ...placed.map(({ suite, name, line }) => [`${suite}.${name}`, line] as const),
    ...placed.map(({ name, line }) => [name, line] as const),
  ]);
}
