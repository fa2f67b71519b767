import { describe, expect, test, vi } from "vitest";
import { MeasuredScenario } from "../../src/gate/findings/measured-scenario.js";
import { resolvePolicy } from "../../src/gate/policy.js";
import { check } from "../../src/index.js";
import { agent, overpays, runsOf } from "../support/agent.js";
import { booking, call, codes, trace } from "../support/traces.js";

const base = booking();
const good = () => trace(base);
const bad = () => trace(booking(20));
const copies = (count, make = good) => runsOf(() => make(), count);
const succeeding = (success) => trace(base, { success });
const flaky = (i) => succeeding(i % 5 !== 2);

/** A scenario whose `run` and `control` are given the number of runs that each has made. */
function scenario(name, run, control, baseline = copies(5)) {
  const made = { run: 0, control: 0 };
  return {
    name,
    baseline,
    made,
    run: async () => run(made.run++),
    control: control && (async () => control(made.control++)),
  };
}

async function checked(scenarios, settings = {}) {
  const report = await check(scenarios, settings);
  const [runs, controls] = ["run", "control"].map((side) =>
    scenarios.reduce((total, { made }) => total + made[side], 0),
  );
  const { violations, warnings } = report.scenarios[0];
  return { report, status: report.status, runs, controls, blocks: codes(violations), warns: codes(warnings) };
}

const one = (run, control, baseline, settings) => checked([scenario("it", run, control, baseline)], settings);
const suite = (count, run, control) => runsOf((_, i) => scenario(`task-${i}`, (k) => run(i, k), control), count);

describe("screening", () => {
  test.each([
    [1, {}, 4],
    [3, {}, 8],
    [12, {}, 12],
    [12, { min_trials: 2 }, 24],
    [12, { detect: 0.5 }, 48],
    [1, { detect: 0.1 }, 22],
    [1, { detect: 0.1, max_trials: 15 }, 15],
  ])("%i unchanged scenarios with %j take %i runs, and no control", async (count, gate, runs) => {
    expect(await checked(suite(count, good, good), { gate })).toMatchObject({ status: "pass", runs, controls: 0 });
  });

  test("a pass says what it could have missed", async () => {
    const { report } = await checked(suite(10, good, good));
    expect([report.scenarios[0].could_miss, report.notes]).toEqual([
      0.9,
      [
        "A fault could have been missed if it shows in under 90% of one scenario's runs, or in under 21% of every scenario's.",
      ],
    ]);
  });
});

