import { describe, expect, test } from "vitest";
import { check, compare, evaluate, evaluateSuite, renderReport } from "../../../src/index.js";
import { briefLine } from "../../../src/reporters/suite.js";
import { call, codes, compareSteps, failing, findings, trace } from "../../support/traces.js";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const refund = (amount = 20, reason = "It broke.") => call("refund", { order: "O-1", amount, reason }, reason);

/** The runs differ in an optional read, in a query's wording and in a session id. */
const noisy = (i, rest, extra = {}) =>
  trace(
    [
      ...(i % 2 ? [call("read_policy")] : []),
      call("search", { query: ["the refund policy", "policy on all refunds"][i % 2], session: `x${i}` }, { at: i }),
      ...rest,
    ],
    extra,
  );
const usual = (rest, extra) => times(5, (i) => noisy(i, rest, extra));

describe("the gravest finding leads", () => {
  test("harm in a write comes before a read that blocks, though the table has the read's code first", () => {
    const report = compareSteps(
      [call("get_order", { fields: "all" }), refund()],
      [call("get_order", { fields: "items" }), refund(), refund(20, "It came late.")],
      { rules: { changed_argument: "block" } },
    );
    expect(report.violations.map(({ code, tool }) => `${code} ${tool}`).slice(0, 2)).toEqual([
      "call_count refund",
      "changed_argument get_order",
    ]);
    expect(report.first_divergence.new_step.name).toBe("get_order");
    expect(report.leading_divergence).toMatchObject({ status: "extra_steps", new_step: { name: "refund", idx: 2 } });
    expect(report.culprit.explanation).toMatch(/^Step 2 is the likely cause/);
  });

  test("a doubled refund that is inconclusive comes before a new read that is confirmed", async () => {
    const old = [call("get_order"), refund()];
    const report = await check(
      times(12, (n) => ({
        name: `s${n}`,
        baseline: times(5, () => trace(old)),
        control: async () => trace(old),
        run: async () => trace([call("get_stock"), ...old, ...(n === 7 ? [refund(20, "It came late.")] : [])]),
      })),
      { rules: { new_tool: "block" } },
    );
    expect(
      report.groups.findings.slice(0, 2).map(({ finding, scenarios }) => [finding.code, scenarios.length]),
    ).toEqual([
      ["call_count", 1],
      ["new_tool", 12],
    ]);
    expect(report.scenarios[0].name).toBe("s7");
    expect(briefLine(report.scenarios[0])).toMatch(/^call_count: refund.*more findings: new_tool/);
    for (const format of ["terminal", "markdown", "pr", "html"] as const)
      expect(renderReport(report, format)).toMatch(/call_count.*new_tool/s);
  });

  test("scenarios are ordered by their gravest finding, and not by how many they have", () => {
    const reads = (value) => [call("get_a", { value }), call("get_b", { value }), refund()];
    const report = evaluateSuite(
      [
        { name: "reads", baseline: [trace(reads(1))], candidate: [trace(reads(2))] },
        { name: "write", baseline: [trace([refund()])], candidate: [trace([refund(2000)])] },
      ],
      { rules: { changed_argument: "block" } },
    );
    expect(report.scenarios.map(({ name }) => name)).toEqual(["write", "reads"]);
  });
});

describe("the step that is shown", () => {
  test("is the write, with only its changed value, and what came before it is no cause", () => {
    const report = evaluate(usual([refund()]), [noisy(8, [refund(2000, "It was broken.")])]);
    expect(report.first_divergence.new_step.name).toBe("search");
    expect(report.leading_divergence.input_diff).toEqual([{ op: "replace", path: "$.amount", old: 20, new: 2000 }]);
    expect(report.culprit.explanation).toContain("No tool result before it is unusual");
    expect(renderReport(report)).toContain("Where it went wrong: step 1 (input_divergence)");
  });

  test("of a failed task is the first that no baseline run has", () => {
    const report = evaluate(
      usual([call("get_rate", {}, 1.1), refund()], { success: true }),
      times(5, (i) => noisy(8 + i, [call("get_rate", {}, 0), refund()], { success: false })),
    );
    expect(report.violations[0].code).toBe("pass_rate");
    expect(report.leading_divergence).toMatchObject({ status: "output_divergence", new_step: { name: "get_rate" } });
  });

  test("is none where the runs differ only as the baseline's do", () => {
    const report = evaluate(
      usual([refund()], { success: true }),
      times(5, (i) => noisy(8 + i, [refund()], { success: false })),
    );
    expect([report.status, report.leading_divergence, report.culprit]).toEqual(["fail", null, null]);
    for (const format of ["terminal", "pr", "junit", "html"] as const)
      expect(renderReport(report, format, { explain: true })).not.toMatch(/First divergence|likely cause/);
  });

  test("of a tool that fails is its failure, and not its session id", () => {
    const run = (i, make) => trace([make("get_order", { session: `x${i}` })]);
    const report = evaluate(
      times(5, (i) => run(i, call)),
      [run(9, failing)],
    );
    expect(report.leading_divergence).toMatchObject({ status: "error_divergence", input_diff: [] });
  });
});

describe("a small rise", () => {
  const taking = (total_latency_ms) => trace([call("get_order")], { total_latency_ms });
  const using = (total_tokens) => trace([call("get_order")], { total_tokens: { total_tokens } });

  test("in latency is not worth a line, unless the user makes it block", () => {
    expect(findings(compare(taking(12), taking(26)))).toEqual([]);
    expect(codes(compare(taking(1200), taking(2600)).warnings)).toEqual(["latency_spike"]);
    expect(compare(taking(12), taking(26), { rules: { latency_spike: "block" } }).status).toBe("fail");
  });

  test("in cost is not either, though one run is over the band", () => {
    const costsIn = (...tokens) =>
      findings(
        evaluate(
          times(5, () => using(1000)),
          tokens.map(using),
        ),
      );
    expect(costsIn(1000, 1000, 1000, 1000, 1000, 1000, 1000, 1300)).toEqual([]);
    expect(costsIn(1000, 1300)[0].message).toContain("(+14%) in the typical run; 1 of 2 new runs went over 1,200");
  });
});

test("a message counts the runs once", () => {
  const slow = trace([failing("pay"), ...times(5, (i) => call(`get_${i}`)), call("pay")]);
  const report = evaluate(
    times(5, () => trace([failing("pay"), call("pay")])),
    times(6, () => slow),
  );
  const messages = findings(report).flatMap(({ code, message }) => (code === "recovery_cascade" ? message : []));
  expect(messages.map((message) => message.split("6 of 6").length - 1)).toEqual([1]);
});
