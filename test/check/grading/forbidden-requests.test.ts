import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { regraded, withExpectations } from "../../../src/check/grading/expectations.js";
import { evaluateScenario } from "../../../src/gate/evaluate.js";
import { resolvePolicy } from "../../../src/gate/policy.js";
import { parseTrace, renderReport } from "../../../src/index.js";
import { BUILT_SDK, server } from "../../support/capture.js";
import { scenario, shop } from "../../support/shop.js";
import { messages } from "../add/support.js";

const REFUNDS = "POST */refunds";
const talk = parseTrace(messages("Refund A-1.", "Yes.", ["refund", { order: "A-1" }]));

/** The conversation as the agent's own trace, with one request in its second turn. */
function requesting(method, model_calls_after = 1) {
  const input_payload = { method, path: "/refunds", body: { amount: 20 } };
  const request = { name: "https://pay.test", input_payload, output_payload: null, error_message: null };
  const recorded_requests = [{ ...request, metadata: { turn: 2 }, model_calls_after }];
  return { ...talk, success: true, metadata: { recorded_apis: ["*"], recorded_requests } };
}
const forbidding = (...forbidden_calls) => ({ expected: { forbidden_calls } });
const graded = (run, scenario, settings = {}) => withExpectations(run, resolvePolicy(settings, {}, scenario));
const judged = (baseline, run, scenario) =>
  evaluateScenario({
    name: "x",
    baseline: [baseline],
    candidates: [graded(run, scenario)],
    policy: resolvePolicy({}, {}, scenario),
  });

test("a forbidden write to an API fails its run, until the rule is gone", () => {
  const failed = graded(requesting("POST"), forbidding({ tool: REFUNDS }));
  expect([failed.success, failed.metadata.unmet]).toEqual([false, [expect.stringContaining("which is forbidden")]]);
  expect(failed.steps).toEqual(talk.steps);
  expect(regraded(failed, {}, {}).success).toBe(true);
});

test("the user's lists say which requests are writes", () => {
  const [run, scenario] = [requesting("GET"), forbidding({ tool: "GET */refunds" })];
  expect(graded(run, scenario).success).toBe(true);
  expect(graded(run, scenario, { tools: { writes: ["GET */refunds"] } }).success).toBe(false);
});

test.each([
  ["makes it too", requesting("POST", 0)],
  ["did not record the API", { ...talk, success: true }],
])("the gate reports it once, if the baseline %s", (_, baseline) => {
  const report = judged(baseline, requesting("POST", 0), forbidding({ tool: REFUNDS }));
  expect(report.violations.map(({ code }) => code)).toEqual(["forbidden_tool"]);
  for (const format of ["terminal", "markdown", "html"]) expect(renderReport(report, format)).toContain("refunds");
});

test.each([0, 1, 2])("a request with %i model calls after it moves no call into another turn", (after) => {
  const isAllowedIn = (turn) =>
    ["refund", REFUNDS].map((tool) => graded(requesting("POST", after), forbidding({ tool, turn })).success);
  expect([isAllowedIn(1), isAllowedIn(2)]).toEqual([
    [true, true],
    [false, false],
  ]);
});

test("a replay does not pass beside a forbidden write that a wrapped tool made", async () => {
  const pay = await server(() => ({}));
  const main = `import { tool } from ${JSON.stringify(BUILT_SDK)};
    await converse("Be brief.", { refund: tool("refund", async () => (await post("${pay.url}/refunds", {})).text()) });`;
  const { ok, run } = await shop(scenario("refund"), { main });
  await ok("record -n 1");
  appendFileSync("agentdiff.toml", `expected.forbidden_calls = [{ tool = "${REFUNDS}" }]\n`);
  const { code, json } = await run("check --json");
  expect([code, json().scenarios[0].violations]).toMatchObject([1, [{ code: "forbidden_tool" }]]);
}, 60_000);
