import { expect, test } from "vitest";
import { evaluate, renderReport } from "../../../src/index.js";
import { cli, inFolder } from "../../support/cli.js";
import { call, failing, stored, trace } from "../../support/traces.js";

const by = (agent, ...calls) =>
  calls.map((one) => ({ ...one, extra: { ...one.extra, metadata: { agent, ...one.extra.metadata } } }));
const llm = (total_tokens) => call("llm", {}, "", { step_type: "llm_call", tokens: { total_tokens } });
const handoff = (to, args = {}) => call("handoff", args, null, { step_type: "routing", metadata: { handoff_to: to } });
const lookUp = call("find", { email: "kim" }, { order_id: "O-7", tier: "gold" });
const TEAM = [
  ...by("triage", llm(100), lookUp, handoff("billing")),
  ...by("billing", llm(300), call("refund", { order_id: "O-7" }), llm(600)),
];

const figuresOf = (calls, scenario = {}, extra = {}) =>
  evaluate([trace(TEAM)], [trace(calls, extra)], { scenario: { only: scenario } }).candidate_statistics.multi_agent;

test("a team that works well", () => {
  expect(figuresOf(TEAM)).toEqual({
    agents: ["triage", "billing"],
    delegation_accuracy: 1,
    handoff_fidelity: 1,
    redundancy_rate: 0,
    cascade_failure_depth: 0,
    communication_efficiency: 0.7,
  });
});

test("delegation is judged by the baseline's agents, or by those that the scenario names", () => {
  expect(figuresOf(by("triage", lookUp)).delegation_accuracy).toBe(0.5);
  expect(figuresOf(TEAM, { expected_agents: ["triage", "billing", "audit", "legal"] }).delegation_accuracy).toBe(0.5);
});

test.each([
  ["a garbled id, twice", [call("refund", { order_id: "O-1" }), call("refund", { order_id: "O-1" })], undefined, 0],
  [
    "a garbled id that is put right",
    [call("refund", { order_id: "O-1" }), call("refund", { order_id: "O-7" })],
    undefined,
    0.5,
  ],
  [
    "an id that it looked up itself",
    [call("list", {}, { order_id: "O-8" }), call("refund", { order_id: "O-8" })],
    undefined,
    1,
  ],
  [
    "an id that it read in a text",
    [call("list", {}, "Found order O-8, shipped."), call("refund", { order_id: "O-8" })],
    undefined,
    1,
  ],
  [
    "a garbled id that a tool echoes",
    [call("get", { order_id: "O-1" }, { order_id: "O-1" }), call("refund", { order_id: "O-1" })],
    undefined,
    0,
  ],
  ["an id from the task", [call("refund", { order_id: "O-55" })], undefined, 1],
  ["no id in use", [call("greet")], undefined, null],
  ["a named key that is dropped", [call("refund", { order_id: "O-7" })], ["order_id", "tier"], 0.5],
  ["a named key that shows in other words", [call("greet", { text: "A gold customer" })], ["tier"], 1],
])("hand-off fidelity with %s", (_, calls, handoff_preserves, fidelity) => {
  const run = [...by("triage", lookUp, handoff("billing")), ...by("billing", ...calls)];
  expect(figuresOf(run, { handoff_preserves }, { task_input: { input: "And O-55." } }).handoff_fidelity).toBe(fidelity);
});

test("efficiency is unknown if a model call has no tokens", () => {
  expect(figuresOf([...by("a", llm(100)), ...by("b", llm(0), llm(50))]).communication_efficiency).toBeNull();
});

test("a call is redundant only if another agent made it too", () => {
  expect(
    figuresOf([...by("a", lookUp, call("x"), call("x")), ...by("b", lookUp, call("find", { email: "lee" }))])
      .redundancy_rate,
  ).toBe(1 / 5);
});

test("a cascade is turns in a row that end failed, whatever words their results hold", () => {
  const recovers = by("c", failing("z"), call("z", { n: 2 }, "0 errors, none failed"));
  const run = [
    ...by("a", failing("x"), llm(1)),
    ...by("b", failing("y")),
    ...recovers,
    ...by("a", failing("x", { n: 2 })),
  ];
  expect(figuresOf(run).cascade_failure_depth).toBe(2);
});

test("steps that name no agent belong to the one that was handed the work", () => {
  expect(figuresOf([lookUp, handoff("billing"), lookUp]).redundancy_rate).toBe(0.5);
});

test("they are shown for several agents, and only then", async () => {
  expect(renderReport(evaluate([trace(TEAM)], [trace(TEAM)]), "terminal")).toMatch(/hand-off fidelity +100% +100%/);
  const alone = [trace(by("solo", lookUp))];
  expect(evaluate(alone, alone).candidate_statistics).not.toHaveProperty("multi_agent");
  inFolder({ "runs.json": [stored(TEAM), stored(TEAM)] });
  expect((await cli("show runs.json")).stdout).toMatch(/communication efficiency +70%/);
});
