// What MCP's exchanges give without any process: the names of servers, and the steps that the gate sees.
import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { Journal } from "../../src/capture/exchanges/journal.js";
import { redactExchanges } from "../../src/capture/exchanges/redact.js";
import { RunRecording } from "../../src/capture/run-recording.js";
import { assemble } from "../../src/capture/steps/assemble.js";
import { TrafficNotes } from "../../src/capture/transports/http/traffic-notes.js";
import { McpServers } from "../../src/capture/transports/mcp/servers.js";
import { addressOf, recordedCommands } from "../../src/capture/transports/mcp/stdio/commands.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { completion } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";

const PROJECT = process.cwd();

function newRun(env = {}) {
  return Object.assign(new RunRecording(new Redactor(undefined, env), {}, {}), { traffic: new TrafficNotes() });
}

function address(command, env = {}, run = newRun()) {
  return addressOf(
    { token: "", command, cwd: PROJECT, env, variables: Object.keys(env), pids: [1] },
    PROJECT,
    run,
    false,
  );
}

test.each([
  [`/opt/venv/bin/python3.12 ${PROJECT}/servers/shop.py`, "python servers/shop.py", "servers/shop.py"],
  ["python3 -u -m shop.server", "python -u -m shop.server", "shop.server"],
  [`npx -y @acme/files@1.2 ${PROJECT} ${tmpdir()}/x81k`, "npx -y @acme/files@1.2 . [...]", "@acme/files"],
  [
    "node /usr/lib/node_modules/files/index.js --root=/srv/prod",
    "node [...]/files/index.js --root=[...]/prod",
    "files/index.js",
  ],
  ["docker run -i -e TOKEN ghcr.io/acme/shop:2", "docker run -i -e TOKEN ghcr.io/acme/shop:2", "ghcr.io/acme/shop"],
  ["npx agentdiff mcp -- uvx shop==3 http://localhost:4312", "uvx shop==3 http://localhost:[...]", "shop"],
])("the server `%s` is stored as `%s`, and is known by that before it starts", (line, stored, name) => {
  const { input, ...rest } = address(line.split(" "));
  expect({ ...rest, input }).toEqual({ name, input: { command: stored.split(" ") } });
  const cassette = { exchanges: [{ request: { kind: "mcp", method: "connect", input } }], volatile: new Map() };
  const words = line.replace(/.* -- /, "").split(" ");
  expect(recordedCommands(cassette)[0]!.filter((pattern, i) => !new RegExp(pattern).test(words[i]!))).toEqual([]);
});

test("a URL with a password is stored as its variable, and a replay's stand-in gives the same server", () => {
  const started = (DATABASE_URL) => {
    const run = newRun({ DATABASE_URL });
    return { ...address(["pg-mcp", DATABASE_URL], { MODE: "dry", API_KEY: "k7Hq2Lm9Xw4Rt8Zp" }, run), run };
  };
  const { input, run } = started("postgres://me:s3cr3t-Pw9x@db.internal/shop");
  expect(input).toEqual({ command: ["pg-mcp", "[$DATABASE_URL]"], variables: { MODE: "dry" } });
  expect(run.redactor.text("k7Hq2Lm9Xw4Rt8Zp")).toBe("[REDACTED]");
  expect(run.traffic.standIns.DATABASE_URL).not.toContain("s3cr3t");
  expect(started(run.traffic.standIns.DATABASE_URL).input).toEqual(input);
});

test("a key that nothing marks is not stored, and a package's version is", () => {
  const key = "Zq8vN3xK7pL2mR9tW4yB6cD1";
  const { input } = address(["npx", "mcp-remote-client@2025.8.21", `https://shop.example/${key}/mcp`], {
    SHOP: `${key}x`,
  });
  expect(JSON.stringify(input)).not.toContain(key);
  expect(input.command[1]).toBe("mcp-remote-client@2025.8.21");
});

test("a field rule applies to a tool's result, and not to its schema", () => {
  const journal = new Journal();
  const add = (method, optional) =>
    Object.assign(journal.beginMcp({ kind: "mcp", server: "shop", method, name: method, input: {} }, 0), {
      optional,
      outcome: '{"result":{"email":"a"}}',
    });
  const redactor = new Redactor({ rules: [{ action: "drop", key_pattern: "email" }] });
  const redacted = redactExchanges([add("tools/list", true), add("tools/call", false)], redactor);
  expect(redacted.map(({ outcome }) => outcome)).toEqual(['{"result":{"email":"a"}}', '{"result":{}}']);
});

