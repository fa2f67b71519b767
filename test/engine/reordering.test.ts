import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compare, parseTrace } from "../../src/index.js";
import { call, chat, codes, compareSteps, statuses, trace } from "../support/traces.js";

const [rain, news] = [call("weather", { city: "Oslo" }, "rain"), call("news", { topic: "ski" }, "none")];
const get = (id) => call("get", { id }, `row ${id}`);
const chats = (a, b) => compare(parseTrace(chat(a)), parseTrace(chat(b)));
const tdi = (a, b, settings) => compareSteps(a, b, settings).trajectory_divergence_index;

describe("alignment", () => {
  test("equal calls do not collapse", () => {
    expect(tdi([rain, rain], [rain, rain])).toBe(0);
    expect(tdi([rain, rain], [rain])).toBeCloseTo(1 / 3);
  });

  test("the skipped call is the one removed", () => {
    expect(statuses(compareSteps([1, 2, 3].map(get), [1, 3].map(get)))).toEqual(["matched", "removed", "matched"]);
  });

  test("of equal calls, the one with the same result pairs", () => {
    const poll = (state) => call("status", {}, state);
    expect(statuses(compareSteps([poll("done"), rain], [poll("busy"), poll("done"), news]))).toEqual([
      "added",
      "matched",
      "removed",
      "added",
    ]);
  });

  test("argument values count only with strict_tool_signatures", () => {
    expect(tdi([get(1)], [get(2)])).toBe(0);
    expect(tdi([get(1)], [get(2)], { compare: { strict_tool_signatures: true } })).toBe(1);
  });
});

describe("moves that are free", () => {
  test("within a turn", () => {
    const report = chats([[rain, news]], [[news, rain]]);
    expect([report.trajectory_divergence_index, report.first_divergence.status]).toEqual([0, "exact_match"]);
  });

  test("across turns, even when the model words each turn anew", () => {
    const turn = (say, made) => ({ say, calls: [made] });
    const report = chats([turn("One.", rain), turn("Two.", news)], [turn("Three.", news), turn("Four.", rain)]);
    expect(report.trajectory_divergence_index).toBe(0);
    expect(statuses(report)).toContain("matched_commutative");
  });

  test("between calls of one tool", () => {
    const report = chats([[get(1), get(2), get(3)]], [[get(3), get(1), get(2)]]);
    expect(report.warnings).toEqual([]);
    expect(report.first_divergence.status).toBe("exact_match");
  });

  test("a swap of one tool's calls is no changed argument, even when the results differ", () => {
    const report = compareSteps([get(1), get(2)], [call("get", { id: 2 }, "new"), call("get", { id: 1 }, "newer")]);
    expect(codes(report.warnings)).toEqual(["path_drift"]);
    expect(report.first_divergence.status).toBe("output_divergence");
  });

  test.each([true, 1, "email"])("sharing %j is no dependency", (value) => {
    const [first, second] = [call("a", {}, { value }), call("b", { value })];
    expect(tdi([first, second], [second, first])).toBe(0);
  });

  test("an id that the task gave is no dependency", () => {
    const [first, second] = [call("a", {}, "about O-7781"), call("b", { order: "O-7781" })];
    const task = { task_input: { input: "Refund O-7781." } };
    expect(compare(trace([first, second], task), trace([second, first], task)).trajectory_divergence_index).toBe(0);
  });

  test("any order of independent calls", () => {
    const calls = [rain, news, get(1), get(2), get(3), call("time"), call("get", { name: "x" })];
    const orders = fc.shuffledSubarray(calls, { minLength: calls.length });
    fc.assert(
      fc.property(
        orders,
        orders,
        (a, b) => void expect(compareSteps(a, b).first_divergence.status).toBe("exact_match"),
      ),
      { seed: 1 },
    );
  });
});

describe("moves that cost", () => {
  test.each([
    ["a field", { order: "O-7781" }, { order: "O-7781" }],
    ["JSON text", '{"id": 7}', { order_id: 7 }],
    ["plain text", "Made order O-7781.", { url: "/orders/O-7781" }],
    ["a long number", "total 48213", { amount: 48213 }],
    ["a path", "saved to /tmp/report.pdf", { file: "/tmp/report.pdf" }],
    ["a code", { booking: "UHDAHF" }, { booking: "UHDAHF" }],
  ])("ahead of the result that made a value, in %s", (_, result, args) => {
    const [maker, user] = [call("make", {}, result), call("use", args)];
    expect(tdi([maker, user], [user, maker])).toBe(0.5);
    expect(tdi([user, maker], [maker, user])).toBe(0.5);
  });

  test("across an ancestor", () => {
    const step = (name, parent_id) => call(name, {}, "ok", { step_id: name, parent_id });
    const [top, middle, leaf] = [step("top"), step("middle", "top"), step("leaf", "middle")];
    expect(tdi([top, middle, leaf], [step("leaf"), step("top"), step("middle")])).toBeCloseTo(1 / 3);
    expect(tdi([top, middle, leaf], [step("middle"), step("leaf"), step("top")])).toBeCloseTo(1 / 3);
  });

  test("between dependent calls of one tool, which TDI cannot see", () => {
    const [create, close] = [call("http", { url: "/create" }, "T-1001"), call("http", { url: "/close/T-1001" })];
    expect(compareSteps([create, close], [close, create]).warnings).toMatchObject([
      { code: "path_drift", message: expect.stringContaining("another order") },
    ]);
  });

  test("with another result", () => {
    const report = compareSteps([rain, news, get(1)], [news, get(1), { ...rain, result: "sun" }]);
    expect(statuses(report)).toEqual(["removed", "matched", "matched", "added"]);
    expect(codes(report.violations)).toEqual(["divergence"]);
  });
});

test("every step is listed once, and a run matches itself", () => {
  const step = fc.tuple(
    fc.constantFrom("a", "b", "c"),
    fc.constantFrom("X-100", "X-200", 1),
    fc.constantFrom("X-100", "X-200", "Error: no"),
  );
  const run = fc.array(
    step.map(([name, key, result]) => call(name, { key }, result)),
    { minLength: 1, maxLength: 14 },
  );
  fc.assert(
    fc.property(run, run, (a, b) => {
      const rows = compareSteps(a, b).step_diffs;
      expect(rows.flatMap((row) => row.idx_a ?? []).sort((x, y) => x - y)).toEqual([...a.keys()]);
      expect(rows.flatMap((row) => row.idx_b ?? [])).toEqual([...b.keys()]);
      expect(
        rows.every(
          (row) => !row.baseline_step || !row.candidate_step || row.baseline_step.name === row.candidate_step.name,
        ),
      ).toBe(true);
      expect(compareSteps(a, a)).toMatchObject({
        passed: true,
        warnings: [],
        first_divergence: { status: "exact_match" },
      });
    }),
    { seed: 2, numRuns: 500 },
  );
});
