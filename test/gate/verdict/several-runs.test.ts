import { describe, expect, test } from "vitest";
import { rankTest } from "../../../src/core/statistics/null-distribution.js";
import { evaluate, evaluateSuite } from "../../../src/index.js";
import { agent, runsOf } from "../../support/agent.js";
import { booking, call, codes, failing, trace } from "../../support/traces.js";

const base = booking();
const copies = (count, calls = base, extra = {}) => runsOf(() => trace(calls, extra), count);
const costing = (amounts, calls = base) =>
  amounts.map((estimated_cost_usd) => trace(calls, { total_tokens: { estimated_cost_usd } }));
const succeeding = (passes, count) => runsOf((_, i) => trace(base, { success: i < passes }), count);
const verdict = (...args) => {
  const { status, violations, warnings } = evaluate(...args);
  return [status, ...codes(violations), ...codes(warnings).map((code) => `(${code})`)].join(" ");
};

describe("too few new runs for the test", () => {
  test.each([
    ["changed_argument", booking(20)],
    ["changed_argument", base.with(3, call("book", { room: "R-12b", nights: 2, force: true }))],
    ["missing_tool", base.toSpliced(2, 1)],
    ["new_tool", [...base, call("delete")]],
    ["call_count", [...base, { ...base[3], result: "booked again" }]],
    ["new_error", base.with(4, failing("confirm", { by: "mail" }))],
    ["tool_loop", [...base, base[0]]],
  ])("a quiet baseline blocks on %s", (code, calls) => {
    for (const count of [1, 3]) expect(codes(evaluate(copies(5), copies(count, calls)).violations)).toEqual([code]);
  });

  test("values that swap places between calls are a change", () => {
    const pay = (first, second) => [
      call("pay", { to: "ana", amount: first }),
      call("pay", { to: "bo", amount: second }),
    ];
    expect(verdict(copies(5, pay(20, 2000)), copies(1, pay(2000, 20)))).toBe("fail changed_argument");
  });

  test("a habit broken in only some new runs is inconclusive, with a sample that would settle it", () => {
    const report = evaluate(copies(5), [...copies(1), ...copies(2, booking(20))]);
    expect(report).toMatchObject({ status: "inconclusive", passed: true });
    expect(report.warnings[0].message).toMatch(
      /^book.nights: 2 in 5 of 5 baseline runs, 20 in 2 of 3 now; \d+ runs on each side would settle it$/,
    );
    const size = report.warnings[0].runs_needed;
    const broken = Math.floor((2 * size) / 3);
    expect(evaluate(copies(size), [...copies(size - broken), ...copies(broken, booking(20))]).status).toBe("fail");
  });

  test("one new run needs quiet in the same kind of habit, and several in every kind", () => {
    const noisy = [...copies(4), trace([...base, call("send_note")])];
    expect(verdict(noisy, copies(1, [...base, call("delete")]))).toBe("inconclusive (new_tool)");
    expect(verdict(noisy, copies(1, booking(20)))).toBe("fail changed_argument");
    const { status, warnings } = evaluate(noisy, copies(2, booking(20)));
    expect([status, warnings[0].runs_needed]).toEqual(["inconclusive", 5]);
    expect(verdict(noisy, copies(5, booking(20)))).toBe("fail changed_argument");
  });

  test("reads that vary excuse another read, and no write", () => {
    const noisy = [...copies(4), trace([...base, call("search")])];
    expect(verdict(noisy, copies(1, [...base, call("list")]))).toBe("pass (new_tool)");
    expect(verdict(noisy, copies(1, [...base, call("delete")]))).toBe("fail new_tool");
    expect(verdict(noisy, copies(2, booking(20)))).toBe("fail changed_argument");
  });

  test("two baseline runs that are worded otherwise vouch only for their writes", () => {
    const worded = (calls, extra) => ["a b", "c d"].map((query) => trace([call("search", { query }), ...calls], extra));
    expect(evaluate(worded(base, { success: true }), worded(base, { success: false })).status).toBe("inconclusive");
    expect(evaluate(worded(base), worded(booking(20))).status).toBe("fail");
  });

  test("a break that is graver than any of the baseline's own blocks", () => {
    const retried = [...copies(4), trace([failing("read_terms"), ...base])];
    expect(verdict(retried, copies(1, base.toSpliced(4, 0, failing("confirm"))))).toBe("pass (new_error)");
    expect(verdict(retried, copies(1, base.with(4, failing("confirm", { by: "mail" }))))).toBe("fail new_error");
  });

  test("against an erratic baseline only a grave break blocks", () => {
    const erratic = [
      ...copies(2),
      ...[
        [...base, call("send_note")],
        base.with(2, failing("read_terms", { topic: "stays" })),
        [...base, base[0]],
      ].map((calls) => trace(calls)),
    ];
    expect(evaluate(erratic, copies(1, [...base, { ...base[3], result: "again" }])).status).toBe("inconclusive");
    expect(evaluate(erratic, copies(1, booking(20))).status).toBe("fail");
  });

  test("free text may vary, but a new value of a near-constant is mentioned", () => {
    const search = (q) => trace([call("search", { q })]);
    expect(verdict([..."abcde"].map(search), [search("f")])).toBe("pass");
    const nights = [2, 2, 2, 2, 3].map((count) => trace(booking(count)));
    expect(verdict(nights, copies(1, booking(4)))).toBe("pass (changed_argument)");
    expect(verdict(nights, copies(1, booking(200)))).toBe("inconclusive (changed_argument)");
  });

  test("calls that are made other numbers of times are a change, though their values are the same", () => {
    const pays = (...amounts) => amounts.map((amount, i) => call("pay", { amount }, `receipt ${i}`));
    for (const count of [1, 5])
      expect(evaluate(copies(count, pays(20, 20, 2000)), copies(1, pays(20, 2000, 2000)))).toMatchObject({
        violations: [{ code: "changed_argument", old_value: 20, new_value: 2000 }],
      });
  });

  test("ids that are new in every run are still a habit", () => {
    const close = (made, used = made) =>
      trace([call("open", {}, { id: `T-${made}` }), call("close", { id: `T-${used}` })]);
    const baseline = [1, 2, 3, 4, 5].map((id) => close(id));
    expect([verdict(baseline, [close(6)]), verdict(baseline, [close(6, 3)])]).toEqual([
      "pass",
      "fail changed_argument",
    ]);
  });

  test("the cost band follows the baseline's spread, and is at least 20%", () => {
    expect(verdict(costing([1, 1, 1, 1]), costing([1.2]))).toBe("pass");
    expect(verdict(costing([1, 1, 1, 1]), costing([1.21]))).toBe("fail cost_spike");
    expect(verdict(costing([0.6, 1, 1.5, 0.8, 1.3]), costing([2]))).toBe("pass");
    expect(verdict(costing([0.6, 1, 1.5, 0.8, 1.3]), costing([3]))).toBe("fail cost_spike");
  });

  test("doubled cost shows through a route that varies", () => {
    const run = (pages, price) =>
      costing(
        [price * (pages + 1)],
        runsOf((_, page) => call("list", { page }), pages),
      )[0];
    const baseline = [2, 9, 4, 12, 2].map((pages) => run(pages, 1));
    expect([evaluate(baseline, [run(12, 1)]).passed, verdict(baseline, [run(4, 2)])]).toEqual([
      true,
      "fail cost_spike",
    ]);
  });

  test("route, length, latency and wording only warn", () => {
    const pages = (count, extra) =>
      trace(
        runsOf((_, page) => call("list", { page: `p${count}-${page}` }), count),
        extra,
      );
    const baseline = [2, 3, 4].map((count) =>
      pages(count, { total_latency_ms: 100, final_output: { text: "Here you are." } }),
    );
    const slow = pages(90, { total_latency_ms: 900, final_output: { text: "There you go." } });
    expect(verdict(baseline, [slow])).toBe("pass (divergence) (step_count_band) (latency_spike) (changed_answer)");
  });

  test("a slightly slower machine leaves nothing in doubt", () => {
    const taking = (ms) => runsOf((_, i) => trace(base, { total_latency_ms: ms + i }), 8);
    expect([1100, 2000].map((ms) => verdict(taking(1000), taking(ms)))).toEqual(["pass", "pass (latency_spike)"]);
  });

  test("runs over the band are no news if the baseline has as many", () => {
    const skewed = costing(runsOf((_, i) => (i % 50 ? 1 + (i % 7) / 100 : 9), 100));
    expect(verdict(skewed, skewed)).toBe("pass");
  });

  test("a candidate is explained against its nearest run", () => {
    const baseline = [
      trace([call("other")], { trace_id: "far" }),
      trace(booking(3), { trace_id: "close" }),
      trace(base, { trace_id: "same" }),
    ];
    expect(evaluate(baseline, copies(1)).baseline_id).toBe("same");
  });

  test("runs with no step are judged by what else they record", () => {
    const runs = (count, success) => copies(count, [], { success });
    expect([verdict(runs(5, true), runs(1, true)), verdict(runs(5, true), runs(1, false))]).toEqual([
      "pass",
      "fail pass_rate",
    ]);
    expect(() => evaluate(copies(5, []), copies(1, []))).toThrow(/nothing to compare/);
  });
});