test("two servers of one name get the same numbers in whichever order they start", () => {
  const namesOf = (...folders) => {
    const servers = new McpServers(newRun(), {});
    const started = folders.map((folder) => [folder, servers.at(address(["files", folder]))]);
    servers.finish();
    return Object.fromEntries(started.map(([folder, { name }]) => [folder, name]));
  };
  expect(namesOf("staging", "prod")).toEqual({ prod: "files", staging: "files #2" });
  expect(namesOf("prod", "staging")).toEqual({ prod: "files", staging: "files #2" });
});

/** The model asks for the calls `asked`, and the server gets `made`, each as `[name, arguments, result]`. */
function traceOf(asked, made?, { own = [], action = "" } = {}) {
  const journal = new Journal();
  const body = { model: "gpt-4o-mini", messages: [{ role: "user", content: "Refund it." }] };
  const model = journal.beginHttp(
    { kind: "http", upstream: "openai", method: "POST", path: "/chat/completions", body },
    10,
  );
  model.response = { status: 200, headers: {}, body: JSON.stringify(completion(asked)) };
  const add = (method, name, input, result) =>
    Object.assign(journal.beginMcp({ kind: "mcp", server: "shop", method, name, input }, 20), {
      outcome: JSON.stringify({ result }),
    });
  if (made)
    add("tools/list", "tools/list", {}, { tools: [{ name: "sync-orders", annotations: { readOnlyHint: true } }] });
  for (const [name, input, result = { content: [] }] of made ?? []) add("tools/call", name, input, result);
  if (action) add("answer", "elicitation/create", { action }, undefined);
  const sources = {
    exchanges: journal.exchanges,
    spans: [],
    own,
    isReturned: false,
    apis: made ? ["*"] : [],
    isReplay: false,
  };
  return { ...assemble(sources, () => {}).trace, trace_id: "run", agent_name: "agent" };
}

const toolsOf = ({ steps }) => steps.filter(({ step_type }) => step_type === "tool_call");
const FAILED = { isError: true, content: [{ type: "text", text: "Too late." }] };

test("an MCP call merges with the call that asked for it, and is otherwise a step of its own", () => {
  const asked = [
    ["shop_refund", { amount: 1 }],
    ["shop_refund", { amount: 2 }],
    ["cancel_order", { id: 7 }],
  ];
  const made = [
    ["refund", { amount: 2 }],
    ["refund", { amount: 100 }, FAILED],
    ["order", { sku: "mug" }],
  ];
  expect(toolsOf(traceOf(asked, made))).toMatchObject([
    { name: "shop_refund", input_payload: { amount: 100 }, status: "error", error_message: "Too late." },
    { name: "shop_refund", input_payload: { amount: 2 }, status: "success" },
    { name: "cancel_order", input_payload: { id: 7 } },
    { name: "order", input_payload: { sku: "mug" } },
  ]);
});

test("annotations reach an agent's own trace", () => {
  const asked = [["mcp__shop__sync_orders", {}]];
  const steps = toolsOf(traceOf(asked, [["sync-orders", {}]], { own: [traceOf(asked)] }));
  expect(steps).toMatchObject([{ name: "mcp__shop__sync_orders", metadata: { read_only: true } }]);
});

test("what only MCP shows blocks against a baseline that recorded it, and not against an older one", async () => {
  const asked = [["refund", { amount: 20 }]];
  inFolder({
    "older.json": JSON.stringify(traceOf(asked)),
    "plain.json": JSON.stringify(traceOf(asked, asked, { action: "decline" })),
    "approving.json": JSON.stringify(traceOf(asked, asked, { action: "accept" })),
    "more.json": JSON.stringify(
      traceOf(
        asked,
        [
          ["refund", { amount: 2000 }, FAILED],
          ["delete_order", {}],
        ],
        { action: "decline" },
      ),
    ),
  });
  const statusOf = async (files) => (await cli(`diff ${files} --json`)).json().status;
  expect(await statusOf("older.json more.json")).toBe("pass");
  expect(await statusOf("plain.json more.json")).not.toBe("pass");
  expect(await statusOf("plain.json approving.json")).not.toBe("pass");
});
