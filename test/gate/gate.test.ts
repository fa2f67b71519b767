import { describe, expect, test } from "vitest";
import { assertNoRegressions, compare, evaluate, parseTrace } from "../../src/index.js";
import { booking, call, codes, compareSteps, failing, stored, trace } from "../support/traces.js";

const base = booking();
const found = (report) => ({ blocks: codes(report.violations), warns: codes(report.warnings) });
const spending = (before, after, settings) =>
  compare(trace(base, { total_tokens: before }), trace(base, { total_tokens: after }), settings);
const tools = (count) => Array.from({ length: count }, (_, i) => call(`t${i}`));

describe("metrics", () => {
  test("TDI, WEI and recovery", () => {
    const report = compareSteps(tools(4), [call("t0"), failing("x"), call("y"), call("t3")]);
    expect(report).toMatchObject({
      trajectory_divergence_index: 0.5,
      baseline_wei: 0,
      candidate_wei: 0.25,
      candidate_recovery_steps: 2,
      recovery_step_ratio: 2,
    });
  });

  test("deltas are null when a side is unknown", () => {
    const report = spending({ total_tokens: 100, estimated_cost_usd: 1 }, { total_tokens: 105, estimated_cost_usd: 0 });
    expect(report).toMatchObject({
      token_delta_percentage: 5,
      cost_delta_percentage: null,
      latency_delta_percentage: null,
    });
  });
});

