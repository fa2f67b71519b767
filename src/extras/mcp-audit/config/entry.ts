// Reads one server's entry, in the format of any client.
import { type Field, FieldError, listOf, objectOf, textOf } from "../../../adapters/fields.js";
import { nearestWord } from "../../../core/errors.js";
import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../../core/json.js";
import { describeFound } from "../../../core/validate.js";
import type { Endpoint, Program, Server, Tool, ToolListing } from "../server.js";

const URL_KEYS = ["httpUrl", "serverUrl", "url"];
const ADDRESS_KEYS = ["command", ...URL_KEYS];
/** These parts of an entry may have a `command` key without being a nested server. */
const SETTINGS = /^(?:command|transport|settings|config|env|environment|with|_?meta(?:data)?)$|auth|headers/i;

export function hasAddress(entry: Json): boolean {
  return isObject(entry) && [...ADDRESS_KEYS, "transport"].some((key) => key in entry);
}

/** Returns the key for a command or a URL that `key` equals or is a misspelling of. */
export function addressKeyLike(key: string): string | undefined {
  return nearestWord(key, ADDRESS_KEYS);
}

/** The error names the type of the wrong value and not the value itself, which may be a secret. */
export function wrongTypeError(path: JsonPath, found: Field, expected: string): FieldError {
  const kind =
    typeof found === "string"
      ? found
        ? "text"
        : "empty"
      : typeof found === "number"
        ? "a number"
        : describeFound(found);
  return new FieldError(path, `is ${kind}. It must be ${expected}.`);
}

export function readEntry(entry: JsonObject): Omit<Server, "name" | "file" | "lineOf"> {
  const root = isObject(entry.transport) && hasAddress(entry.transport) ? ["transport"] : [];
  const [program, endpoint] = [programOf(entry, root), endpointOf(entry, root)];
  if (program && endpoint)
    throw new FieldError([], "has both a command and a URL, and clients differ in which they use. Keep one.");
  for (const key of program || endpoint ? [] : Object.keys(entry)) {
    const meant = addressKeyLike(key);
    if (meant && meant !== key) throw misspeltKeyError([key], meant);
  }
  for (const [key, value] of Object.entries(entry)) {
    if (program && !("args" in entry) && /^(?:arg[sv]?|arguments)$/i.test(key)) throw misspeltKeyError([key], "args");
    if (!SETTINGS.test(key) && holdsServer(value))
      throw new FieldError([key], "is a server inside another server's entry. Check the braces or the indents.");
  }
  const isDisabled = entry.disabled === true || entry.enabled === false;
  return { entry, program, endpoint, isDisabled, listing: toolListingOf(entry) };
}

export function misspeltKeyError(path: JsonPath, meant: string): FieldError {
  return new FieldError(path, `is not a key that clients know. Did you mean "${meant}"?`);
}

/** A URL counts only beside a transport type, since many other settings have one. */
function holdsServer(value: Json): boolean {
  const { command, url, type } = objectOf(value);
  return typeof command === "string" || (typeof url === "string" && /http|sse|remote/i.test(String(type)));
}

function programOf(entry: JsonObject, root: JsonPath): Program | undefined {
  const command = valueAt(entry, [...root, "command"]) ?? undefined;
  if (command === undefined) return undefined;
  // Zed once had the program, its arguments and its variables under `command`.
  const [base, key] = isObject(command) ? [[...root, "command"], "path"] : [root, "command"];
  const head = Array.isArray(command) ? wordsAt(entry, [...base, key]) : [textAt(entry, [...base, key])];
  if (!head[0]) throw wrongTypeError([...base, key], "", "the name of a program");
  const env = { ...tableAt(entry, [...base, "env"]), ...tableAt(entry, [...base, "environment"]) };
  for (const name of listOf(entry.env_vars)) if (typeof name === "string") env[name] ??= `\${${name}:-}`;
  const { cwd, envFile } = objectOf(valueAt(entry, root));
  return { words: [...head, ...wordsAt(entry, [...base, "args"])], env, envFile: textOf(envFile), cwd: textOf(cwd) };
}

function endpointOf(entry: JsonObject, root: JsonPath): Endpoint | undefined {
  const key = URL_KEYS.find((name) => (valueAt(entry, [...root, name]) ?? "") !== "");
  if (!key) return undefined;
  const headers = {
    ...tableAt(entry, [...root, "headers"]),
    ...tableAt(entry, ["http_headers"]),
    ...tableAt(entry, ["requestOptions", "headers"]),
  };
  for (const [name, variable] of Object.entries(tableAt(entry, ["env_http_headers"])))
    headers[name] = `\${${variable}}`;
  const token = textOf(entry.bearer_token_env_var)
    ? `\${${entry.bearer_token_env_var}}`
    : textOf(entry.bearer_token ?? entry.apiKey);
  if (token) headers.Authorization = `Bearer ${token}`;
  const isSse = [valueAt(entry, [...root, "type"]), entry.transport, entry.transportType].includes("sse");
  return { url: textAt(entry, [...root, key]), headers, isSse };
}

/**
 * Reads the tool definitions that the entry lists. Some clients use `tools` for a list of names or a table of settings
 * instead, and those define no tool.
 */
function toolListingOf({ tools, instructions }: JsonObject): ToolListing | undefined {
  if (!Array.isArray(tools) || tools.every((tool) => typeof tool === "string")) return undefined;
  tools.forEach((tool, i) => {
    if (!isObject(tool)) throw wrongTypeError(["tools", i], tool, "an object with a name and a description");
    if (!textOf(tool.name)) throw wrongTypeError(["tools", i, "name"], tool.name, "text");
  });
  return { tools: tools as Tool[], instructions: textOf(instructions) };
}

function textAt(entry: JsonObject, path: JsonPath): string {
  const value = valueAt(entry, path);
  if (value === undefined || typeof value === "object") throw wrongTypeError(path, value, "text");
  return String(value);
}

function wordsAt(entry: JsonObject, path: JsonPath): string[] {
  const list = valueAt(entry, path) ?? [];
  if (!Array.isArray(list)) throw wrongTypeError(path, list, "a list, with an item for each word");
  return list.map((_, i) => textAt(entry, [...path, i]));
}

function tableAt(entry: JsonObject, path: JsonPath): Record<string, string> {
  const table = valueAt(entry, path) ?? {};
  if (!isObject(table)) throw wrongTypeError(path, table, "an object of names and values");
  const names = Object.keys(table).filter((name) => table[name] !== null);
  return Object.fromEntries(names.map((name) => [name, textAt(entry, [...path, name])]));
}
