// These tests run the built program, since the test runner has a module loader of its own.
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/cli.js";
import { chat } from "../support/traces.js";

const PROGRAM = resolve("dist/cli.cjs");
const run = (line, cwd = ".") => spawnSync(process.execPath, [PROGRAM, ...line.split(" ")], { cwd, encoding: "utf8" });
const step = '(name, i) => ({ step_id: String(i), step_index: i, step_type: "tool_call", name })';
const plugin = (
  name,
  read = `[{ trace_id: "t", agent_name: "${name}", task_input: {}, steps: data.did.map(${step}) }]`,
) => `export default { name: "${name}", description: "Ours", detect: () => true, read: (data) => ${read} };`;

test("a module and a package are found from the config's folder, and built-ins win detection", () => {
  inFolder({
    "agentdiff.toml": '[adapter]\nplugins = ["./our adapter.mjs", "theirs"]',
    "our adapter.mjs": plugin("ours"),
    "node_modules/theirs/package.json": { type: "module", exports: { import: "./main.js" } },
    "node_modules/theirs/main.js": plugin("theirs"),
    "runs/a.json": { did: ["pay"] },
    "runs/chat.json": chat([]),
  });
  const agentOf = (line) => {
    const { stdout, stderr } = run(line, "runs");
    return stderr || JSON.parse(stdout).agent_name;
  };
  expect(["convert a.json", "convert a.json --adapter theirs", "convert chat.json"].map(agentOf)).toEqual([
    "ours",
    "theirs",
    "openai_chat",
  ]);
  expect(run("adapters").stdout).toMatch(/^langgraph .*\n(?:.*\n)*theirs +Ours \(plug-in theirs\)\n$/m);
  expect(JSON.parse(run("adapters --json").stdout).adapters.at(-2)).toMatchObject({
    name: "ours",
    plugin: "./our adapter.mjs",
  });
});

test.each([
  [undefined, /plug-in ".\/p.mjs" cannot be loaded/],
  ["export const name = 1;", /must export by default/],
  [plugin("p", "data.no.such"), /a.json: the adapter p failed/],
  [plugin("p", '[{ trace_id: "t", agent_name: "p", task_input: {}, steps: [] }]'), /found no step/],
  [plugin("p", "[{}]"), /trace_id is missing/],
])("a broken plug-in exits 2, case %#", (source, message) => {
  inFolder({
    "agentdiff.toml": '[adapter]\nplugins = ["./p.mjs"]',
    "a.json": { did: [] },
    ...(source && { "p.mjs": source }),
  });
  expect(run("diff a.json a.json")).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});

test("the bundle finds the price table and the protobuf decoder", () => {
  expect(
    JSON.parse(run("convert fixtures/story/langgraph-flat.json").stdout).total_tokens.estimated_cost_usd,
  ).toBeGreaterThan(0);
  expect(JSON.parse(run("convert fixtures/story/otel-genai.otlp.pb").stdout).steps).toHaveLength(8);
});
