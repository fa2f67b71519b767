// Finds where agentdiff.toml spells each scenario's name. smol-toml, which reads the settings, keeps no positions.
// toml-eslint-parser is held at 0.12, because 1.x excludes some of the Node versions that agentdiff supports.
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";

/** A key that names a scenario, such as `refund` in `[scenario.refund.env]`. */
export interface ScenarioKey {
  table: "scenario" | "scenarios";
  name: string;
  /** The offsets of the key in the text, with any quotes. */
  range: [start: number, end: number];
  /** The line on which the header or statement that holds the key starts, counted from 1. */
  line: number;
}

/** Returns the keys in the order of the text, or undefined if the text does not parse. */
export function scenarioKeysIn(text: string): ScenarioKey[] | undefined {
  try {
    return parseTOML(text, { tomlVersion: "1.1" }).body[0].body.flatMap((node) => keysUnder(node));
  } catch (error) {
    // The parser overflows the stack on a string of more than about 120,000 characters.
    if (error instanceof ParseError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** `parent` is the key of the table that holds `node`. The search descends only until it reaches a scenario's name. */
function keysUnder(
  node: AST.TOMLTable | AST.TOMLKeyValue,
  parent: string[] = [],
  statementLine?: number,
): ScenarioKey[] {
  const [table, name] = [...parent, ...getStaticTOMLValue(node.key)];
  if (table !== "scenario" && table !== "scenarios") return [];
  const line = statementLine ?? node.loc.start.line;
  if (name !== undefined) return [{ table, name, range: node.key.keys[1 - parent.length]!.range, line }];
  if (node.type === "TOMLTable") return node.body.flatMap((child) => keysUnder(child, [table]));
  return node.value.type === "TOMLInlineTable"
    ? node.value.body.flatMap((child) => keysUnder(child, [table], line))
    : [];
}