describe("against one baseline run", () => {
  test("a TDI of exactly 0.3 passes, and more blocks", () => {
    const swap = (count) => tools(10).map((made, i) => (i < count ? call(`other${i}`) : made));
    expect(compareSteps(tools(10), swap(3)).passed).toBe(true);
    expect(compareSteps(tools(10), swap(4)).violations).toMatchObject([
      { code: "divergence", limit: 0.3, actual: 0.4 },
    ]);
  });

  test("cost up exactly 10% passes, and more blocks with enough digits to show it", () => {
    expect(spending({ estimated_cost_usd: 0.03 }, { estimated_cost_usd: 0.033 }).passed).toBe(true);
    expect(spending({ estimated_cost_usd: 1 }, { estimated_cost_usd: 1.1001 }).violations[0].message).toContain(
      "up 10.01%",
    );
  });

  test("tokens stand in for an unknown cost, and a lost figure warns", () => {
    expect(found(spending({ total_tokens: 100, estimated_cost_usd: 1 }, { total_tokens: 200 })).blocks).toEqual([
      "cost_spike",
    ]);
    expect(found(spending({ total_tokens: 100 }, undefined))).toEqual({ blocks: [], warns: ["cost_unknown"] });
  });

  test("three times the recovery blocks, but a limit of 3 that the user sets allows it", () => {
    const before = [failing("a"), ...tools(12)];
    const after = [failing("a"), call("x"), call("y"), ...tools(12)];
    expect(found(compareSteps(before, after)).blocks).toEqual(["recovery_cascade"]);
    expect(compareSteps(before, after, { cli: { max_recovery_ratio: 3 } }).passed).toBe(true);
  });

  test("a new failure blocks if the tool ends failed, and warns if it recovers", () => {
    const failed = failing("confirm", { by: "fax" });
    expect(found(compareSteps(base, base.with(4, failed))).blocks).toEqual(["new_error"]);
    expect(found(compareSteps(base, base.toSpliced(4, 0, failed)))).toEqual({
      blocks: [],
      warns: ["new_error", "path_drift"],
    });
    // The baseline recovered from that failure, and the candidate does not.
    expect(found(compareSteps(base.toSpliced(4, 0, failed), base.with(4, failed))).blocks).toEqual(["new_error"]);
  });

  test("a model call that now fails, or a tool with no result, warns", () => {
    expect(found(compareSteps([call("pay")], [call("pay", {}, "", { output_payload: null })])).warns).toEqual([
      "new_error",
    ]);
    const model = (status) => [call("llm", {}, "", { step_type: "llm_call", status })];
    expect(found(compareSteps(model("success"), model("error"))).warns).toEqual(["new_error"]);
  });

  test("recovering where the baseline gave up is no regression", () => {
    const [start, end] = [
      [...tools(10), failing("pay")],
      [call("a"), call("b"), call("pay", { again: true })],
    ];
    expect(compareSteps(start, [...start, ...end]).passed).toBe(true);
  });

  test("a changed reply in mid-conversation, another routing, and a slowdown do not block", () => {
    const talk = (amount) =>
      parseTrace([`You get $${amount}.`, "Goodbye."].map((content) => ({ role: "assistant", content })));
    expect(found(compare(talk(20), talk(2000))).warns).toEqual(["changed_fact", "changed_answer"]);
    const route = (to) => [call("route", { to }, "", { step_type: "routing" })];
    expect(found(compareSteps(route("billing"), route("sales"))).warns).toEqual(["path_drift"]);
    expect(
      found(compare(trace(base, { total_latency_ms: 100 }), trace(base, { total_latency_ms: 900 }))).warns,
    ).toEqual(["latency_spike"]);
  });

  test("token counts that cover only some model calls are unknown", () => {
    const calls = (...counts) =>
      counts.map((total_tokens) => call("llm", {}, "", { step_type: "llm_call", tokens: { total_tokens } }));
    expect(compareSteps(calls(1000, 1000), calls(1900, 0))).toMatchObject({
      token_delta_percentage: null,
      warnings: [{ code: "cost_unknown" }],
    });
    expect(compareSteps(calls(1000, 0), calls(1000, 1000)).passed).toBe(true);
  });

  test("traces that were not parsed are judged as if they were", () => {
    expect(compare(stored([call("f")]), stored([call("f", {}, "Error: no")])).passed).toBe(false);
    expect(() => evaluate(trace(base), [trace(base)])).toThrow(
      "baselineRuns is an object. It must be a list of traces.",
    );
  });

  test("lost success blocks; gained or unknown success does not", () => {
    const verdict = (before, after) =>
      found(compare(trace(base, { success: before }), trace(base, { success: after }))).blocks;
    expect([verdict(true, false), verdict(false, true), verdict(true, undefined)]).toEqual([["pass_rate"], [], []]);
  });

  test("a change in a read warns, with both values", () => {
    const report = compareSteps(base, base.with(2, call("read_terms", { topic: "pets" })));
    expect(report).toMatchObject({
      passed: true,
      status: "pass",
      summary: "The candidate passes, with 1 change to review.",
    });
    expect(report.warnings).toMatchObject([
      { code: "changed_argument", tool: "read_terms", argument: "topic", old_value: "stays", new_value: "pets" },
    ]);
    expect(found(compareSteps(base, base.with(2, call("skim_terms")))).warns).toEqual([
      "missing_tool",
      "new_tool",
      "path_drift",
    ]);
  });

  test("a new argument is a changed argument, not another tool", () => {
    const report = compareSteps(base, base.with(4, call("confirm", { by: "mail", cc: "all" })));
    expect(report.warnings[0].message).toBe('confirm.cc: (missing) -> "all"');
  });

  test("changes to one argument are counted together", () => {
    const sizes = (size) => [1, 2, 3].map((k) => call("fetch", { size: size + k, k }));
    expect(compareSteps(sizes(10), sizes(20)).warnings).toMatchObject([
      { message: "fetch.size: 11 -> 21 (and 2 more changes to it)" },
    ]);
  });

  test("an empty run against a real one blocks, and nothing against nothing is an error", () => {
    expect(compareSteps(base, []).passed).toBe(false);
    expect(() => compareSteps([], [])).toThrow(/nothing to compare/);
    expect(() => evaluate([trace(base)], [])).toThrow(/no candidate run/);
  });
});

describe("critical tools", () => {
  const critical = (after, before = base) =>
    found(compareSteps(before, after, { invariants: { critical_tools: ["book"] } })).blocks;
  test.each([
    ["changed_argument", booking(20)],
    ["missing_tool", base.toSpliced(3, 1)],
    ["call_count", [...base, call("book", { room: "R-12b", nights: 2 }, "booked again")]],
    ["tool_order", [base[0], base[1], base[3], base[2], base[4]]],
    ["tool_order", [base[0], base[1], base[2], base[4], base[3]]],
  ])("%s blocks", (code, after) => expect(critical(after)).toEqual([code]));

  test("changes to other tools do not", () => {
    expect(critical([base[2], base[0], base[1], base[3], call("confirm", { by: "phone" })])).toEqual([]);
  });

  test("calls that the baseline made at once have no order", () => {
    const model = call("llm", {}, "", { step_type: "llm_call", step_id: "m" });
    const [book, log] = ["book", "log"].map((name) => call(name, {}, "ok", { parent_id: "m" }));
    expect(critical([model, log, book], [model, book, log])).toEqual([]);
  });

  test("a name that no run calls is pointed out", () => {
    expect(compareSteps(base, base, { invariants: { critical_tools: ["Book"] } }).notes).toEqual([
      "No run calls the critical tool Book. Did you mean book?",
    ]);
  });
});

