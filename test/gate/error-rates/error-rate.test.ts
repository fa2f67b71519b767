import { expect, test } from "vitest";
// The build runs these thousands of verdicts faster than Vitest runs the source.
import { check, evaluate, evaluateSuite } from "../../../dist/index.js";
import { agent, overpays, runsOf } from "../../support/agent.js";

async function rate(trials, blocks) {
  let count = 0;
  for (let seed = 1; seed <= trials; seed++) if (await blocks(seed)) count++;
  return count / trials;
}

// Every way to split one agent's runs is equally likely, so this rate has no sampling error.
test("over all 792 splits of 12 runs, at most 1 in 100 is blocked", () => {
  const runs = runsOf(agent(1), 12);
  const masks = runsOf((_, mask) => mask, 2 ** 12).filter((mask) => mask.toString(2).replaceAll("0", "").length === 7);
  const side = (mask, bit) => runs.filter((_, i) => ((mask >> i) & 1) === bit);
  const blocked = masks.filter((mask) => !evaluate(side(mask, 0), side(mask, 1)).passed);
  expect(blocked.length).toBeLessThanOrEqual(0.01 * masks.length);
});

test.each([
  [0.05, 8, 12],
  [0.2, 6, 6],
])("an unchanged agent is blocked at most %f of the time, with %i against %i runs", async (alpha, before, after) => {
  const blocked = await rate(400, (seed) => {
    const run = agent(seed);
    return !evaluate(runsOf(run, before), runsOf(run, after), { gate: { alpha } }).passed;
  });
  expect(blocked).toBeLessThanOrEqual(alpha);
  if (alpha === 0.2) expect(blocked).toBeGreaterThan(0);
});

test("so is an unchanged suite, however many scenarios it has", async () => {
  const blocked = await rate(100, (seed) => {
    const run = agent(seed);
    const scenarios = runsOf((_, i) => ({ name: `task-${i}`, baseline: runsOf(run, 8), candidate: runsOf(run, 8) }), 8);
    return !evaluateSuite(scenarios, { gate: { alpha: 0.1 } }).passed;
  });
  expect(blocked).toBeLessThanOrEqual(0.1);
});

test.each([0.01, 0.1])("so is one under check, which chooses when to stop, at %f", async (alpha) => {
  const blocked = await rate(200, async (seed) => {
    const run = agent(seed);
    const scenarios = runsOf((_, i) => ({ name: `task-${i}`, baseline: runsOf(run, 5), run: async () => run() }), 3);
    return !(await check(scenarios, { gate: { alpha } })).passed;
  });
  expect(blocked).toBeLessThanOrEqual(alpha);
});

test("the same noise does not hide a real fault", async () => {
  const caught = await rate(50, async (seed) => {
    const changed = agent(-seed, { fault: overpays });
    return (
      (await check([{ name: "pay", baseline: runsOf(agent(seed), 5), run: async () => changed() }])).status === "fail"
    );
  });
  expect(caught).toBe(1);
});
