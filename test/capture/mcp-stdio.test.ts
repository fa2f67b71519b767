// Local MCP servers: through `agentdiff mcp --` with the official client, and through the hook in a Node agent.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import {
  agent,
  agentdiff,
  BASELINE,
  BUILT_CLI,
  baselineRuns,
  CASSETTE,
  chatModel,
  everythingWritten,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { call, mcpRun, SHOP, withClient } from "../support/mcp.js";

const ledger = () => (existsSync("ledger") ? read("ledger").trim().split("\n") : []);
const setUpShop = (settings) => writeFileSync("shop.json", JSON.stringify(settings));

/** The relay gets only the PATH, as from any official client. The subclass starts no second server to ask its version. */
function throughRelay(work, { args = [], action, ...options } = {}) {
  const command = { command: process.execPath, args: [BUILT_CLI, "mcp", "--", process.execPath, SHOP, ...args] };
  class Transport extends StdioClientTransport {}
  return mcpRun(({ PATH }) => withClient(new Transport({ ...command, env: { PATH } }), work, action), options);
}

test("no call reaches the server in a replay, which ends as the recording did, and may go live", async () => {
  inFolder({});
  const work = (amount) => async (client) => [
    ...(await Promise.all([call(client, "get_order"), call(client, "confirm")])),
    await call(client, "refund", { amount }),
    await call(client, "crash"),
  ];
  const { cassette, result, run } = await throughRelay(work(20));
  expect(result).toEqual(["get_order {}", "kept", 'refund {"amount":20}', "error: Connection closed"]);
  expect(run.localServers).toEqual([{ name: "mcp-shop.mjs", command: [process.execPath, SHOP], cwd: process.cwd() }]);
  rmSync("ledger");

  const same = await throughRelay(work(20), { cassette });
  expect(same).toMatchObject({ result, miss: undefined, neverMade: [], run: { localServers: run.localServers } });
  const changed = await throughRelay(work(2000), { cassette });
  expect(changed.result[2]).toMatch(/not in the recording/);
  expect(ledger()).toEqual([]);

  const live = await throughRelay(work(20), { cassette, action: "accept", liveOnMiss: true });
  expect(live.result[1]).toBe("confirm {}");
  expect(ledger()).toEqual(["confirm", "refund", "crash"]);
});

test("a change in a server's tools or arguments is the cause of a miss, though the agent lists no tools", async () => {
  inFolder({});
  setUpShop({ isModern: true, description: "In dollars." });
  const work = (client) => call(client, "refund");
  const { cassette } = await throughRelay(work, { args: ["--dry-run"] });
  expect((await throughRelay(work, { cassette })).miss.causes).toMatchObject([{ old_value: "--dry-run" }]);
  setUpShop({ isModern: true, description: "In cents." });
  expect((await throughRelay(work, { cassette, args: ["--dry-run"] })).miss).toMatchObject({
    explanation: "The MCP server mcp-shop.mjs lists other tools than it did in the recording.",
    causes: [{ kind: "tool_schema", subject: "the tool refund.description", new_value: "In cents." }],
  });
  expect(ledger()).toEqual(["refund"]);
});

test("the roots that a server asked for before any call are checked too", async () => {
  inFolder({});
  setUpShop({ asksRoots: true });
  const work = async (client) => (await client.ping()) && call(client, "refund");
  const { cassette } = await throughRelay(work, { action: "orders" });
  const { miss } = await throughRelay(work, { cassette, action: "everything" });
  expect(miss.causes).toMatchObject([{ old_value: "file:///orders", new_value: "file:///everything" }]);
});

test("outside a recording the relay only runs its command", async () => {
  const relay = (...command) =>
    spawnSync(process.execPath, [BUILT_CLI, "mcp", "--", ...command], { input: "abc", encoding: "utf8" });
  expect(relay("sh", "-c", "cat; exit 5")).toMatchObject({ stdout: "abc", status: 5 });
  expect(relay("no-such-server")).toMatchObject({ status: 127, stderr: expect.stringMatching(/no such program/) });
  expect((await agentdiff("mcp node server.js")).stderr).toMatch(/command after --/);
});

