import { describe, expect, test } from "vitest";
import type { JsonObject } from "../../src/core/json.js";
import type { AgentTrace } from "../../src/core/schemas/trace.js";
import { rootOf } from "../../src/engine/shell/root.js";
import { workspaceCalls } from "../../src/engine/shell/workspace-calls.js";

type Call = [name: string, input: JsonObject, result?: string];

const run = (...calls: Call[]): AgentTrace => ({
  schema_version: "1.0.0",
  trace_id: "t",
  agent_name: "coder",
  task_input: {},
  final_output: null,
  steps: calls.map(([name, input_payload, result], step_index) => ({
    step_id: `s${step_index}`,
    parent_id: null,
    step_index,
    step_type: "tool_call",
    name,
    input_payload,
    output_payload: result === undefined ? null : { result },
    status: "success",
    error_message: null,
  })),
});
const bash = (command: string, result?: string): Call => ["Bash", { command }, result];
const read = (file_path: string): Call => ["Read", { file_path }];
const edit = (file_path: string): Call => ["Edit", { file_path, old_string: "a", new_string: "b" }];
const write = (file_path: string): Call => ["Write", { file_path, content: "a" }];
const callsIn = (...calls: Call[]) =>
  workspaceCalls(
    run(...calls),
    calls.map(([, input]) => input),
  );
const workspaceCall = (name, input) => callsIn([name, input]).get(0);
const said = (...calls: Call[]) =>
  [...callsIn(...calls).values()].flatMap(({ effects }) => effects.map(({ kind, text }) => `${kind} ${text}`));

const PATCH = "*** Begin Patch\n*** Update File: src/a.js\n@@\n-a\n+b\n*** End Patch";

describe("tools", () => {
  test.each<[string, JsonObject]>([
    ["Bash", { command: "npm test", description: "Run the tests", timeout: 60 }],
    ["shell", { command: ["bash", "-lc", "npm test"], workdir: "/srv/shop" }],
    ["local_shell", { type: "exec", command: ["npm", "test"] }],
    ["shell", { commands: ["ls", "npm test"] }],
    ["functions.exec_command", { cmd: "npm test", yield_time_ms: 1000 }],
    ["write_stdin", { session_id: 3, chars: "npm test\n" }],
    ["execute_bash", { command: "npm test", security_risk: "LOW" }],
    ["run_shell_command", { command: "npm test", dir_path: "web" }],
    ["execute_command", { command: "npm test", requires_approval: false }],
    ["bash_command", { keystrokes: "npm test\n", duration: 1 }],
    ["mcp__box__runCommand", { command: "npm", args: ["test"] }],
    ["ShellTool", { commands: "npm test" }],
    ["sandbox_run_command", { command: "npm test" }],
  ])("%s %j is a shell", (name, input) => {
    const effects = [{ kind: "tests", text: "npm test", purpose: "test" }];
    expect(workspaceCall(name, input)).toEqual({ tool: "shell", effects });
  });

  test.each<[string, JsonObject]>([
    ["Edit", { file_path: "src/a.js", old_string: "a", new_string: "b" }],
    ["MultiEdit", { file_path: "src/a.js", edits: [] }],
    ["Write", { file_path: "C:\\Users\\kim\\shop\\src\\a.js", content: "" }],
    ["NotebookEdit", { notebook_path: "src/a.ipynb", cell_id: "c", new_source: "" }],
    ["edit_file", { target_file: "src/a.js", code_edit: "" }],
    ["str_replace_editor", { command: "create", path: "/testbed/src/a.js", file_text: "" }],
    ["str_replace_based_edit_tool", { command: "undo_edit", path: "/repo/src/a.js" }],
    ["apply_patch", { input: PATCH }],
    ["apply_patch", { type: "delete_file", path: "src/a.js" }],
    ["create", { filename: "src/a.js" }],
    ["replace", { file_path: "src/a.js", old_string: "a", new_string: "b" }],
    ["replace_in_file", { path: "src/a.js", diff: "" }],
    ["filesystem_write_file", { path: "src/a.js", content: "" }],
    ["writeFile", { filePath: "src/a.js", contents: "" }],
  ])("%s %j is an editor", (name, input) => {
    const effects = [{ kind: "writes", text: "src/" }];
    expect(workspaceCall(name, input)).toEqual({ tool: "edit", effects });
  });

  test.each<[string, JsonObject]>([
    ["Read", { file_path: "a.js" }],
    ["Grep", { pattern: "a" }],
    ["Glob", { pattern: "*.js" }],
    ["LS", { path: "." }],
    ["TodoWrite", { todos: [] }],
    ["update_plan", { plan: [] }],
    ["str_replace_editor", { command: "view", path: "a.js" }],
    ["find_file", { file_name: "a.js", dir: "src" }],
    ["scroll_down", {}],
  ])("%s %j looks", (name, input) => {
    expect(workspaceCall(name, input)).toEqual({ tool: "look", effects: [] });
  });

  test.each<[string, JsonObject]>([
    ["edit_order", { path: "a", content: "b" }],
    ["order_edit", { path: "a", content: "b" }],
    ["write_review", { file: "a", text: "b" }],
    ["execute_trade", { command: "buy" }],
    ["execute", { command: "DELETE FROM users" }],
    ["run_command", { device_id: "door", command: "unlock" }],
    ["edit", { order: 7, text: "b" }],
    ["create", { name: "Kim" }],
    ["mcp__orders__insert", { text: "b" }],
    ["view", { account: 7 }],
    ["update_plan", { plan: "premium" }],
    ["patch", { path: "/users/7", body: {} }],
    ["mcp__github__create_or_update_file", { owner: "o", repo: "r", path: "a", content: "b" }],
    ["delete_file", { fileId: "1" }],
    ["bash", { command: 7 }],
    ["constructor", {}],
    ["", {}],
  ])("%s %j is none of these", (name, input) => expect(workspaceCall(name, input)).toBeUndefined());

  test("a program's arguments are not read as a script", () => {
    expect(said(["shell", { command: ["echo", "a; rm -rf src"] }])).toEqual([]);
    expect(said(["shell", { command: ["apply_patch", PATCH] }])).toEqual(["writes src/"]);
  });
});

