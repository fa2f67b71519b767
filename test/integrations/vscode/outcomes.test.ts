import { expect, test } from "vitest";
import { checkOutcomes, runOutcomes } from "../../../integrations/vscode/src/core/outcomes.js";
import { evaluateSuite } from "../../../src/index.js";
import { booking, trace } from "../../support/traces.js";

const runs = (count, nights, more) => Array.from({ length: count }, (_, i) => trace(booking(nights(i)), more?.(i)));

/** Builds a report like that of `check`, in which every scenario ran live except the one named "replayed". */
function outcomesOf(cases) {
  const report = evaluateSuite(cases);
  for (const one of report.scenarios) one.live_runs = one.name === "replayed" ? 0 : one.candidate_runs.length;
  const names = cases.map(({ name }) => name);
  return { report, outcomes: checkOutcomes(report, names) };
}

test("a regression of the suite alone fails the scenarios that ran live", () => {
  const fine = runs(
    5,
    () => 2,
    () => ({ success: true }),
  );
  const shaky = runs(
    5,
    () => 2,
    (i) => ({ success: i > 1 }),
  );
  const live = [..."abcdefgh"].map((name) => ({ name, baseline: fine, candidate: shaky }));
  const { report, outcomes } = outcomesOf([...live, { name: "replayed", baseline: fine, candidate: fine }]);
  expect([report.status, report.scenarios.some(({ status }) => status === "fail")]).toEqual(["fail", false]);
  expect(outcomes.get("a")).toMatchObject({ state: "failed", note: "the suite failed" });
  expect(outcomes.get("a").lines[0]).toMatch(/^In the whole suite, pass_rate/);
  expect(outcomes.get("replayed").state).toBe("passed");
});

test("an inconclusive scenario does not show as passed, nor does a status that is not known", () => {
  const cases = [{ name: "a", baseline: runs(3, () => 2), candidate: runs(2, (i) => (i ? 2 : 20)) }];
  const { report, outcomes } = outcomesOf(cases);
  expect(outcomes.get("a")).toMatchObject({ state: "skipped", note: "inconclusive, 2 live runs, 1 to review" });
  report.scenarios[0].status = "flaky";
  expect(checkOutcomes(report, ["a"]).get("a").state).toBe("errored");
});

test("a run with an unreliable judge says that it is inconclusive, and why", () => {
  const judge = { reliable: false, explanation: "Its repeats disagree." };
  const scenario = {
    name: "a",
    status: "inconclusive",
    threshold: 0.8,
    failures: [],
    judge,
    runs: [{ success: true }],
  };
  expect(runOutcomes({ scenarios: [scenario] }, ["a"]).get("a")).toEqual({
    state: "skipped",
    note: "inconclusive, the judge is unreliable",
    lines: ["unreliable_judge: Its repeats disagree.", "1 of 1 run did the task; the threshold is 80%."],
  });
});