/** An agent with a client of its own, which writes its first message in two pieces. `start` is how it calls `spawn`. */
const clientAgent = (start) =>
  agent(`
const child = process.getBuiltinModule("node:child_process").spawn(${start});
let isDone = false;
child.on("exit", () => isDone || process.exit(9));
const lines = process.getBuiltinModule("node:readline").createInterface({ input: child.stdout })[Symbol.asyncIterator]();
async function request(method, params) {
  const text = JSON.stringify({ jsonrpc: "2.0", id: randomUUID(), method, params }) + "\\n";
  await new Promise((done) => child.stdin.write(text.slice(0, 9), done));
  child.stdin.write(text.slice(9));
  return JSON.parse((await lines.next()).value).result;
}
await request("initialize", { protocolVersion: "2025-06-18" });
const use = async (name, input) => (await request("tools/call", { name, arguments: input })).content[0].text;
await use("get_order", {});
await converse("Help.", { mcp__shop__refund: ({ amount }) => use("refund", { amount, currency: "USD" }) });
isDone = true;
child.stdin.end();`);
const refundingModel = () => chatModel([["mcp__shop__refund", { amount: 20 }]], "Done.");

test("a Node agent's server needs neither its key nor to be installed in a replay, and the key is never stored", async () => {
  const start = `"./shop", ["--token", env.SHOP_PASSWORD], { env: { PATH: env.PATH, SHOP_TOKEN: env.SHOP_SECRET.trim() } }`;
  inFolder({ "agent.mjs": clientAgent(start), "shop.json": '{"needsKey":true}' });
  // The script holds a second relay, which must not record the session again.
  writeFileSync("shop", `#!/bin/sh\nexec node ${BUILT_CLI} mcp -- node ${SHOP}\n`, { mode: 0o755 });
  const secrets = { SHOP_SECRET: "real-9f8e7d6c5b4a", SHOP_PASSWORD: "1a2b3c4d5e6f7g" };
  expect((await record({ ...(await refundingModel()).env, ...secrets })).code).toBe(0);
  expect(baselineRuns()[0].steps.filter(({ step_type }) => step_type === "tool_call")).toMatchObject([
    { name: "get_order", metadata: { read_only: true } },
    { name: "mcp__shop__refund", input_payload: { amount: 20, currency: "USD" }, metadata: { read_only: false } },
  ]);
  for (const secret of Object.values(secrets)) expect(everythingWritten()).not.toContain(secret);

  const withoutKey = await agentdiff(`replay ${BASELINE} --rerun`);
  expect(withoutKey).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/shop exited with code 3 .*not compared/),
  });
  rmSync("shop");
  const notInstalled = await agentdiff(`replay ${BASELINE} --rerun`);
  expect(notInstalled).toMatchObject({ code: 0, stderr: expect.stringMatching(/shop is not installed/) });
  expect(ledger()).toEqual(["get_order", "refund"]);
});

test.each([
  ["all of the agent's variables", "{}", 3],
  ["only the PATH", "{ env: { PATH: env.PATH } }", 0],
])("the HTTP of a server with %s is neither required nor sent in a replay", async (_, options, recorded) => {
  const api = await server(() => ({}));
  inFolder({
    "agent.mjs": clientAgent(`"node", [${JSON.stringify(SHOP)}], ${options}`),
    "shop.json": JSON.stringify({ api: api.url }),
  });
  await record((await refundingModel()).env);
  expect(api.requests.map(({ url }) => url)).toEqual(["/start", "/pay", "/pay"]);
  expect(JSON.parse(read(CASSETTE)).exchanges.filter(({ nested }) => nested)).toHaveLength(recorded);
  expect(await replay()).toMatchObject({ status: "pass", replayed_requests: 4 });
  expect(api.requests).toHaveLength(3);
});

test("a Node agent's other children behave as they do without the hook", async () => {
  const script = `
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const echo = async (...pieces) => {
  const child = spawn("sh", ["-c", "cksum; exit 4"]);
  const taken = pieces.map((piece) => child.stdin.write(piece));
  child.stdin.end();
  return [taken, String(await child.stdout.toArray()), child.exitCode ?? (await once(child, "exit"))[0]];
};
const opening = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}\\n';
(async () => {
  const closed = spawn("sh", ["-c", "exec <&-; echo; exec sleep 60"]);
  await once(closed.stdout, "data");
  closed.stdin.write("{");
  const [{ code }] = await once(closed.stdin, "error");
  closed.kill();
  console.log(JSON.stringify([
    code,
    await echo(Buffer.alloc(3e6, 255), "end"),
    await echo("Content-Length: 90\\r\\n\\r\\n", opening),
    await echo(opening.replace('"2025-06-18"', "1")),
    await echo("{", '"a":1}\\n', opening),
    String(spawnSync("cat", { input: "abc" }).stdout),
  ]));
})();`;
  inFolder({});
  const printed = (env) => spawnSync(process.execPath, ["-e", script], { env, encoding: "utf8" }).stdout;
  const { result, cassette } = await mcpRun(printed);
  expect(result).toMatch(/^\["EPIPE",\[\[false,false\]/);
  expect(result).toBe(printed({ PATH: process.env.PATH }));
  expect(cassette.exchanges).toEqual([]);
});
