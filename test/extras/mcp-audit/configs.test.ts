import { describe, expect, test } from "vitest";
import { agentdiff, KEY } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { brief, reportOn, tool } from "./support.js";

const URL = "http://crm.example/mcp";
const local = { command: "npx", args: ["-y", "notes-mcp"], env: { NOTES_KEY: KEY } };
const scanFile = (file, flags = "--json") => agentdiff(`security scan --mcp-config ${file} ${flags}`.trim());

const CODEX = `model = "small"

[mcp_servers.notes]
command = "npx"
args = ["-y", "notes-mcp"]

[mcp_servers."notes".env]
NOTES_KEY = "${KEY}"

[mcp_servers.crm]
url = "${URL}"
bearer_token_env_var = "CRM_TOKEN_2"
env_http_headers = { "X-Api-Key" = "CRM_KEY_2" }
`;
const CONTINUE = `name: mine
mcpServers:
  - name: notes
    command: npx
    args: [-y, notes-mcp]
    env:
      NOTES_KEY: ${KEY}
  - name: crm
    type: streamable-http
    url: ${URL}
`;
const VS_CODE = `{
  // Ours.
  "inputs": [],
  "servers": {
    "notes": { "type": "stdio", "command": "npx",
      "args": ["-y", "notes-mcp"],
      "env": { "NOTES_KEY": "${KEY}" }, },
    "crm": { "type": "http",
      "url": "${URL}" },
  },
}`;

describe("one set-up gives the same findings", () => {
  const expected = ["high credential_exposure notes", "high insecure_transport crm", "medium unpinned_code notes"];

  test.each([
    ["Claude and Cursor", { mcpServers: { notes: local, crm: { url: URL } } }],
    [
      "Claude Code's projects",
      { projects: { "/app": { mcpServers: { notes: local } } }, mcpServers: { crm: { url: URL } } },
    ],
    ["a Claude Code plug-in", { notes: local, crm: { type: "http", url: URL } }],
    ["VS Code's settings", { mcp: { inputs: [], servers: { notes: local, crm: { url: URL } } } }],
    ["a dev container", { customizations: { vscode: { mcp: { servers: { notes: local, crm: { url: URL } } } } } }],
    ["a list under mcp", { mcp: [{ name: "notes", ...local }], mcpServers: { crm: { url: URL } } }],
    ["Windsurf", { mcpServers: { notes: local, crm: { serverUrl: URL } } }],
    ["Cline", { mcpServers: { notes: { ...local, autoApprove: [] }, crm: { transport: { type: "sse", url: URL } } } }],
    [
      "Zed",
      { context_servers: { notes: { command: { ...local, path: "npx" } }, crm: { source: "custom", url: URL } } },
    ],
    ["Gemini CLI", { mcp: { allowed: ["notes"] }, mcpServers: { notes: local, crm: { httpUrl: URL } } }],
    [
      "OpenCode",
      {
        mcp: {
          notes: { type: "local", command: ["npx", "notes-mcp"], environment: local.env },
          crm: { type: "remote", url: URL },
        },
      },
    ],
  ])("in the shape of %s", async (_, config) => {
    inFolder({ ".mcp.json": config });
    expect(brief((await scanFile(".mcp.json")).json()).sort()).toEqual(expected);
  });

  test.each([
    ["config.toml", CODEX, [8, 11, 5]],
    ["config.yaml", CONTINUE, [7, 10, 5]],
    ["mcp.json", VS_CODE, [7, 9, 6]],
  ])("at their lines in %s, also as Windows saves it", async (file, text, lines) => {
    inFolder({ [file]: text, [`windows/${file}`]: `\ufeff${text.replaceAll("\n", "\r\n")}` });
    for (const path of [file, `windows/${file}`]) {
      const report = (await scanFile(path)).json();
      expect(brief(report)).toEqual(expected);
      expect(report.findings.map(({ file, line }) => [file, line])).toEqual(lines.map((line) => [path, line]));
    }
  });
});

test("a server whose tools were not seen is not clean", async () => {
  const report = await reportOn({
    plain: { command: "./server" },
    filtered: { command: "./server", tools: ["*"] },
    empty: { command: "./server", tools: [] },
    extension: { source: "extension", settings: {} },
    off: { command: "./server", disabled: true },
    listed: { tools: [tool("add")] },
  });
  expect(report).toMatchObject({ code: 0, status: "inconclusive", passed: true, findings: [] });
  expect(report.summary).toContain("5 of 6 servers not inspected");
  expect(report.servers.filter(({ inspected, reason }) => inspected || !reason).map(({ name }) => name)).toEqual([
    "listed",
  ]);
});

