// Seeded agents for the monitor's simulation, which its tests share. Each gives the measures of one run.
const times = (count, make) => Array.from({ length: count }, make);

/**
 * Tool k is called in 0.9 / (k + 1) of the runs. Cost follows the calls, with a skewed factor or, if `tied`,
 * exactly. A failed run takes longer. `change` may set `pass`, multiply `cost` or `latency`, or add a `tool`.
 */
export function agent({ pass = 0.9, tools = 5, tied = false } = {}) {
  return (next, change = {}) => {
    const skew = (spread) => Math.exp(spread * Math.sqrt(-2 * Math.log(1 - next())) * Math.cos(2 * Math.PI * next()));
    const success = next() < (change.pass ?? pass);
    const used = new Map();
    for (let k = 0; k < tools; k++) if (next() < 0.9 / (k + 1)) used.set(`tool_${k}`, next() < 0.2 ? 2 : 1);
    if (next() < (change.tool ?? 0)) used.set("new_tool", 1);
    const steps = [...used.values()].reduce((total, count) => total + count, 1);
    const tokens = Math.round(800 * steps * (tied ? 1 : skew(0.5)) * (change.cost ?? 1));
    const latency = 700 * steps * skew(0.8) * (success ? 1 : 2) * (change.latency ?? 1);
    return {
      id: "run",
      success,
      isBroken: !success && next() < 0.2,
      cost: tokens * 3e-6,
      tokens,
      latency: tied ? 1000 * Math.ceil(latency / 1000) : latency,
      errors: Number(next() < (success ? 0.05 : 0.3)),
      tools: used,
    };
  };
}

/** The events of a stream whose baseline comes from the same agent. `changeAt(i)` is the change in force at run i. */
export function* simulate(Drift, draw, next, baselineRuns, runs, changeAt = () => undefined) {
  const drift = new Drift(
    "simulated",
    times(baselineRuns, () => draw(next)),
  );
  for (let i = 0; i < runs; i++) yield* drift.add(draw(next, changeAt(i)));
}

/** How many runs after `start` the first alarm of `signal` comes. One that comes too early counts as never. */
export function delay(events, signal, start) {
  for (const event of events)
    if (event.signal === signal) return event.run > start ? event.run - start : Number.POSITIVE_INFINITY;
  return Number.POSITIVE_INFINITY;
}
