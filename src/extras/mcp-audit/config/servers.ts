// Finds the servers in a config. It looks for known keys and does not detect the client, so a client that copies
// another's format works too.
import { basename } from "node:path";
import { atPath, FieldError, objectOf, textOf } from "../../../adapters/fields.js";
import { showName } from "../../../core/display.js";
import { nearestWord, UserError, withErrorPlace } from "../../../core/errors.js";
import { isObject, type Json, type JsonPath } from "../../../core/json.js";
import { readText } from "../../../project/store/read.js";
import type { Server } from "../server.js";
import { type ConfigDocument, parseConfig } from "./document.js";
import { addressKeyLike, hasAddress, misspeltKeyError, readEntry, wrongTypeError } from "./entry.js";

const TABLE_KEY = /(?:^|\.)(?:mcp[-_.]?servers|context_servers)$/i;

interface ValueAtPath {
  path: JsonPath;
  value: Json;
}

export function readServers(file: string): Server[] {
  const text = readText(file);
  return withErrorPlace(file, () => {
    const document = parseConfig(file, text);
    try {
      return serversIn(document, file);
    } catch (error) {
      throw error instanceof FieldError
        ? new UserError(`line ${lineOf(document, error.path)}: ${error.message}`)
        : error;
    }
  });
}

function lineOf(document: ConfigDocument, path: JsonPath): number {
  return document.lineAt(path) ?? (path.length ? lineOf(document, path.slice(0, -1)) : 1);
}

function serversIn(document: ConfigDocument, file: string): Server[] {
  const { data, repeated = [] } = document;
  const tables = tablesIn(data, []);
  // A Claude Code plug-in lists its servers at the top level. That is assumed only if the file has "mcp" in its name,
  // since a `command` in another file may mean anything.
  if (!tables.length && /mcp/i.test(basename(file)) && Object.values(objectOf(data)).some(hasAddress))
    tables.push({ path: [], value: data });
  if (!tables.length)
    throw new UserError(
      "it has no MCP servers. They belong under mcpServers, servers, mcp_servers, context_servers or mcp.",
    );
  // Parsers differ in which of two equal keys they keep, so the scan could miss the server that runs.
  const twice = repeated.find((path) => mayHoldServers(path, tables));
  if (twice) throw new FieldError(twice, "is there twice. Keep one.");

  const seen = new Set<string>();
  return tables.flatMap(entriesOf).map(({ path, value }) => {
    if (!isObject(value)) throw wrongTypeError(path, value, "an object with a command or a url");
    const key = path.at(-1)!;
    if ((key === "servers" || TABLE_KEY.test(String(key))) && !hasAddress(value))
      throw new FieldError(path, "is a list of servers inside the list. Move its servers up.");
    const name = typeof key === "string" ? key : (textOf(value.name) ?? textOf(value.uses));
    if (name === undefined) throw wrongTypeError([...path, "name"], value.name, "text");
    const project = path[0] === "projects" ? String(path[1]) : undefined;
    if (seen.size === seen.add(JSON.stringify([name, project])).size)
      throw new FieldError(path, `is a second server named ${showName(name)}. Rename one.`);
    const read = atPath(path, () => readEntry(value));
    return { ...read, name, file, project, lineOf: (inner = []) => lineOf(document, [...path, ...inner]) };
  });
}

function mayHoldServers(path: JsonPath, tables: readonly ValueAtPath[]): boolean {
  return tables.some((table) => table.path.every((key, i) => i >= path.length || path[i] === key));
}

function tablesIn(node: Json, above: JsonPath): ValueAtPath[] {
  return Object.entries(isObject(node) || Array.isArray(node) ? node : {}).flatMap(([key, value]): ValueAtPath[] => {
    const path = [...above, Array.isArray(node) ? Number(key) : key];
    if (TABLE_KEY.test(key) || (key === "servers" && (!above.length || above.at(-1) === "mcp")))
      return [{ path, value }];
    // A misspelt key is an error. If the file also had a well-spelt list, these servers would be skipped in silence.
    if (/^mcp.{1,8}$/i.test(key) && nearestWord(key, ["mcpServers"]) && entriesIn(value).some(hasAddress))
      throw misspeltKeyError(path, "mcpServers");
    if (key !== "mcp" || above.length) return tablesIn(value, path);
    if (Array.isArray(value)) return value.some(hasAddress) ? [{ path, value }] : [];
    // Under `mcp`, OpenCode has its servers, VS Code has them one level down, and Gemini CLI has settings.
    const { servers, serverCommand, ...others } = objectOf(value);
    const own = Object.entries(others).filter(([, entry]) =>
      Object.keys(objectOf(entry)).some((one) => /^(?:transport|enabled|type)$/.test(one) || addressKeyLike(one)),
    );
    if (typeof serverCommand === "string") own.push(["serverCommand", { command: serverCommand.trim().split(/\s+/) }]);
    return [...(own.length ? [{ path, value: Object.fromEntries(own) }] : []), ...tablesIn(value, path)];
  });
}

function entriesIn(table: Json): Json[] {
  return Array.isArray(table) ? table : Object.values(objectOf(table));
}

function entriesOf({ path, value }: ValueAtPath): ValueAtPath[] {
  if (Array.isArray(value)) return value.map((entry, i) => ({ path: [...path, i], value: entry }));
  if (value !== null && !isObject(value)) throw wrongTypeError(path, value, "an object with a key for each server");
  return Object.entries(value ?? {}).map(([name, entry]) => ({ path: [...path, name], value: entry }));
}
