// Parses a config file, and keeps the line of each value in it. No error quotes the file, since it may hold secrets.
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { isNode, LineCounter, parseDocument, visit } from "yaml";
import { UserError } from "../../../core/errors.js";
import { isObject, type Json, type JsonPath } from "../../../core/json.js";
import { MAX_DEPTH } from "../../../core/limits.js";
import { jsonProblem } from "../../../core/payload.js";
import { splitName } from "../text.js";

export interface ConfigDocument {
  data: Json;
  /** Returns undefined if the file has no value at that path. */
  lineAt(path: JsonPath): number | undefined;
  /** These keys appear twice in one object. Only the JSON parser allows that. */
  repeated?: JsonPath[];
}

const TOML_KEY = String.raw`(?:[\w. \t-]|"(?:[^"\\]|\\.)*"|'[^']*')+`;
const TOML_LINE = new RegExp(String.raw`^(?:(\[\[?)(${TOML_KEY})\]|(${TOML_KEY})=)`);

export function parseConfig(file: string, text: string): ConfigDocument {
  if (!text.trim()) throw new UserError("it is empty. Name the file in which your client lists its MCP servers.");
  const read = /\.toml$/i.test(file) ? readToml : /\.ya?ml$/i.test(file) ? readYaml : readJson;
  try {
    const document = read(text);
    if (!jsonProblem(document.data)) return document;
  } catch (error) {
    // The parsers are recursive, so very deep nesting overflows the stack with a RangeError.
    if (!(error instanceof RangeError)) throw error;
  }
  throw new UserError(`the nesting is more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it.`);
}

function syntaxError(format: string, line: number, column: number, reason: string, fix: string): UserError {
  return new UserError(`line ${line}, column ${column}: this is not valid ${format} (${reason}). ${fix}`);
}

function readJson(text: string): ConfigDocument {
  const counter = new LineCounter();
  counter.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) counter.addNewLine(index + 1);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const { line, col } = counter.linePos(errors[0].offset);
    const fix =
      "Check the commas, quotes and brackets there. The name of a TOML or YAML file must end in .toml or .yaml.";
    throw syntaxError("JSON", line, col, splitName(printParseErrorCode(errors[0].error)), fix);
  }

  const lines = new Map<string, number>();
  const repeated: JsonPath[] = [];
  const valueOfNode = (node: Node, path: JsonPath): Json => {
    if (path.length > MAX_DEPTH) throw new RangeError();
    const key = JSON.stringify(path);
    if (lines.has(key)) repeated.push(path);
    lines.set(key, counter.linePos((node.parent?.type === "property" ? node.parent : node).offset).line);
    if (node.type === "array") return node.children!.map((item, i) => valueOfNode(item, [...path, i]));
    if (node.type !== "object") return node.value;
    const pairs = node.children!.map(({ children }) => children as [Node, Node]);
    return Object.fromEntries(pairs.map(([name, item]) => [name.value, valueOfNode(item, [...path, name.value])]));
  };
  return { data: valueOfNode(tree!, []), lineAt: (path) => lines.get(JSON.stringify(path)), repeated };
}

function readYaml(text: string): ConfigDocument {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, lineCounter, logLevel: "error" });
  const fix = "Check the indents, and put text that has a colon or starts with a sign in quotes.";
  const fail = (offset: number, reason: string): UserError => {
    const { line, col } = lineCounter.linePos(offset);
    return syntaxError("YAML", line, col, reason, fix);
  };
  if (document.errors[0]) throw fail(document.errors[0].pos[0], splitName(document.errors[0].code));
  const starts = new Map<unknown, number>();
  visit(document, {
    Pair: (_, { key, value }) => void (isNode(key) && starts.set(value, key.range![0])),
    Alias(_, alias) {
      if (!alias.resolve(document)) throw fail(alias.range![0], "an alias with no anchor");
    },
    // Numbers keep their spelling, since YAML would turn the argument `1.10` into 1.1.
    Scalar(_, node) {
      if (typeof node.value === "number") node.value = node.source;
    },
  });
  const lineAt = (path: JsonPath): number | undefined => {
    const node = document.getIn(path, true);
    return isNode(node) ? lineCounter.linePos(starts.get(node) ?? node.range![0]).line : undefined;
  };
  try {
    return { data: document.toJS(), lineAt };
  } catch {
    throw new UserError("its aliases or merges cannot be expanded. Write their values out.");
  }
}

function readToml(text: string): ConfigDocument {
  try {
    // The round trip through JSON turns dates into text.
    const data = JSON.parse(JSON.stringify(parseToml(text)));
    const lines = tomlLines(text);
    return { data, lineAt: (path) => lines.get(JSON.stringify(path)) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n")[0]!.replace("Invalid TOML document: ", "");
    throw syntaxError(
      "TOML",
      error.line,
      error.column,
      reason,
      "Text needs quotes, and 'single' ones for backslashes.",
    );
  }
}

/** The TOML parser keeps no positions, so they are taken from the lines that start with a header or a key. */
function tomlLines(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const listLengths = new Map<string, number>();
  let table: JsonPath = [];
  text.split("\n").forEach((line, i) => {
    const [, brackets, header, key] = TOML_LINE.exec(line.trimStart()) ?? [];
    const parts = keyParts(header ?? key);
    if (!parts.length) return;
    let path: JsonPath = header ? parts : [...table, ...parts];
    if (brackets === "[[") {
      const index = listLengths.get(String(parts)) ?? 0;
      listLengths.set(String(parts), index + 1);
      path = [...path, index];
    }
    if (header) table = path;
    for (let end = 1; end <= path.length; end++) {
      const place = JSON.stringify(path.slice(0, end));
      if (!lines.has(place)) lines.set(place, i + 1);
    }
  });
  return lines;
}

function keyParts(key: string | undefined): string[] {
  const below = (node: unknown): string[] =>
    isObject(node) ? Object.entries(node).flatMap(([part, rest]) => [part, ...below(rest)]) : [];
  try {
    return key ? below(parseToml(`${key} = 0`)) : [];
  } catch {
    // The line only looks like a key, and is part of a multi-line string.
    return [];
  }
}