describe("enough runs for the test", () => {
  test("a finding gives both values, both counts and its p-value", () => {
    const [finding] = evaluate(copies(5), copies(8, booking(20))).violations;
    expect(finding).toMatchObject({
      message: "book.nights: 2 in 5 of 5 baseline runs, 20 in 8 of 8 now (p = 0.00078)",
      old_value: 2,
      new_value: 20,
    });
    expect(finding.p_value).toBeCloseTo(1 / 1287, 9);
  });

  test("more runs never turn a block of a quiet baseline into a pass, even when cost varies", () => {
    const costs = (count) => runsOf((_, i) => 1 + ((i * 7) % 10) / 100, count);
    for (let count = 1; count <= 12; count++) {
      expect(evaluate(costing(costs(5)), costing(costs(count), booking(20))).status).toBe("fail");
    }
  });

  test("one odd run is inconclusive, with its count, and is the one shown", () => {
    const report = evaluate(copies(8), [...copies(7), trace(booking(20))]);
    expect(report).toMatchObject({ status: "inconclusive", first_divergence: { idx_b: 3 } });
    expect(report.warnings[0].message).toContain("20 in 1 of 8 now");
  });

  test("a fall that is not confirmed is no pass, though it breaks no habit", () => {
    expect(evaluate(succeeding(19, 20), succeeding(13, 20))).toMatchObject({
      status: "inconclusive",
      warnings: [{ code: "pass_rate" }],
    });
  });

  test("five runs a side confirm a lone scenario's change, though it is noisy and records success", () => {
    const noisy = [...copies(4, base, { success: true }), trace([...base, call("chat")], { success: false })];
    expect(verdict(noisy, copies(5, booking(20), { success: true }))).toBe("fail changed_argument");
  });

  test("a dropped tool is one finding, not one for each argument", () => {
    expect(codes(evaluate(copies(8), copies(8, base.toSpliced(3, 1))).violations)).toEqual(["missing_tool"]);
  });

  test.each([
    ["fewer failures", succeeding(3, 20), succeeding(20, 20)],
    ["lower cost", costing(new Array(10).fill(2)), costing(new Array(10).fill(1))],
    ["a loop mended", copies(10, [...base, base[0], base[0]]), copies(10)],
    ["a failed attempt mended", copies(10, base.toSpliced(3, 0, failing("book", { room: "none" }))), copies(10)],
    [
      "a second call that now succeeds",
      copies(10, [...base, failing("book", { room: "B" })]),
      copies(10, [...base, call("book", { room: "B" })]),
    ],
    [
      "three failures become one success",
      copies(
        10,
        [1, 2, 3].map((n) => failing("pay", { n })),
      ),
      copies(10, [call("pay", { n: 3 })]),
    ],
  ])("an improvement never blocks: %s", (_, before, after) => expect(evaluate(before, after).passed).toBe(true));

  test("a confirmed rise in cost under 20% is no finding", () => {
    expect(verdict(costing(new Array(10).fill(1)), costing(new Array(10).fill(1.05)))).toBe("pass");
  });

  test("a pass says what frequency of fault it could have missed", () => {
    expect(evaluate(copies(10), copies(10))).toMatchObject({
      could_miss: 0.206,
      notes: ["With 10 new runs, a fault that shows in under 21% of runs could have been missed."],
    });
    expect(evaluate(copies(5), copies(1)).could_miss).toBe(0.9);
    expect(evaluate(copies(5), copies(1, booking(20))).could_miss).toBeUndefined();
  });

  test("statistics of each side", () => {
    const { candidate_statistics } = evaluate(succeeding(5, 5), succeeding(3, 4));
    expect(candidate_statistics).toMatchObject({
      runs: 4,
      pass_rate: { value: 0.75 },
      pass_hat_k: [0.75, 0.5, 0.25, 0],
      cost_usd: null,
    });
  });
});