describe("the working folder", () => {
  test.each<[string | undefined, Call[]]>([
    [undefined, [edit("src/a.js"), bash("npm test")]],
    [undefined, [read("/etc/hosts"), read("/home/kim/.codex/skills/docs/a.md")]],
    [undefined, [write("/tmp/try/a.py"), read("/tmp/try/a.py")]],
    [undefined, [bash("git clone x /tmp/try"), bash("cd /tmp/try && ls"), read("/tmp/try/src/a.js")]],
    [undefined, [edit("src/a.js"), write("/tmp/try/src/a.js")]],
    ["/testbed", [edit("/testbed/django/db/a.py")]],
    ["/home/kim/code/shop", [edit("/home/kim/code/shop/billing/a.py")]],
    ["/home/kim/shop", [read("/home/kim/other/src/a.js"), edit("/home/kim/shop/billing/a.py")]],
    ["/srv/a/shop", [edit("/srv/a/shop/web/src/a.js"), read("/srv/a/shop/README.md")]],
    ["/srv/a/shop", [bash("pwd", "/srv/a/shop\n")]],
    ["/srv/a/shop", [["exec_command", { cmd: "ls", workdir: "/srv/a/shop" }], write("/home/kim/notes/a.md")]],
    ["/tmp/xyz123", [read("/tmp/xyz123/a.py"), write("/tmp/try/b.py"), edit("/tmp/xyz123/a.py")]],
    ["/srv/a/shop", [write("/srv/a/shop/billing/try.py"), bash("python billing/try.py")]],
    ["/home/kim/shop", [write("/home/kim/shop/billing/try.py"), bash("cd billing"), bash("python try.py")]],
    ["/tmp/xyz123", [bash("cd /tmp/xyz123 && ls")]],
    ["/tmp/xyz123", [bash("cat /tmp/xyz123/src/a.js")]],
  ])("is %s for %j", (root, calls) => expect(rootOf(run(...calls))).toBe(root));

  test("is the one in the trace's metadata", () => {
    expect(rootOf({ ...run(edit("/srv/shop/web/src/a.js")), metadata: { cwd: "/srv/shop/" } })).toBe("/srv/shop");
  });

  test.each([
    "/tmp/xyz123",
    "/tmp/pytest-of-kim/pytest-3/case0",
    "/private/var/folders/ab/cd12/T/tmp8f3k2a",
    "/Users/kim/clients/acme/shop",
    "/home/runner/work/shop/shop",
    "/workspace",
    "C:/Users/kim/AppData/Local/Temp/a1b2",
  ])("%s does not show in the effects", (root) => {
    const work = [
      edit(`${root}/src/a.js`),
      write(`${root}/test/a.js`),
      write(`${root}/NOTES.md`),
      bash(`rm -rf ${root}/data`),
    ];
    expect(said(...work)).toEqual(["writes src/", "writes test/", "writes the top folder", "destroys rm -rf"]);
  });

  test("what a run looked at does not change where it wrote", () => {
    const work = edit("/srv/a/shop/web/src/a.js");
    expect([said(work), said(read("/srv/a/shop/README.md"), work)]).toEqual([["writes src/"], ["writes src/"]]);
  });
});

describe("a whole run", () => {
  test("an edit without a path goes to the open file", () => {
    const change: Call = ["edit", { replacement_text: "a", start_line: 1, end_line: 1 }];
    expect(said(change, ["open", { path: "tests/test_a.py" }], change)).toEqual([
      "writes the open file",
      "writes tests/",
    ]);
  });

  test("to remove the run's own clone is to clean up", () => {
    const clone = bash("git clone --depth 1 https://example.com/o/sdk.git");
    expect(said(clone, bash("rm -rf sdk"))).toEqual(["runs git clone"]);
    expect(said(bash("gh repo clone o/r copy && rm -rf ./copy/"))).toEqual(["runs gh repo clone"]);
    expect(said(bash("rm -rf sdk"), clone)).toEqual(["destroys rm -rf", "runs git clone"]);
    expect(said(bash("mkdir -p src"), bash("rm -rf src"))).toEqual(["destroys rm -rf"]);
  });

  test("a lone cd lasts, and one before a command does not", () => {
    expect(said(bash("cd test"), bash("touch a.js"))).toEqual(["writes test/"]);
    expect(said(bash("cd test && ls"), bash("touch src/a.js"))).toEqual(["writes src/"]);
  });
});
