import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ReplayAdvice } from "../../src/check/record/replay-advice.js";
import { agent, agentdiff, BUILT_SDK, CASSETTE, chatModel, completion, read, record } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { controlsFor } from "../support/controls.js";
import { call, trace } from "../support/traces.js";

const AGENT = agent(`import { tool } from ${JSON.stringify(BUILT_SDK)};
const cents = (amount) => amount * 100;
const lookup = () => "found";
const refund = tool("refund", ({ amount }) => ({ paid: cents(amount) }));
await converse("Be kind.", { refund, lookup });`);
const edit = (...pairs) =>
  writeFileSync(
    "agent.mjs",
    pairs.reduce((text, pair) => text.replace(...pair), AGENT),
  );
const THROWS = ["amount * 100", "amount.no.such"];
const CHANGED = "the code of the tool refund in agent.mjs changed";

async function recordedAgent() {
  const model = await chatModel([["lookup", {}]], [["refund", { amount: 20 }]]);
  inFolder({ "agent.mjs": AGENT, "agentdiff.toml": "" });
  return { model, stderr: (await record(model.env)).stderr };
}

test("a change in a wrapped function's code is not settled by a replay, and any other edit is", async () => {
  const { model, stderr } = await recordedAgent();
  expect(stderr.match(/.*really run.*/g)).toEqual(["These tools will really run in every replay: lookup."]);
  const causes = async () =>
    (await agentdiff("check --offline --json")).json().scenarios[0].causes.map(({ subject }) => subject);

  edit(['() => "found"', '() => "fou" + "nd"']);
  expect(await causes()).toEqual([]);
  edit(THROWS, ["Be kind.", "Be brief."]);
  expect(await causes()).toEqual(["the system prompt", CHANGED]);
  edit(THROWS);
  expect(await causes()).toEqual([CHANGED]);
  expect((await agentdiff("record --top-up --runs 3 -- node agent.mjs", model.env)).stderr).toContain(CHANGED);

  const { watched_code, ...older } = JSON.parse(read(CASSETTE));
  writeFileSync(CASSETTE, JSON.stringify(older));
  expect(await causes()).toEqual([]);
});

test("neither a checkout nor reverted requests are a control if they have the changed function", async () => {
  const { model } = await recordedAgent();
  edit(THROWS, ["Be kind.", "Be brief."]);
  for (const line of ["init -q", "add agent.mjs", "-c user.name=a -c user.email=a@example.com commit -qm a"])
    execFileSync("git", line.split(" "), { env: { PATH: process.env.PATH } });
  const { reason } = await (await controlsFor(model)).find();
  for (const control of [/A checkout of \w+/, /Reverting the requests/])
    expect(reason).toMatch(new RegExp(`${control.source} gives no control: since the recording, ${CHANGED}`));
});

const modelCall = (reply, path = "/chat/completions") => ({
  kind: "http",
  request: { kind: "http", upstream: "openai", method: "POST", path, body: { model: "m", messages: [] } },
  response: { status: 200, headers: {}, body: JSON.stringify(reply) },
});
const asks = (...names) => modelCall(completion(names.map((name) => [name, {}])));
const mcp = (name, input = {}) => ({
  kind: "mcp",
  request: { kind: "mcp", server: "shop", method: "tools/call", name, input },
});

function adviceOn(names, exchanges, { watched_code, settings = {} } = {}) {
  const run = trace(names.map((name) => call(name)));
  const advice = new ReplayAdvice({});
  for (const _ of ["one scenario", "another"])
    advice.add({ settings }, { runs: [run], cassette: { run_id: run.trace_id, exchanges, watched_code } });
  return advice.lines();
}

test("record names the tools that a replay runs, writes first", () => {
  const names = ["get_order", "send_mail", "mcp__shop__pay", "store_orders_cancel", "send_refund", "refund"];
  const exchanges = [
    asks(...names),
    { kind: "observed", request: { kind: "observed", name: "fetch_page", input: {} } },
    ...[mcp("pay", { id: 1 }), mcp("orders.cancel"), mcp("refund", { id: 1 })],
  ];
  expect(adviceOn([...names, "fetch_page"], exchanges)).toEqual([
    "These tools will really run in every replay: send_mail (writes), send_refund (writes), fetch_page, get_order.",
    expect.stringContaining("files, databases and SMTP"),
    expect.stringContaining("wrap it"),
  ]);
});

test("record says nothing of tools that are wrapped, inside a wrapped one, or run by the provider", () => {
  const content = [
    { type: "server_tool_use", id: "s1", name: "web_search", input: {} },
    { type: "web_search_tool_result", tool_use_id: "s1", content: [] },
  ];
  const exchanges = [
    asks("refund", "transfer_to_billing"),
    { kind: "wrapped", request: { kind: "wrapped", wrapper: "tool", name: "refund", input: {} } },
    { ...asks("send_mail"), nested: true },
    modelCall({ type: "message", role: "assistant", content }, "/v1/messages"),
  ];
  expect(adviceOn(["refund", "transfer_to_billing", "send_mail", "web_search"], exchanges)).toEqual([]);
});

test("record names code that it could not find, unless the scenario watches files", () => {
  const watched_code = [{ kind: "mcp_server", name: "shop", entries: [], files: {} }];
  expect(adviceOn([], [asks()], { watched_code })[0]).toContain("miss a change to the MCP server shop");
  expect(adviceOn([], [asks()], { watched_code, settings: { watch: ["server/**"] } })).toEqual([]);
});
