import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { unmetExpectations } from "../../../src/check/grading/expectations.js";
import { expectationsOf } from "../../../src/core/schemas/expectations.js";
import { parseTrace } from "../../../src/index.js";
import { checkSettings, readConfig } from "../../../src/project/config/load.js";
import { parseSuite } from "../../../src/project/config/suites.js";
import { inFolder } from "../../support/cli.js";

const runOf = (calls, more = {}) =>
  parseTrace({
    trace_id: "t",
    agent_name: "a",
    task_input: {},
    final_output: { result: "Refunded 20 for O-1.\r\nBye" },
    total_latency_ms: 900,
    steps: calls.map(([name, input_payload], i) => ({
      step_id: `${i}`,
      step_index: i,
      step_type: "tool_call",
      name,
      input_payload,
      output_payload: { result: "ok" },
    })),
    ...more,
  });
const RUN = runOf(
  [
    ["find", { q: "a", page: 1 }],
    ["find", { q: "b", page: 1 }],
    ["refund", { amount: 20, day: "2026-01-31" }],
  ],
  {
    total_tokens: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2, estimated_cost_usd: 0.02 },
  },
);
const unmet = (expected, run = RUN) =>
  unmetExpectations(
    run,
    expectationsOf(checkSettings({ scenario: { a: { command: "x", expected } } }, () => {}).scenario.a),
  );
const find = (params_contain) => ({ tool: "find", params_contain });

test.each([
  [{ output_contains: ["Refunded", 20] }, []],
  [{ contains: "refunded" }, ['The output lacks "refunded"']],
  [{ output_contains_any: ["Sorry", "Bye"] }, []],
  [{ contains_any: ["Sorry"] }, ['The output has none of ["Sorry"]']],
  [{ exact_match: "Refunded 20 for O-1.\nBye\n" }, []],
  [{ exact_match: "" }, ['The output is not ""']],
  [{ regex: "(?i)refunded \\d+" }, []],
  [{ regex: "^Bye" }, ['The output does not match "^Bye"']],
  [{ tool_calls: [find({ page: 1 }), find({ q: "a" })] }, []],
  [{ tool_calls: [find({ page: 1 }), find({ q: "a" })], in_order: true }, ["find is not called after find"]],
  [{ tool_calls: [find({ q: "b" }), { name: "refund" }], in_order: true }, []],
  [{ tool_calls: [find(), find(), find()] }, ["find is called too few times"]],
  [
    { tool_calls: [{ tool: "refund", params: { amount: "20" } }] },
    ['refund is not called as expected: amount is 20, not "20"'],
  ],
  [{ tool_calls: [find({ missing: null })] }, ["find is not called as expected: missing is (missing), not null"]],
  [{ tool_calls: [{ tool: "mail" }] }, ["mail is not called"]],
  [{ forbidden_tools: ["mail", "refund"] }, ["refund is called, which is forbidden"]],
  [{ step_expectations: [{ expected_tool: "find" }, { params_contain: { q: "b" }, output_contains: "ok" }] }, []],
  [{ steps: [{ step_index: 2, expected_tool: "find" }] }, ["Step 2 is refund, not a call of find"]],
  [{ steps: [{ step_index: 3 }] }, ["There is no step 3: the run has 3 steps"]],
  [{ max_cost: 0.02, max_latency_ms: 900 }, []],
  [{ max_cost: 0.01, max_latency_ms: 0 }, ["The cost is over $0.01", "It takes over 0 ms"]],
])("%j leaves %j unmet", (expected, reasons) => {
  expect(unmet(expected)).toEqual(reasons);
});

test("an unknown cost is not within max_cost", () => {
  const run = runOf([], { total_tokens: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } });
  expect(() => unmet({ max_cost: 1 }, run)).toThrow("cost is unknown");
});

test("calls are met exactly when some assignment meets them all", () => {
  const args = fc.record({ a: fc.boolean(), b: fc.boolean() });
  const wish = fc.record({ a: fc.boolean(), b: fc.boolean() }, { requiredKeys: [] });
  const canMeet = ([first, ...rest], calls) =>
    !first ||
    calls.some(
      (call, i) => Object.keys(first).every((key) => first[key] === call[key]) && canMeet(rest, calls.toSpliced(i, 1)),
    );
  const property = fc.property(fc.array(wish, { maxLength: 5 }), fc.array(args, { maxLength: 5 }), (wishes, calls) => {
    const reasons = unmet({ tool_calls: wishes.map(find) }, runOf(calls.map((call) => ["find", call])));
    expect(reasons.length === 0).toBe(canMeet(wishes, calls));
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test("a date in TOML is its text", () => {
  inFolder({
    "a.toml": "[scenario.a]\nexpected.tool_calls = [{ tool = 'refund', params = { amount = 20.0, day = 2026-01-31 } }]",
  });
  expect(unmetExpectations(RUN, expectationsOf(readConfig("a.toml", () => {}).scenario.a))).toEqual([]);
});

test("a config's line ends do not reach the agent", () => {
  inFolder({ "a.toml": '\ufeff[scenario.a]\r\ninput = """One.\r\nTwo."""\r\n' });
  expect(readConfig("a.toml", () => {}).scenario.a.input).toBe("One.\nTwo.");
});

describe("a YAML suite", () => {
  const caseIn = (text) => parseSuite("s.yml", `agent: m.run\ntags: [all]\ncases:\n  - ${text}`)[0];

  test("gives its keys to each case", () => {
    expect(caseIn("{ name: 7, tags: [own], input: { query: Hi, context: { user: 1 } } }")).toMatchObject({
      suite: "s",
      name: "7",
      settings: { agent: "m.run", tags: ["all", "own"], input: { query: "Hi", context: { user: 1 } } },
    });
  });

  test("keeps numbers as they are written where text is meant", () => {
    const { settings } = caseIn(
      "{ name: a, env: { V: 3.10 }, expected: { contains: [1.50, true], tool_calls: [{ tool: t, params: { zip: 01234, n: 1.50, id: 12345678901234567891 } }] } }",
    );
    const { zip, n, id } = settings.expected.tool_calls[0].params;
    expect([settings.env.V, settings.expected.contains, zip, n, String(id)]).toEqual([
      "3.10",
      ["1.50", "true"],
      "01234",
      1.5,
      "12345678901234567891",
    ]);
  });

  test.each([
    ["{ name: a, expect: { regex: x } }", 'Did you mean "expected"?'],
    ["{ name: a, expected: { tool_calls: [{ tool: t, param_contain: {} }] } }", "params_contain"],
    ["{ name: a, expected: { contains: [] } }", "contains"],
    ["{ name: a, expected: { regex: x, regex: y } }", "unique"],
    ["name: a\n  - name: a", "again"],
    ["input: a", "name"],
    ["name: a\n\tinput: b", "not valid YAML"],
  ])("refuses %j", (text, message) => {
    expect(() => caseIn(text)).toThrow(message);
  });
});