describe("the user's settings", () => {
  test("rules set a code's severity", () => {
    expect(found(compareSteps(base, booking(20), { rules: { changed_argument: "block" } }))).toEqual({
      blocks: ["changed_argument"],
      warns: [],
    });
    expect(found(compareSteps(base, booking(20), { rules: { changed_argument: "off" } }))).toEqual({
      blocks: [],
      warns: [],
    });
    expect(compareSteps(tools(4), [], { rules: { divergence: "warn" } }).passed).toBe(true);
  });

  test("a code that is made to block does, whatever else is set", () => {
    expect(compareSteps(base, [], { rules: { divergence: "warn", path_drift: "block" } }).passed).toBe(false);
    expect(
      compareSteps(base, [...base, base[0]], { compare: { detect_loops: false }, rules: { tool_loop: "block" } })
        .passed,
    ).toBe(false);
  });

  test("a limit blocks whatever the rules say", () => {
    expect(compareSteps(base, [], { rules: { divergence: "off" }, cli: { max_divergence: 0.5 } }).passed).toBe(false);
    expect(
      compareSteps(base, booking(20), { rules: { changed_argument: "off" }, invariants: { critical_tools: ["book"] } })
        .passed,
    ).toBe(false);
  });

  test.each([
    [{ cli: { max_wasted_effort: 0.1 } }, "wasted_effort"],
    [{ assertions: { max_wasted_effort: 0.1 } }, "wasted_effort"],
    [{ invariants: { max_tool_repeats: 1 } }, "tool_repeats"],
    [{ scenarios: { only: { hard_invariants: { max_tool_repeats: 1 } } } }, "tool_repeats"],
  ])("a run that breaks %j fails even against itself", (settings, code) => {
    const run = [failing("a", { n: 1 }), call("a", { n: 2 })];
    expect(found(compareSteps(run, run, settings)).blocks).toEqual([code]);
  });

  test("provenance names the rules that judged, and no others", () => {
    const { gate_provenance } = compareSteps(base, base, {
      cli: { max_divergence: 0.1 },
      rules: { new_tool: "off" },
      config_file: "ci.toml",
    });
    expect(gate_provenance).toContain("divergence: TDI over 0.1 blocks (ci.toml)");
    expect(gate_provenance).toContain("tool_loop: An identical-call loop blocks (default)");
    expect(gate_provenance).not.toMatch(/0\.3|cost_spike|new_tool|pass_rate/);
  });

  test("wrong settings are refused", () => {
    expect(() => compareSteps(base, base, { cli: { max_divergence: 30 } })).toThrow(
      "settings: cli.max_divergence is 30. It must be at most 1.",
    );
  });
});

describe("the culprit", () => {
  test("traces a changed argument to the result that it came from", () => {
    const pay = (price) => [call("quote", {}, { price }), call("other"), call("pay", { amount: price })];
    expect(compareSteps(pay(20), pay(2000)).culprit).toMatchObject({
      idx_b: 2,
      explanation: expect.stringContaining("came from step 0"),
    });
  });

  test("of a cost spike is the step that grew most", () => {
    const run = (second) =>
      [10, second].map((total_tokens, i) => call(`t${i}`, {}, "ok", { tokens: { total_tokens } }));
    expect(compareSteps(run(10), run(90)).culprit.explanation).toBe("Step 1, t1, grew the most: 10 -> 90 tokens.");
  });
});

test("assertNoRegressions throws the report", () => {
  expect(() => assertNoRegressions(compareSteps(base, base.toSpliced(2, 1)))).not.toThrow();
  expect(() => assertNoRegressions(compareSteps(base, []))).toThrow(/FAIL.*divergence/s);
});
