// Checks that false alarms are rare and that real drift is seen soon, on a sample of what bench/monitor.mjs measures in
// full.
import { expect, test } from "vitest";
import { agent, delay, simulate } from "../../../bench/monitor-streams.mjs";
import { randomSource } from "../../../src/core/statistics/random.js";
import { median } from "../../../src/core/statistics/summary.js";
import { Drift, MAX_TOOLS } from "../../../src/extras/monitor/drift.js";

const seeds = (count) => Array.from({ length: count }, (_, i) => randomSource(i + 1));
const bare = agent({ tools: 0 });
const outcomeOnly = (next, change) => ({
  ...bare(next, change),
  isBroken: null,
  cost: null,
  tokens: null,
  latency: null,
  errors: null,
  tools: null,
});

test("at most 5% of stable streams of 1,000 runs alarm", () => {
  const alarmed = seeds(120).filter((next, i) => {
    const [event] = simulate(Drift, agent({ tools: 2, tied: i % 2 }), next, [5, 20, 100][i % 3], 1000);
    return event;
  });
  expect(alarmed.length).toBeLessThanOrEqual(6);
});

test.each([
  [5, 200],
  [20, 0],
  [100, 0],
  [100, 50],
])("with %i baseline runs, a fall from 90 to 60 percent at run %i is seen within 60", (size, start) => {
  const fall = (i) => (i < start ? {} : { pass: 0.6 });
  const delays = seeds(101).map((next) =>
    delay(simulate(Drift, outcomeOnly, next, size, start + 60, fall), "pass_rate", start),
  );
  expect(median(delays)).toBeLessThanOrEqual(60);
});

test("a tool too rare to be in the reference does not add up to an alarm", () => {
  const rare = (i) => ({ tool: Number(i > 300 && i % 100 === 0) });
  const toolsOnly = (next, change) => ({ ...outcomeOnly(next), success: null, tools: bare(next, change).tools });
  expect([...simulate(Drift, toolsOnly, randomSource(1), 20, 3000, rare)]).toEqual([]);
});

test("a slow drift is not learned away, and is told once", () => {
  for (const next of seeds(5)) {
    const events = [...simulate(Drift, outcomeOnly, next, 5, 6000, (i) => ({ pass: 0.9 - 0.3 * (i / 6000) }))];
    expect(events.at(-1)).toMatchObject({ kind: "agentdiff_drift", signal: "pass_rate" });
    expect(events.length).toBeLessThanOrEqual(3);
  }
});

test("a monitor that is restarted at every run says the same as one that is not", () => {
  const [draw, next] = [agent({ tools: 1 }), randomSource(1)];
  const baseline = Array.from({ length: 5 }, () => draw(next));
  const steady = new Drift("a", baseline);
  let saved = JSON.stringify(steady.state());
  const untimed = (events) => events.map((event) => ({ ...event, time: "" }));
  for (let i = 0; i < 150; i++) {
    const run = draw(next, i < 80 ? {} : { pass: 0.2, tool: 0.9 });
    const restarted = new Drift("a", baseline, JSON.parse(saved));
    expect(untimed(restarted.add(run))).toEqual(untimed(steady.add(run)));
    saved = JSON.stringify(restarted.state());
  }
  expect(steady.open.map(({ signal }) => signal)).toEqual(expect.arrayContaining(["pass_rate", "tool_use"]));
});

test("the state stops growing, even if every run makes up a tool", () => {
  const next = randomSource(1);
  const drift = new Drift("a", [bare(next)]);
  for (let i = 0; i < 420; i++) drift.add({ ...bare(next), tools: new Map([[`tool_${i}`, 1]]) });
  const { tools, series } = drift.state();
  expect(tools).toHaveLength(MAX_TOOLS);
  expect(series.filter(([, { learned, recent }]) => learned.length > 300 || recent.length > 100)).toEqual([]);
});