test.each([
  ["a.json", "", /it is empty/],
  ["a.json", '{"theme": "dark"}', /it has no MCP servers/],
  ["a.json", '{"mcpServers": {}}', /nothing to scan/],
  ["a.json", `{"mcpServers": {\n"a": {"env": {"K": ${KEY}}}}}`, /line 2, column 20: this is not valid JSON/],
  [
    "a.json",
    `{"mcpServers": {"a": {"command": "x",\n"env": "K=${KEY}"}}}`,
    /line 2: mcpServers.a.env is text. It must be an object/,
  ],
  ["a.json", '{"mcpServers": {"a": {"command": "x", "args": "-y z"}}}', /args is text. It must be a list/],
  ["a.json", '{"mcpServers": {"a": {"comand": "x"}}}', /Did you mean "command"/],
  ["a.json", '{"mcpServers": {"a": {"command": "x", "url": "y"}}}', /both a command and a URL/],
  ["a.json", '{"mcpServers": {"a": {"command": "x"},\n"a": {"command": "y"}}}', /line 2: mcpServers.a is there twice/],
  ["a.json", '{"mcpServers": {"a": {"tools": [{"description": "x"}]}}}', /tools\[0\].name is missing/],
  ["a.json", '{"servers": {"a": {"url": "x"}}, "mcpServer": {"b": {"url": "x"}}}', /Did you mean "mcpServers"/],
  ["a.json", '{"mcp": {"a": {"url": "x"}, "b": {"comand": ["x"]}}}', /Did you mean "command"/],
  ["a.json", '{"mcpServers": {"a": {"command": "x", "arguments": ["/"]}}}', /Did you mean "args"/],
  ["a.json", '{"mcpServers": {"mcpServers": {"a": {"command": "x"}}}}', /list of servers inside the list/],
  ["a.json", '{"mcpServers": {"a": {"command": "x", "b": {"command": "y"}}}}', /a.b is a server inside another/],
  ["a.json", '{"mcpServers": {"a": null}}', /mcpServers.a is null/],
  ["a.json", "[".repeat(100_000), /200 levels/],
  ["a.toml", `[mcp_servers.a]\nkey = ${KEY}`, /line 2, column 7: this is not valid TOML/],
  ["a.yaml", `mcpServers:\n  - name: a\n   key: ${KEY}`, /line 3, column \d+: this is not valid YAML/],
  ["a.yaml", "mcpServers: &all\n  - *all", /200 levels/],
  ["a.yaml", "mcpServers:\n  - command: x", /line 2: mcpServers\[0\].name is missing/],
])("bad input %# exits 2 and shows no secret", async (file, text, message) => {
  inFolder({ [file]: text });
  const { code, stdout, stderr } = await scanFile(file, "");
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(new RegExp(`^error: ${file}: .*${message.source}`));
  expect(stderr).not.toContain(KEY.slice(0, 12));
});

test.each([
  ["--format junit", /Choose from: terminal, json, sarif/],
  ["--out a.json", /it is an input/],
  ["--lock gone.json", /gone.json: there is no such file/],
  ["--lock a.json --update-lock", /not a lock of MCP tools/],
  ["--update-lock", /nothing to lock/],
  ["--ignore rugpull", /Did you mean "rug_pull"/],
  ["--connect --skip note", /Did you mean "notes"/],
])("%s is refused", async (flags, message) => {
  inFolder({ "a.json": { mcpServers: { notes: { command: "./server" } } } });
  expect(await scanFile("a.json", flags)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test("a server that was not inspected can fail the scan", async () => {
  expect(await reportOn({ notes: { command: "notes" } }, "--fail-on inconclusive")).toMatchObject({
    code: 1,
    status: "inconclusive",
  });
});

test("tools that only the config states are said to be so", async () => {
  const { notes } = await reportOn({ notes: { command: "notes", tools: [{ name: "add" }] } });
  expect(notes).toContainEqual(expect.stringContaining("The tools of notes are as the config states them"));
});

test("a command in a file of other settings is no server, which --connect would start", async () => {
  inFolder({ "settings.json": { statusLine: { command: "date" } } });
  const { code, stderr } = await agentdiff("security scan --mcp-config settings.json");
  expect([code, stderr]).toEqual([2, expect.stringContaining("it has no MCP servers")]);
});