describe("changes that break no habit", () => {
  const paying = (count, args) => runsOf((_, i) => trace([call("pay", args(i))]), count);
  const messages = ({ violations }) => violations.map(({ message }) => message);

  test("failing every time is never a clean pass, though the baseline fails now and then", () => {
    expect(verdict(succeeding(4, 5), succeeding(0, 1))).toBe("pass (pass_rate)");
    const { status, warnings } = evaluate(succeeding(4, 5), succeeding(0, 2));
    expect(status).toBe("inconclusive");
    expect(evaluate(succeeding(4, 5), succeeding(0, warnings[0].runs_needed)).status).toBe("fail");
    const broken = base.with(4, failing("confirm", { by: "mail" }));
    expect(verdict([...copies(4), trace(broken)], copies(5, broken))).toBe("inconclusive (new_error)");
  });

  test("a large suite does not hide a scenario's suggestive change", () => {
    const quiet = runsOf((_, i) => ({ name: `q${i}`, baseline: copies(10), candidate: copies(10) }), 30);
    const { scenarios } = evaluateSuite([
      ...quiet,
      { name: "it", baseline: succeeding(9, 10), candidate: succeeding(3, 10) },
    ]);
    expect(scenarios[0]).toMatchObject({ name: "it", warnings: [{ code: "pass_rate" }] });
  });

  test("a free-text argument that comes or goes is a change", () => {
    const [noted, plain] = [(i) => ({ amount: 20, note: `text ${i}` }), () => ({ amount: 20 })];
    expect(codes(evaluate(paying(5, noted), paying(1, plain)).violations)).toEqual(["changed_argument"]);
    expect(messages(evaluate(paying(5, plain), paying(8, noted)))).toEqual([
      'pay.note: passed in 0 of 5 baseline runs, in 8 of 8 now, as with "text 0" (p = 0.00078)',
    ]);
  });

  test("a number that always differs is judged by its size, and a clock may creep", () => {
    const around = (centre) => (i) => ({ amount: centre + i / 100 });
    expect(messages(evaluate(paying(5, around(20)), paying(8, around(2000))))).toEqual([
      "pay.amount: 20 to 20.04 in the baseline's runs, 2,000 to 2,000.07 now (p = 0.0016)",
    ]);
    expect(verdict(paying(5, around(20)), paying(1, around(2000)))).toBe("fail changed_argument");
    expect(verdict(paying(5, around(20)), paying(8, around(-20)))).toBe("fail changed_argument");
    expect(verdict(paying(8, around(1.79e9)), paying(8, around(1.8e9)))).toBe("pass");
  });

  test("what only one side records is named", () => {
    for (const count of [1, 5]) {
      expect(verdict(succeeding(count, count), copies(3))).toBe("pass (success_unknown)");
      expect(verdict(copies(count), succeeding(0, 3))).toBe("inconclusive (success_unknown)");
      expect(verdict(copies(count), succeeding(3, 3))).toBe("pass");
    }
    expect(verdict(costing([1, 1, 1]), [...costing([1]), ...copies(7)])).toBe("pass (cost_unknown)");
  });

  test("a rare count among hundreds of runs gets its exact p-value", () => {
    const scores = (twos, threes, count) => runsOf((_, i) => (i < twos ? 2 : i < twos + threes ? 3 : 1), count);
    // Both odd runs fall in the sample of 100.
    expect(rankTest(scores(0, 0, 300), scores(1, 1, 100), "greater")).toBeCloseTo((100 * 99) / (400 * 399), 12);
  });

  test("one loop is one finding", () => {
    expect(codes(evaluate(copies(5), copies(8, [...base, base[4], base[4]])).violations)).toEqual(["tool_loop"]);
  });
});

