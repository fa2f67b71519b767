// Works out what a tool can do from its definition. Names are matched by whole words, so "description" does not match
// "script".
import { objectOf, textOrEmpty } from "../../../adapters/fields.js";
import type { Json, JsonObject } from "../../../core/json.js";
import type { Tool } from "../server.js";
import { splitName } from "../text.js";

const READING = "read|get|list|search|find|query|fetch|load|view|show|dump|export|download|cat|retrieve|describe|check";
const WRITING =
  "write|create|update|delete|remove|drop|edit|move|rename|insert|put|set|send|post|upload|push|merge|modify|kill|truncate";
const FIRST_VERB = new RegExp(String.raw`\b(?:(${READING})|${WRITING})\b`);

const EXECUTES =
  /\b(?:shell|bash|powershell|exec|eval|terminal|subprocess)\b|^(?:execute|run|command)$|\b(?:run|execute|evaluate|start|spawn) (?:\w+ )?(?:commands?|cmd|code|scripts?|process|python|javascript)\b/;
const PRIVATE_DATA =
  /\b(?:files?|database|db|sql|e?mails?|inbox|messages|contacts|calendar|clipboard|secrets?|credentials?|passwords?|env|environment|keychain|vault|cookies|g?drive|gmail)\b/;
const SENDS =
  /\b(?:send|post|forward|publish) (?:\w+ )?(?:e?mail|message|sms|tweet|data|request|file|webhook)s?\b|\b(?:https?|web) (?:request|post|put|get|fetch)\b|\bfetch url\b|\b(?:e?mail|sms|message) send\b|\bcreate (?:gist|tweet)\b|^(?:fetch|curl|webhook|tweet|upload(?: file)?)$/;
const COMMAND_PARAMETER =
  /^(?:(?:shell|bash|system|os|exec) )?(?:command|cmd)s?(?: line)?$|^(?:shell|exec|eval)$|^(?:shell|bash) script$/;
const ABOUT_A_COMMAND =
  /\b(?:shell|bash|system|terminal) (?:command|script)s?\b|\b(?:command|script|code) to (?:be )?(?:run|execute|eval)/i;

export function parametersOf(tool: Tool): [name: string, schema: JsonObject][] {
  const named = (table: Json | undefined): [string, JsonObject][] =>
    Object.entries(objectOf(table)).flatMap(([name, one]) => [[name, objectOf(one)], ...below(one)]);
  // Schema generators put nested objects under `$defs` and `anyOf`, so every keyword is followed.
  const below = (schema: Json | undefined): [string, JsonObject][] =>
    Array.isArray(schema)
      ? schema.flatMap(below)
      : Object.entries(objectOf(schema)).flatMap(([key, part]) => (key === "properties" ? named(part) : below(part)));
  const schema = objectOf(tool.inputSchema ?? tool.input_schema ?? tool.parameters);
  // A hand-written `parameters` may map names to schemas directly, with no `properties` around them.
  const isTable = schema === tool.parameters && !("properties" in schema) && typeof schema.type !== "string";
  return isTable ? named(schema) : below(schema);
}

function verbOf({ name }: Tool): "reads" | "writes" | undefined {
  const match = FIRST_VERB.exec(splitName(name));
  return match ? (match[1] ? "reads" : "writes") : undefined;
}

export function writes(tool: Tool): boolean {
  return verbOf(tool) === "writes";
}

/** Tells whether the tool's name says that it runs commands or code. */
export function executes(tool: Tool): boolean {
  return EXECUTES.test(splitName(tool.name)) && verbOf(tool) !== "reads";
}

/**
 * Returns the parameter that accepts an arbitrary command, if there is one. A parameter with a fixed set of values does
 * not count.
 */
export function commandParameter(tool: Tool): string | undefined {
  return parametersOf(tool).find(
    ([name, { type, enum: choices, const: fixed, description }]) =>
      !(choices ?? fixed) &&
      !["boolean", "number", "integer"].includes(textOrEmpty(type)) &&
      (COMMAND_PARAMETER.test(splitName(name)) || ABOUT_A_COMMAND.test(textOrEmpty(description))),
  )?.[0];
}

export function readsPrivateData(tool: Tool): boolean {
  const name = splitName(tool.name);
  // A database's tool is often named just `query`, and `execute_sql` reads too.
  const takesSql = /\bsql\b/.test(name) || parametersOf(tool).some(([parameter]) => splitName(parameter) === "sql");
  return ((verbOf(tool) === "reads" && PRIVATE_DATA.test(name)) || (takesSql && !writes(tool))) && !sends(tool);
}

export function sends({ name }: Tool): boolean {
  return SENDS.test(splitName(name));
}

/** A tool that takes a URL can send data out inside that URL. */
export function takesUrl(tool: Tool): boolean {
  return (
    objectOf(tool.annotations).openWorldHint !== false &&
    parametersOf(tool).some(([name]) => /^(?:webhook )?urls?$/.test(splitName(name)))
  );
}
