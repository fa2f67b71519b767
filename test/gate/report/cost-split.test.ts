import fc from "fast-check";
import { expect, test } from "vitest";
import { resolvePolicy } from "../../../src/gate/policy.js";
import { costSplitOf } from "../../../src/gate/report/cost-split.js";
import { PreparedRuns } from "../../../src/gate/runs/prepared-runs.js";
import { evaluate, evaluateSuite, renderReport } from "../../../src/index.js";
import { call, trace } from "../../support/traces.js";

/** These prices come to round numbers of dollars for each token, so that the sums can be checked by eye. */
const pricing = {
  small: { input: 1e6, output: 4e6, cached_input: 1e5 },
  big: { input: 1e7, output: 4e7, cached_input: 1e6 },
};
const llm = (prompt_tokens, completion_tokens, cached_tokens = 0, model = "small") =>
  call("llm", {}, "", {
    step_type: "llm_call",
    tokens: { prompt_tokens, completion_tokens, cached_tokens },
    metadata: { model },
  });
const runsOf = (sides) => sides.map((calls) => trace(calls));
const splitOf = (before, after) =>
  costSplitOf(new PreparedRuns(runsOf(before), runsOf(after), resolvePolicy({ pricing })));
const NONE = { unit: "usd", calls: 0, prompts: 0, outputs: 0, caching: 0, model: 0, other: 0 };
const USUAL = [llm(100, 10), llm(200, 10, 100)];

test.each([
  ["a further call, long as its prompt is", [[...USUAL, llm(300, 10)]], { calls: 340 }],
  ["a further call before the others", [[llm(20, 1), ...USUAL]], { calls: 24 }],
  ["a further call in half of the runs", [USUAL, [...USUAL, llm(300, 10)]], { calls: 170 }],
  ["a longer prompt", [[llm(150, 10), USUAL[1]]], { prompts: 50 }],
  ["a longer output", [[llm(100, 30), USUAL[1]]], { outputs: 80 }],
  ["a lost cache", [[USUAL[0], llm(200, 10)]], { caching: 90 }],
  ["another model", [[llm(100, 10, 0, "big"), llm(200, 10, 100, "big")]], { model: 9 * 290 }],
  ["another model for one call", [[USUAL[0], llm(200, 10, 100, "big")]], { model: 9 * 150 }],
  ["a new first call of another model", [[llm(10, 1, 0, "big"), ...USUAL]], { calls: 140 }],
  [
    "a dearer model with a longer prompt, which share what they do together",
    [[USUAL[0], llm(400, 10, 200, "big")]],
    { prompts: (110 + 1100) / 2, model: (9 * (150 + 260)) / 2 },
  ],
  ["a saving beside a rise", [[llm(500, 10)]], { prompts: 400, calls: -150 }],
])("%s", (_, after, parts) => {
  expect(splitOf([USUAL], after)).toEqual({ ...NONE, ...parts });
});

test("the parts add up to the change, with nothing left over", () => {
  const anyCall = fc.tuple(
    fc.integer({ min: 1, max: 900 }),
    fc.nat(50),
    fc.constantFrom(0, 0.5),
    fc.constantFrom("small", "big"),
  );
  const anyRun = fc.array(
    anyCall.map(([prompt, output, share, model]) => llm(2 * prompt, output, 2 * prompt * share, model)),
    { minLength: 1, maxLength: 5 },
  );
  const side = fc.array(anyRun, { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(side, side, (before, after) => Math.abs(splitOf(before, after).other) < 1e-5),
    { seed: 1, numRuns: 150 },
  );
});

test("with no price it is in tokens, and with only totals it does not guess", () => {
  expect(splitOf([[llm(100, 10, 0, "ours")]], [[llm(130, 20, 0, "ours")]])).toEqual({
    ...NONE,
    unit: "tokens",
    prompts: 30,
    outputs: 10,
  });
  const total = (estimated_cost_usd) => [trace([call("x")], { total_tokens: { estimated_cost_usd } })];
  const report = evaluate(total(1), total(3));
  expect(report.violations[0].cost_split).toEqual({ ...NONE, other: 2 });
  expect(renderReport(report, "terminal")).toContain("Where it went is unknown");
});

test("a model that the table lacks is priced by the traces' own costs", () => {
  const priced = (model, estimated_cost_usd) => {
    const one = llm(100, 10, 0, model);
    return [[{ ...one, extra: { ...one.extra, tokens: { ...one.extra.tokens, estimated_cost_usd } } }]];
  };
  expect(splitOf(priced("ours", 1), priced("ours-large", 5))).toEqual({ ...NONE, model: 4 });
});

const dearer = [llm(400, 10), llm(200, 30, 100)];
test.each([
  ["one run", 1, {}],
  ["several", 6, {}],
  ["a limit", 1, { cli: { max_cost_delta: 5 } }],
])("every cost_spike shows it, in every format: by %s", (_, count, settings) => {
  const report = evaluate(runsOf(Array(count).fill(USUAL)), runsOf(Array(count).fill(dearer)), {
    pricing,
    ...settings,
  });
  expect(report.violations).toMatchObject([{ code: "cost_spike", cost_split: { ...NONE, prompts: 300, outputs: 80 } }]);
  for (const format of ["terminal", "markdown", "pr", "junit", "html"])
    expect(renderReport(report, format), format).toMatch(/longer prompts.*\+\$300.00.*longer\s+outputs.*\+\$80.00/is);
});

test("so does the suite's own", () => {
  const scenarios = Array.from({ length: 12 }, (_, i) => ({
    name: `s${i}`,
    baseline: runsOf([USUAL, USUAL, USUAL]),
    candidate: runsOf([dearer]),
  }));
  expect(evaluateSuite(scenarios, { pricing }).violations).toMatchObject([
    { code: "cost_spike", cost_split: { prompts: 300, outputs: 80 } },
  ]);
});