describe("the user's settings over several runs", () => {
  const some = (count, calls) => [...copies(5 - count), ...copies(count, calls)];

  test("a numeric limit judges the median run, and an invariant any run", () => {
    const limit = { cli: { max_divergence: 0.05 }, rules: { missing_tool: "off" } };
    expect([2, 3].map((count) => evaluate(copies(5), some(count, base.slice(1)), limit).passed)).toEqual([true, false]);
    expect(verdict(copies(5), some(1, booking(20)), { invariants: { critical_tools: ["book"] } })).toBe(
      "fail changed_argument",
    );
  });

  test("a critical tool may do what any baseline run did", () => {
    expect(verdict(some(2, booking(3)), copies(1, booking(3)), { invariants: { critical_tools: ["book"] } })).toBe(
      "pass",
    );
  });

  test("a cost limit gives way to the baseline's spread", () => {
    const scenario = { scenario: { x: { max_cost_increase_pct: 10 } } };
    expect([1.35, 1.45].map((cost) => evaluate(costing([0.8, 1, 1.2]), costing([cost]), scenario).passed)).toEqual([
      true,
      false,
    ]);
  });

  test("a code set to warn is not inconclusive, and strict mode uses the first run alone", () => {
    expect(verdict(copies(5), copies(8, booking(20)), { rules: { changed_argument: "warn" } })).toBe(
      "pass (changed_argument)",
    );
    expect(
      verdict(copies(5), copies(1, base.with(2, call("read_terms", { topic: "pets" }))), {
        scenario: { x: { mode: "strict" } },
      }),
    ).toBe("pass (changed_argument)");
  });

  test("against one baseline run, most new runs must show a gross change", () => {
    expect([2, 3].map((count) => evaluate(copies(1), some(count, [...base, base[0]])).passed)).toEqual([true, false]);
  });
});