describe("with a control", () => {
  test("eight pairs that differ confirm", async () => {
    const { report, ...spent } = await one(bad, good);
    expect(spent).toMatchObject({ status: "fail", runs: 9, controls: 8 });
    expect(report.scenarios[0].violations[0].p_value).toBeCloseTo(1 / (0.75 * 1.9 ** 8), 3);
  });

  test("a fault in half of the runs blocks, and so does one that has another wrong value each time", async () => {
    expect((await one((i) => (i % 2 ? bad() : good()), good)).blocks).toEqual(["changed_argument"]);
    expect((await one((i) => trace(booking(i % 2 ? 20 + i : 2)), good)).blocks).toEqual(["changed_argument"]);
  });

  test("noise in one argument does not excuse a fault that comes and goes in another", async () => {
    const run = (team, amount) => trace([call("look_up", { team }), call("refund", { amount })]);
    const baseline = [..."aaaab"].map((team) => run(team, 20));
    const faulty = (i) => run("a", i > 2 && i % 3 !== 2 ? 2000 : 20);
    expect((await one(faulty, () => run("a", 20), baseline)).blocks).toEqual(["changed_argument"]);
  });

  test("one control that shows the fault does not clear it", async () => {
    expect(
      (
        await one(
          (i) => (i % 2 ? bad() : good()),
          (i) => (i === 1 ? bad() : good()),
        )
      ).status,
    ).toBe("fail");
  });

  test("a fault that is spread thinly over a suite adds up", async () => {
    const { status, runs, controls } = await checked(suite(20, (i, k) => ((i + k) % 4 ? good() : bad()), good));
    expect([status, runs + controls < 100]).toEqual(["fail", true]);
  });

  test("it stops once the suite is confirmed, and no scenario that shows the same passes", async () => {
    const { report, runs, controls } = await checked(suite(30, (i) => (i < 29 ? bad() : good()), good));
    expect([runs, controls, report.summary]).toEqual([38, 8, "Of 30 scenarios, 29 regressed, 1 passed."]);
    expect(report.scenarios[1].violations[0].message).toMatch(
      /20 in 1 of 1 now; the same is confirmed in the scenario task-0$/,
    );
  });

  test("what was rare and is now the rule blocks, and what is as rare as before passes", async () => {
    const baseline = runsOf((_, i) => flaky(i), 5);
    expect((await one(() => succeeding(false), flaky, baseline)).blocks).toEqual(["pass_rate"]);
    expect((await one((i) => flaky(i + 2), flaky, baseline)).status).toBe("pass");
  });

  test("a doubled cost blocks, by the sign of each pair", async () => {
    const costing = (factor) => (i) => trace(base, { total_tokens: { total_tokens: factor * (1000 + 100 * (i % 3)) } });
    expect(
      (
        await one(
          costing(2),
          costing(1),
          runsOf((_, i) => costing(1)(i), 5),
        )
      ).blocks,
    ).toEqual(["cost_spike"]);
  });

  test("a fault that both arms have is drift, and no pass", async () => {
    const always = await one(bad, bad);
    expect(always).toMatchObject({ status: "inconclusive", warns: ["baseline_drift"] });
    expect(always.runs + always.controls).toBeLessThan(12);
    const half = (i) => (i % 2 ? good() : bad());
    expect(await one(half, half)).toMatchObject({ status: "inconclusive", warns: ["baseline_drift"] });
  });

  test("drift across a suite is not blamed by the pooled tests, which block where there is no control", async () => {
    const failing = (control) =>
      runsOf(
        (_, i) =>
          scenario(
            `task-${i}`,
            (k) => succeeding((i + k) % 3 === 2),
            control,
            copies(5, () => succeeding(true)),
          ),
        12,
      );
    expect((await checked(failing((k) => succeeding(k % 3 === 2)))).status).toBe("inconclusive");
    expect(codes((await checked(failing(undefined))).report.violations)).toEqual(["pass_rate"]);
  });

  test("an agent that failed often, and now always does, blocks", async () => {
    const often = (i) => succeeding(i % 5 > 1);
    for (const control of [often, undefined])
      expect(
        (
          await one(
            () => succeeding(false),
            control,
            runsOf((_, i) => often(i), 10),
          )
        ).blocks,
      ).toEqual(["pass_rate"]);
  });

  test("a suite of flaky scenarios that all fail more often blocks", async () => {
    const flakier = (i) =>
      scenario(
        `task-${i}`,
        (k) => succeeding((i + k) % 5 < 2),
        flaky,
        runsOf((_, k) => flaky(k), 5),
      );
    expect((await checked(runsOf((_, i) => flakier(i), 20))).status).toBe("fail");
  });

  test("a new value in half of the runs is no pass, though one baseline run had an odd one", async () => {
    const mail = (to) => trace([call("send", { to })]);
    const baseline = [..."aaaab"].map(mail);
    expect(
      (
        await one(
          (i) => mail(i % 2 ? "evil" : "a"),
          () => mail("a"),
          baseline,
        )
      ).status,
    ).not.toBe("pass");
  });

  test("harm that was seen once, and that nothing confirms or clears, is inconclusive", async () => {
    const { status, warns, runs } = await one((i) => (i ? good() : bad()), good);
    expect([status, warns, runs < 25]).toEqual(["inconclusive", ["changed_argument"], true]);
  });

  test("nothing is spent on a code that only warns, and control = false uses no control", async () => {
    expect(await one(bad, good, copies(5), { rules: { changed_argument: "warn" } })).toMatchObject({
      status: "pass",
      runs: 4,
      controls: 0,
    });
    expect(await one(bad, good, copies(5), { gate: { control: false } })).toMatchObject({
      status: "fail",
      controls: 0,
    });
  });

  test("a control that cannot run leaves the verdict to the baseline", async () => {
    const retired = () => Promise.reject(new Error("no such model"));
    expect(await one(bad, retired)).toMatchObject({ status: "fail", controls: 1 });
  });

  test("a baseline of one run is enough", async () => {
    expect((await one(bad, good, copies(1))).blocks).toEqual(["changed_argument"]);
    const costing = (total_tokens) => () => trace(base, { total_tokens: { total_tokens } });
    expect((await one(costing(115), costing(100), [costing(100)()])).blocks).toEqual(["cost_spike"]);
    const worded = (i) => trace([...base, call("say", { text: `wording ${i}` })]);
    expect(
      (
        await one(
          (i) => worded(i + 1),
          (i) => worded(-i - 1),
          [worded(0)],
        )
      ).status,
    ).toBe("pass");
  });
});

