import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { subjectOf } from "../../../src/check/assertions/subject.js";
import { trajectoryMismatch } from "../../../src/check/assertions/trajectory.js";
import { expectTrace } from "../../../src/vitest.js";
import { KEY, read } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { call, chat } from "../../support/traces.js";

function messages(amount, { result = "ok", times = 1 } = {}) {
  const calls = Array.from({ length: times }, (_, i) => [
    {
      role: "assistant",
      tool_calls: [
        { id: `c${i}`, type: "function", function: { name: "refund", arguments: JSON.stringify({ amount }) } },
      ],
    },
    { role: "tool", tool_call_id: `c${i}`, content: result },
  ]);
  return [{ role: "user", content: "Refund." }, ...calls.flat(), { role: "assistant", content: "Done." }];
}

test("toMatchTrajectory keeps a baseline for each test, under a real Vitest", () => {
  const home = resolve(".");
  inFolder({
    "vitest.config.mjs": "export default {};",
    "a.test.mjs": `
import ${JSON.stringify(`${home}/dist/vitest.js`)};
import { describe, expect, test } from "vitest";
${messages}
const { AMOUNT = 20, TIMES = 1 } = process.env;
describe("shop", () => test("refunds", { retry: 1 }, () => {
  expect(messages(Number(AMOUNT), { times: Number(TIMES) })).toMatchTrajectory();
  expect(messages(5, { result: "${KEY}" })).toMatchTrajectory();
}));`,
  });
  symlinkSync(`${home}/node_modules`, "node_modules");
  const vitest = (env, ...flags) => {
    const options = { encoding: "utf8", env: { PATH: process.env.PATH, NO_COLOR: "1", ...env } };
    const { status, stderr } = spawnSync(
      process.execPath,
      ["node_modules/vitest/vitest.mjs", "run", "--no-cache", ...flags],
      options,
    );
    return [status, stderr];
  };
  const folder = "__trajectories__/a.test.mjs";

  expect(vitest({ CI: "1" })).toEqual([1, expect.stringContaining("There is no baseline")]);
  expect(existsSync(folder)).toBe(false);
  expect(vitest({})[0]).toBe(0);
  expect(vitest({ AMOUNT: "2000" })).toEqual([1, expect.stringContaining("refund.amount: 20 -> 2000")]);
  const names = readdirSync(folder);
  expect(names).toEqual(["shop %3E refunds #2.envelope.json", "shop %3E refunds.envelope.json"]);
  const untouched = read(`${folder}/${names[0]}`);
  expect(untouched).not.toContain(KEY);
  expect(vitest({ TIMES: "3" }, "-u")).toEqual([1, expect.stringContaining("A new loop")]);
  expect(vitest({ AMOUNT: "2000" }, "-u")[0]).toBe(0);
  expect(read(`${folder}/${names[0]}`)).toBe(untouched);
  expect(vitest({ AMOUNT: "2000", CI: "1" })[0]).toBe(0);
});

test("a changed read fails a test only if the rules say so, as with diff", () => {
  inFolder();
  const match = (city, settings = {}) =>
    trajectoryMismatch(
      subjectOf(chat([[call("get_weather", { city })]]), settings, {}, expect.unreachable),
      "a.envelope.json",
      "new",
      "-u",
    );
  expect([match("Oslo"), match("Bergen")]).toEqual([undefined, undefined]);
  expect(match("Bergen", { rules: { changed_argument: "block" } })).toContain('"Oslo" -> "Bergen"');
});

test("fluent expectations say what falls short, and take nothing unknown for granted", () => {
  const run = expectTrace(messages(20));
  expect(run.succeeded().calledTool("refund", { amount: 20 }).neverCalled("mail").outputContains("Done")).toBe(run);
  expect(() => run.calledTool("refund", { amount: 2000 })).toThrow("amount is 20, not 2000");
  expect(() => run.calledTool("refund", { amount: expect.any(Number) })).toThrow("takes plain values");
  expect(() => run.outputContains(undefined)).toThrow("output_contains");
  expect(() => run.neverCalled("refund")).toThrow("refund is called");
  expect(() => run.costBelow(1)).toThrow("The cost is unknown");
  expect(() => run.latencyBelow(undefined)).toThrow("must be a number");
  expect(() => expectTrace(messages(20, { result: "Error: declined" })).succeeded()).toThrow(
    "The last call of refund failed",
  );
  expect(() => expectTrace({ no: "trace" })).toThrow("trace:");

  const total_tokens = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2, estimated_cost_usd: 0.02 };
  const stored = (success) => ({
    trace_id: "t",
    agent_name: "a",
    task_input: {},
    steps: [],
    success,
    total_tokens,
    total_latency_ms: 900,
  });
  const both = expectTrace([stored(true), stored(false)])
    .costBelow(0.03)
    .latencyBelow(1000);
  expect(() => both.costBelow(0.02)).toThrow("The cost is $0.02, not below $0.02");
  expect(() => both.succeeded()).toThrow(/^Run 2: /);
});