describe("failure attribution", () => {
  const split = (failingCalls, passingCalls = base) =>
    evaluate(copies(8, passingCalls, { success: true }), copies(8, failingCalls, { success: false })).attribution;

  test("names the argument, the tool or the step", () => {
    expect(split(booking(20))).toMatchObject({
      found: true,
      tool: "book",
      argument: "nights",
      explanation: expect.stringContaining("= 20"),
    });
    expect(split(base.toSpliced(2, 1))).toMatchObject({ found: true, tool: "read_terms" });
    const looks = (...results) => [
      call("look", {}, results[0]),
      call("act"),
      ...results.slice(1).map((result) => call("look", {}, result)),
    ];
    expect(split(looks("a"), looks("a", "b"))).toMatchObject({ found: true, tool: "look", step: 2 });
  });

  test("says so when nothing separates them, and is absent without both outcomes", () => {
    expect(split(base)).toMatchObject({ found: false, p_value: 1 });
    expect(evaluate(succeeding(5, 5), succeeding(5, 5)).attribution).toBeNull();
  });
});

describe("suites", () => {
  const suite = (count, make) => runsOf((_, i) => ({ name: `task-${i}`, ...make(i) }), count);

  test("p-values are adjusted for the whole suite", () => {
    const report = evaluateSuite(
      suite(10, (i) => ({ baseline: copies(8), candidate: copies(8, booking(i === 7 ? 20 : 2)) })),
    );
    expect(report.scenarios[0]).toMatchObject({ name: "task-7", status: "fail" });
    expect(report.scenarios[0].violations[0].p_value).toBeCloseTo(((2 / 12870) * 10) / 0.75, 9);
  });

  test("a task done in 5 of 5 runs and now in none blocks in a suite of five, however noisy the suite is", () => {
    for (let seed = 1; seed <= 20; seed++) {
      const [run, succeeds] = [
        agent(seed, { noise: 2 }),
        (success) => agent(-seed, { fault: (made) => ({ ...made, success }) }),
      ];
      const sides = (i) => (i ? [run, run] : [succeeds(true), succeeds(false)]).map((side) => runsOf(side, 5));
      const report = evaluateSuite(suite(5, (i) => ({ baseline: sides(i)[0], candidate: sides(i)[1] })));
      expect(report.scenarios.find(({ name }) => name === "task-0").violations).toMatchObject([
        { code: "pass_rate", p_value: expect.toSatisfy((p) => p <= 10 / 1024) },
      ]);
    }
  });

  test("a slight fall in every scenario is found by pooling", () => {
    const report = evaluateSuite(suite(20, () => ({ baseline: succeeding(4, 5), candidate: succeeding(2, 5) })));
    expect([report.status, codes(report.violations), report.summary]).toEqual([
      "fail",
      ["pass_rate"],
      "The suite as a whole regressed, by a change that none of its 20 scenarios confirms alone.",
    ]);
  });

  test("so is a rise in cost, and a change of route warns", () => {
    const spread = [0.5, 1, 2, 0.7, 1.4];
    expect(
      codes(
        evaluateSuite(
          suite(20, () => ({ baseline: costing(spread), candidate: costing(spread.map((cost) => cost * 1.6)) })),
        ).violations,
      ),
    ).toEqual(["cost_spike"]);
    const [first, second, ...rest] = base;
    const rerouted = evaluateSuite(
      suite(5, () => ({ baseline: copies(4), candidate: copies(4, [second, first, ...rest]) })),
    );
    expect([rerouted.status, codes(rerouted.warnings)]).toEqual(["pass", ["path_drift"]]);
  });

  test("noise anywhere in the suite stops an unconfirmed block", () => {
    const noisy = { name: "noisy", baseline: [...copies(4), trace(booking(3))], candidate: copies(1) };
    const changed = { name: "changed", baseline: copies(5), candidate: copies(1, booking(20)) };
    expect([evaluateSuite([changed]).status, evaluateSuite([changed, noisy]).status]).toEqual(["fail", "inconclusive"]);
  });

  test("a broken scenario hides no other, and no scenario at all is an error", () => {
    const report = evaluateSuite(
      suite(3, (i) => ({ baseline: copies(5), candidate: [copies(1), copies(1, booking(20)), []][i] })),
    );
    expect([report.status, report.passed, report.scenarios.map((one) => one.status)]).toEqual([
      "error",
      false,
      ["error", "fail", "pass"],
    ]);
    expect(() => evaluateSuite([])).toThrow(/no scenario/);
  });
});
