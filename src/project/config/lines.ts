// Finds the line on which each scenario is defined, in files that are known to be valid.
import { isAlias, isNode, isSeq, LineCounter, parseDocument } from "yaml";
import { scenarioKeysIn } from "./scenario-keys.js";
import { parseSuite } from "./suites.js";

/** Maps a scenario's name to its line, counted from 1. */
export type Lines = Map<string, number>;

/** A scenario's line is the first that names it, and `[scenario.NAME]` takes precedence over `[scenarios.NAME]`. */
export function tableLines(text: string): Lines {
  const lastFirst = scenarioKeysIn(text)?.reverse() ?? [];
  const preferred = lastFirst.filter(({ table }) => table === "scenario");
  return new Map([...lastFirst, ...preferred].map(({ name, line }) => [name, line]));
}

/** Each case is listed as CASE and as SUITE.CASE, which is its name when another suite also has a CASE. */
export function caseLines(file: string, text: string): Lines {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter });
  const cases = document.get("cases");
  const list = isAlias(cases) ? cases.resolve(document) : cases;
  const placed = parseSuite(file, text, { needsAgent: false }).flatMap(({ suite, name }, i) => {
    const node = isSeq(list) && list.items[i];
    return isNode(node) && node.range ? { suite, name, line: lineCounter.linePos(node.range[0]).line } : [];
  });
  return new Map([
    ...placed.map(({ suite, name, line }) => [`${suite}.${name}`, line] as const),
    ...placed.map(({ name, line }) => [name, line] as const),
  ]);
}
