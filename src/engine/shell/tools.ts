// This module recognises the tools that work on a workspace. A name alone is not enough: `edit` may edit an order, so
// the arguments must fit too.
import type { Json, JsonObject } from "../../core/json.js";
import { wordsIn } from "../verbs.js";
import { byWord } from "./command.js";
import { filesInPatch } from "./files.js";

/** This is what a call asks for, in one form for the tools of every agent. */
export type ToolRequest =
  | { tool: "shell"; commands: (string | string[])[]; cwd?: string }
  /** An edit without paths goes to the file that is open. */
  | { tool: "edit"; paths: string[]; creates?: boolean; removesFolder?: boolean }
  | { tool: "look"; paths: string[]; opens?: boolean };

type RequestParser = (input: JsonObject) => ToolRequest | undefined;

const PATH =
  /^(?:(?:absolute|relative|target|notebook|dir|directory|file|relativeworkspace)?(?:paths?|files?)|filename|dir|directory|targetdirectory)$/;
const FOLDER = /^(?:cwd|workdir|working(?:dir|directory)|directory|dirpath|execdir)$/;
const COMMAND = /^(?:commands?|cmd|commandline|script|keystrokes|chars|code|input|arguments|argv)$/;
const NEW_TEXT = /content|text|^(?:new|old)|edit|diff|patch|replace|^(?:code|data|lines|changes|search)$/;
const PATTERN = /^(?:pattern|regex|query|queries|glob|globpattern|searchterm|filename)$/;
/** These keys name a remote record or store, as `repo` does in GitHub's `delete_file`. A process's id does not. */
const REMOTE_KEY =
  /^(?:owner|repo|repository|bucket|(?!session|shell|terminal|process|cell|call|tool|task|bash)\w+id)$/;
const STATEMENT = /^\s*(?:select|insert|update|delete|drop|alter|create|with)\s/i;

const PARSERS = byWord<RequestParser>({
  [`bash sh zsh shell terminal powershell cmd exec execute run local_shell shell_command bash_command
    bash_code_execution exec_command execute_command execute_bash execute_shell execute_shell_command run_command
    run_commands run_cmd run_bash run_shell run_bash_command run_shell_command run_terminal_cmd run_terminal_command
    run_in_terminal shell_exec shell_execute start_process write_stdin`]: shell,
  [`edit multi_edit notebook_edit edit_file edit_notebook file_edit modify_file update_file patch_file replace
    replace_in_file replace_string_in_file replace_file_content search_replace search_and_replace str_replace insert
    insert_content insert_edit_into_file apply_diff edit_block append_file append_to_file`]: edit,
  "write write_file write_text_file write_to_file file_write save_file create_file": (input) => edit(input, true),
  create: (input) =>
    Object.keys(input).join() === "filename" ? { tool: "edit", paths: texts(input, PATH), creates: true } : undefined,
  "str_replace_editor str_replace_based_edit_tool text_editor text_editor_code_execution file_editor editor": editor,
  "apply_patch patch": patch,
  "delete_directory remove_directory": (input) => edited(texts(input, PATH), { removesFolder: true }),
  copy_file: (input) => edited(texts(input, /^(?:destination|dest|dst)(?:path)?$/)),
  open: (input) => look(input, PATH, true),
  // `create_directory` is listed here because other agents make a folder just by writing a file into it.
  [`read read_file read_files read_text_file read_media_file read_many_files read_multiple_files file_read notebook_read view view_file
    view_image ls list list_dir list_files list_directory list_directory_with_sizes directory_tree get_file_info
    list_code_definition_names create_directory`]: (input) => look(input, PATH),
  [`grep glob grep_search grep_files file_search glob_file_search codebase_search search_files search_file search_dir
    search_file_content search_codebase find_file`]: (input) => look(input, PATTERN),
  "todo_write write_todos update_todo_list update_plan task_tracker": (input) =>
    Array.isArray(input.todos ?? input.plan ?? input.task_list) || typeof input.todos === "string" ? LOOK : undefined,
  "bash_output kill_bash kill_shell": (input) => look(input, /^(?:bash|shell)id$/),
  goto: (input) => ("line_number" in input ? LOOK : undefined),
  "todo_read scroll_up scroll_down list_allowed_directories": (input) => (Object.keys(input).length ? undefined : LOOK),
});
const LOOK: ToolRequest = { tool: "look", paths: [] };

