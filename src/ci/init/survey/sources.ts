// Reads a project's source as text. It goes by indentation, so one reader serves Python and JavaScript, and a wrong
// reading costs only a guess that the user is asked to check.

import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { isPython, readSource, sourcesUnder } from "../../../capture/sources/project-files.js";
import { ensure } from "../../../core/collections.js";
import { portablePath } from "../../../project/store/paths.js";

const EXTENSIONS = ["py", "js", "mjs", "cjs", "ts", "mts"];
const MANIFESTS = ["package.json", "pyproject.toml", "requirements.txt", "Pipfile", "setup.py"];
const MAX_FILES = 3000;
const MAX_FILE_BYTES = 200_000;
const LONG_LINE = /^.{500,}/gm;
/** A library shows its use in these folders, and what runs there is not the project's agent. */
const ASIDE =
  /(?:^|\/)(?:(?:agentdiff-)?examples?|samples?|demos?|docs?|docs_src|cookbooks?|bench\w*|fixtures|public|static)\/|\.d\.ts$/;
const TEST = /(?:^|\/)(?:tests?\/|__tests__\/|test_|conftest\.py)|(?:_test|[.](?:test|spec))\.\w+$/;
const DEFINITION =
  /^[ \t]*(?:export (?:default )?)?(?:async )?(?:(?:def|class|function\*?|interface|type) +([\w$]+)|(?:const|let|var) +([\w$]+) *[=:]|([\w$]+)\([^()\n]*\)[^()\n]*\{$)|^(?:exports\.)?(\w+) *(?::[^=\n]+)?=|^[ \t]+([A-Z_\d]+|\w*prefix\w*) *(?::[^=\n]+)?=/gm;
const MODEL_IMPORT =
  /(?:^[ \t]*(?:from|import) +|\b(?:from|require\(|import\() *["'])(?:@?(?:openai|anthropic|langchain|langgraph|ai-sdk|mastra|mistralai)[\w-]*|ai(?=["'])|agents(?= import .*\b(?:Agent|Runner)\b)|crewai|litellm|llama_?index|pydantic_ai|smolagents|autogen\w*|claude_agent_sdk|ollama|groq|cohere|@?google(?:[./]| import )(?:gen[\w-]*|adk))\b/m;
const MODEL_URL = /\/chat\/completions|\/v1\/(?:messages|responses)\b|:generateContent|bedrock-runtime/;
export const MODEL_CALL = new RegExp(
  `\\b(?:(?:completions|responses|messages)\\.(?:create|parse|stream)|(?:stream|generate)(?:Text|Object|_content|Content)|create\\w*Agent\\w*|a?completion|Runner\\.run\\w*|(?:agent|graph|chain|llm|model)\\.(?:a?invoke|a?stream\\w*|run\\w*|generate)|kickoff)\\(|${MODEL_URL.source}`,
  "i",
);

export interface Source {
  /** This starts at the project's folder, and has forward slashes. */
  path: string;
  /** Comments and docstrings are left out. */
  text: string;
}

interface Definition {
  file: Source;
  at: number;
}

export class Sources {
  /** These are the files that make up the program, with those nearest to the top first. */
  readonly program: Source[];
  readonly tests: Source[];
  /** These folders have a manifest of their own, so they are installed apart, and their files are left out. */
  readonly innerProjects: string[];
  private definitions?: Map<string, Definition[]>;

  constructor(folder: string) {
    const paths = sourcesUnder(folder, EXTENSIONS)
      .map((file) => portablePath(folder, file))
      .filter((path) => !ASIDE.test(path))
      .sort((a, b) => a.split("/").length - b.split("/").length)
      .slice(0, MAX_FILES);
    const folders = new Set(paths.flatMap((path) => foldersOf(path).slice(0, -1)));
    this.innerProjects = [...folders].filter((one) => MANIFESTS.some((name) => existsSync(join(folder, one, name))));
    const files = paths
      .filter((path) => !this.innerProjects.some((inner) => path.startsWith(`${inner}/`)))
      .filter((path) => statSync(join(folder, path)).size <= MAX_FILE_BYTES)
      .map((path) => ({ path, text: codeIn(readSource(join(folder, path)) ?? "", isPython(path)) }));
    this.program = files.filter(({ path }) => !TEST.test(path));
    this.tests = files.filter(({ path }) => TEST.test(path));
  }

  /** Gives the code that defines a name, from the file `near` if it has one, or else from any in its language. */
  definitionOf(name: string, near: Source): Source | undefined {
    this.definitions ??= definitionsIn(this.program);
    const all = this.definitions.get(name)?.filter(({ file }) => isPython(file.path) === isPython(near.path)) ?? [];
    const imported = all.length > 1 ? importOf(name, near) : "";
    const found =
      all.find(({ file }) => file.path === near.path) ??
      all.find(({ file }) => imported.includes(moduleNameOf(file))) ??
      all.find(({ file, at }) => !/^\s+(?:const|let|var) /.test(file.text.slice(at, at + 40)));
    return found && { path: found.file.path, text: blockAt(found.file.text, found.at) };
  }

  /** Gives some code, and then the definitions of the functions that it calls, to a depth of so many calls. */
  withCallees(code: Source, depth: number): Source[] {
    const seen = new Set<string>();
    const levels = [[code]];
    while (levels.length <= depth) {
      const callees = levels.at(-1)!.flatMap((caller) =>
        captures(caller.text, /(?<!(?:def|function) )\b([a-z_$][\w$]*)\(/g)
          .filter((name) => !/^(?:get|post|route)$/.test(name) && !seen.has(name) && seen.add(name))
          .flatMap((name) => this.definitionOf(name, caller) ?? []),
      );
      levels.push(callees);
    }
    return levels.flat();
  }
}

export function usesModel({ text }: Source): boolean {
  return MODEL_IMPORT.test(text) || MODEL_URL.test(text);
}

/** Gives the first group that took part in each match of a global pattern. */
export function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, ...groups]) => groups.find((group) => group !== undefined) ?? []);
}

/** Lists the folders that hold a file, from its own up to ".". */
export function foldersOf(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? [folder] : [folder, ...foldersOf(folder)];
}

/** Gives the last word of the name by which a file is imported. */
export function moduleNameOf({ path }: Source): string {
  return posix.basename(path.replace(/(?:\/(?:__init__|index))?\.\w+$/, ""));
}

/** Gives the statement of a file that imports a name, or "" if there is none. */
export function importOf(name: string, file: Source): string {
  return importsIn(file).find((statement) => statement.split(/[^\w$]+/).includes(name)) ?? "";
}

export function importsIn({ text }: Source): string[] {
  return [...text.matchAll(/^[ \t]*(?:from|import) |^.*\b(?:require|import)\(/gm)].map(({ index }) =>
    blockAt(text, index),
  );
}

/** Gives the statement that starts on the line of `index`, with its decorators and all that is indented below it. */
export function blockAt(text: string, index: number): string {
  const rest = text.slice(text.lastIndexOf("\n", index) + 1);
  const depth = rest.search(/\S/);
  let isDecorating = true;
  for (const { index: at, 0: start } of rest.matchAll(/^[ \t]*\S/gm)) {
    const [indent, first] = [start.length - 1, start.at(-1)!];
    if (indent > depth || (indent === depth && ")]}".includes(first))) continue;
    if (!isDecorating) return rest.slice(0, at - 1);
    isDecorating = first === "@";
  }
  return rest;
}

/** Splits at the commas between the bracket at `index` and the one that closes it. */
export function itemsAt(text: string, index: number): string[] {
  const items = [""];
  let depth = 0;
  for (const [token] of text.slice(index).matchAll(/"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|\w+|[\s\S]/g)) {
    if (/^[)\]}]$/.test(token) && --depth === 0) break;
    if (token === "," && depth === 1) items.push("");
    else if (depth > 0) items[items.length - 1] += token;
    if (/^[([{]$/.test(token)) depth++;
  }
  return items.map((item) => item.trim()).filter(Boolean);
}

/** Blank and very long lines go too. They hold nothing that is looked for, and would make the patterns slow. */
function codeIn(text: string, isPythonText: boolean): string {
  const short = text.replace(LONG_LINE, (line) => (line.split('"""').length % 2 ? "" : '"""'));
  const code = isPythonText
    ? short.replace(/"""[\s\S]*?"""/g, '""').replace(/(?:^|[ \t])#(?:[ #].*|[^"'\n]*)$/gm, "")
    : short.replace(/^[ \t]*\/\*[\s\S]*?\*\/|(?:^|[ \t])\/\/.*/gm, "");
  return code.replace(/^[ \t]*\n/gm, "");
}

function definitionsIn(files: readonly Source[]): Map<string, Definition[]> {
  const definitions = new Map<string, Definition[]>();
  for (const file of files) {
    for (const match of file.text.matchAll(DEFINITION)) {
      const name = match.slice(1).find(Boolean)!;
      if (!/^(?:if|for|while|switch|catch|function)$/.test(name))
        ensure(definitions, name, () => []).push({ file, at: match.index });
    }
  }
  return definitions;
}