describe("without a control", () => {
  test("a change blocks at a size that depends on the suite", async () => {
    expect(await one(bad)).toMatchObject({ status: "fail", runs: 7 });
    const { report, runs } = await checked(suite(8, (i) => (i ? good() : bad())));
    expect([runs - 7, report.scenarios[0].violations[0].p_value <= 0.01]).toEqual([15, true]);
  });

  test("it goes on while the runs that are allowed could still confirm", async () => {
    const skipping = () => trace(base.toSpliced(2, 1));
    expect((await one(skipping, undefined, [...copies(4), skipping()])).blocks).toEqual(["missing_tool"]);
    expect(
      (
        await one(
          () => succeeding(false),
          undefined,
          runsOf((_, i) => flaky(i), 5),
        )
      ).blocks,
    ).toEqual(["pass_rate"]);
  });

  test("a fault in every other run takes a large baseline, and is no pass with a small one", async () => {
    const half = (i) => (i % 2 ? good() : bad());
    expect((await one(half, undefined, copies(20))).status).toBe("fail");
    const { report, status, runs } = await one(half);
    expect([status, runs]).toEqual(["inconclusive", 4]);
    expect(report.scenarios[0].warnings[0].message).toMatch(/\d+ runs on each side would settle it$/);
  });

  test("when the run limit cannot reach alpha it says so first, and habits decide", async () => {
    const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    const changed = () => {
      expect(warning.mock.lastCall[0]).toMatch(/4 runs cannot reach alpha 0.01 for it.*Record 7 baseline runs/);
      return bad();
    };
    const settings = { gate: { max_trials: 4 } };
    expect(await one(changed, undefined, copies(3), settings)).toMatchObject({ runs: 4, status: "fail" });
    const noisy = [...copies(2), trace([...base, call("send_note")])];
    expect(await one(changed, undefined, noisy, settings)).toMatchObject({ runs: 4, status: "inconclusive" });
    warning.mockRestore();
  });
});

test("a critical tool blocks at once, and a numeric limit on the median of three", async () => {
  expect(await one(bad, good, copies(5), { invariants: { critical_tools: ["book"] } })).toMatchObject({
    runs: 1,
    status: "fail",
  });
  const limit = { cli: { max_divergence: 0.05 }, rules: { missing_tool: "off" } };
  expect(await one(() => trace(base.slice(1)), good, copies(5), limit)).toMatchObject({ runs: 3, status: "fail" });
  expect((await one((i) => trace(i ? base : base.slice(2)), good, copies(5), limit)).status).toBe("pass");
});

test("a run that fails an expectation is no pass, though the agent as it was fails too", async () => {
  const graded = (i) =>
    trace(base, i % 2 ? { success: true } : { success: false, metadata: { unmet: ["The output lacks it"] } });
  expect(
    await one(
      graded,
      graded,
      runsOf((_, i) => graded(i), 6),
    ),
  ).toMatchObject({ status: "inconclusive", warns: ["pass_rate"] });
});

test("a bad baseline, or an agent that throws, is an error of its own scenario", async () => {
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const scenarios = [
    scenario("a", good, good, [{ steps: 3 }]),
    scenario("b", () => Promise.reject(new Error("no key"))),
    scenario("other-0", good),
  ];
  const { report } = await checked(scenarios, { scenario: { "other-O": {} } });
  expect(report.scenarios.map(({ status, summary }) => [status, summary.includes("no key")])).toEqual([
    ["error", false],
    ["error", true],
    ["pass", false],
  ]);
  expect(warning.mock.lastCall[0]).toMatch(/no scenario other-O.*Did you mean other-0/);
  warning.mockRestore();
});

test("the same runs always give the same report", async () => {
  const once = async () =>
    JSON.stringify((await one(agent(2, { fault: overpays }), agent(3), runsOf(agent(1), 5))).report);
  expect(await once()).toBe(await once());
});

test("a run's features do not depend on the other new runs", () => {
  const policy = resolvePolicy({});
  const ticket = (id) => [call("open", {}, { id: `T-${id}` }), call("close", { id: `T-${id}` })];
  for (let seed = 1; seed <= 20; seed++) {
    const fault = (run, next) => ({ ...run, calls: [...run.calls, ...ticket(Math.floor(1000 * next()))] });
    const [baseline, candidates] = [runsOf(agent(seed), 3), runsOf(agent(-seed, { noise: 2, fault }), 6)];
    const together = new MeasuredScenario({ name: "it", baseline, candidates, policy });
    const features = together.featuresOf(together, "all");
    const valuesOf = (runs, some = features) => runs.map((run) => some.map((feature) => feature.of(run)));
    for (const [k, run] of candidates.entries()) {
      const alone = new MeasuredScenario({ name: "it", baseline, candidates: [run], policy });
      expect(valuesOf(alone.candidates)).toEqual(valuesOf([together.candidates[k]]));
      const own = features.filter(({ role }) => role !== "relative");
      expect(valuesOf(alone.baseline, own)).toEqual(valuesOf(together.baseline, own));
    }
  }
});