const MAX_NAMES_KEPT = 4096;
const parserByName = new Map<string, RequestParser | null>();

export function requestOf(name: string, input: JsonObject): ToolRequest | undefined {
  let parser = parserByName.get(name);
  if (parser === undefined) {
    if (parserByName.size >= MAX_NAMES_KEPT) parserByName.clear();
    parser = parserOf(name) ?? null;
    parserByName.set(name, parser);
  }
  // SWE-agent's `insert` adds text to the open file. With a server's prefix, the same call would add a record.
  if (name === "insert" && Object.keys(input).join() === "text") return { tool: "edit", paths: [] };
  return parser && !Object.keys(input).some((key) => REMOTE_KEY.test(plain(key))) ? parser(input) : undefined;
}

function parserOf(name: string): RequestParser | undefined {
  const words = wordsIn(
    name
      .slice(-200)
      .split(/__|[.:/]/)
      .at(-1)!
      .replace(/PowerShell/, "powershell"),
  );
  const own = words.length > 1 && words.at(-1) === "tool" && !words.includes("based") ? words.slice(0, -1) : words;
  // Some clients prefix a server's name with a single underscore, so each ending of the name is tried. Most one-word
  // endings are too common for that: `order_edit` is not `edit`.
  const endings = own
    .map((_, i) => own.slice(i).join("_"))
    .filter((ending, i) => !i || /_|^(?:bash|shell)$/.test(ending));
  return endings.map((ending) => PARSERS.get(ending)).find(Boolean);
}

function plain(key: string): string {
  return key.toLowerCase().replace(/[_-]/g, "");
}

function valuesOf(input: JsonObject, keys: RegExp): Json[] {
  return Object.keys(input).flatMap((key) => (keys.test(plain(key)) && input[key] !== null ? [input[key]!] : []));
}

function texts(input: JsonObject, keys: RegExp): string[] {
  return valuesOf(input, keys).flat().filter(isText);
}

function isText(value: Json | undefined): value is string {
  return typeof value === "string";
}

function shell(input: JsonObject): ToolRequest | undefined {
  const [cwd] = texts(input, FOLDER);
  const given = input.command ?? input.cmd ?? valuesOf(input, COMMAND)[0];
  if (given === undefined) return input.restart === true ? { tool: "shell", commands: [] } : undefined;
  if (isText(given)) {
    const args = Array.isArray(input.args) ? input.args.map(String) : [];
    return STATEMENT.test(given)
      ? undefined
      : { tool: "shell", commands: [args.length ? [...given.split(" "), ...args] : given], cwd };
  }
  if (!Array.isArray(given) || !given.every(isText)) return undefined;
  const isArgv = given !== input.commands && !/\s/.test(given[0] ?? "");
  return { tool: "shell", commands: isArgv ? [given] : given, cwd };
}

function edit(input: JsonObject, creates = false): ToolRequest | undefined {
  if (!valuesOf(input, NEW_TEXT).length) return undefined;
  // These are the forms in which SWE-agent edits the file that is open.
  const isOfOpenFile = /^(?:end_line,replacement_text,start_line|replace,(?:replace-all,)?search|line,text)$/.test(
    Object.keys(input).sort().join(),
  );
  return isOfOpenFile ? { tool: "edit", paths: [] } : edited(texts(input, PATH), { creates });
}

function edited(paths: string[], how: { creates?: boolean; removesFolder?: boolean } = {}): ToolRequest | undefined {
  return paths.length ? { tool: "edit", paths, ...how } : undefined;
}

function editor(input: JsonObject): ToolRequest | undefined {
  if (!isText(input.command)) return edit(input);
  return input.command === "view"
    ? look(input, PATH)
    : edited(texts(input, PATH), { creates: input.command === "create" });
}

function patch(input: JsonObject): ToolRequest | undefined {
  const files = texts(input, /^(?:input|arguments|patch|patchtext|diff)$/).flatMap(filesInPatch);
  // OpenAI's built-in tool names one file, and sends no diff to delete it.
  const isOfOneFile = "diff" in input || "patch" in input || input.type === "delete_file";
  return edited(files.length || !isOfOneFile ? files : texts(input, PATH));
}

function look(input: JsonObject, needed: RegExp, opens = false): ToolRequest | undefined {
  return valuesOf(input, needed).length ? { tool: "look", paths: texts(input, PATH), opens } : undefined;
}
