// Seeded samples of recorded runs, drawn once and given to every tool.
// A sample is a `suite` of scenarios, each {baseline, candidate}, and its `faulty` twins by fault.
import { random } from "../traces.mjs";

const SUITE_SIZE = 8;
const [BASELINE_RUNS, NEW_RUNS] = [10, 20];
/** Only `check` asks for more runs, and for controls. They come from a stream of their own, which no other tool's sample depends on. */
const [MAX_TRIALS, spare] = [40, random(5)];

const pick = (items, next) => items[Math.floor(next() * items.length)];
const draws = (items, count, next) => Array.from({ length: count }, () => pick(items, next));
const shuffled = (items, next) =>
  items
    .map((item) => ({ item, rank: next() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);

const rewrite = (tool, change) => (run) => ({
  ...run,
  calls: run.calls.flatMap((call) => (call.name === tool ? change(call) : call)),
});

/** Each makes a function from a run to a faulty run, or nothing if the task gives it no hold. */
export const FAULTS = {
  "new tool": () => (run) => ({ ...run, calls: [...run.calls, { name: "purge_records", args: {}, result: "done" }] }),
  "dropped tool": ({ tool }) => tool && rewrite(tool, () => []),
  "wrong argument": ({ tool, key }) =>
    key && rewrite(tool, (call) => ({ ...call, args: { ...call.args, [key]: "not the right value" } })),
  "failing tool": ({ tool }) => tool && rewrite(tool, (call) => ({ ...call, result: "unavailable", error: true })),
  loop: ({ tool }) => tool && rewrite(tool, (call) => Array(4).fill(call)),
  "doubled cost": ({ runs }) =>
    runs.every((run) => run.cost_usd || run.tokens) &&
    ((run) => ({ ...run, cost_usd: run.cost_usd && 2 * run.cost_usd, tokens: run.tokens && 2 * run.tokens })),
  "failed task": ({ runs }) => runs.every((run) => run.success) && ((run) => ({ ...run, success: false })),
  "failed half the time": ({ runs, next }) =>
    runs.every((run) => run.success) && ((run) => ({ ...run, success: next() < 0.5 })),
};

/** The suite with each fault in its first scenario. A fault hits a tool or argument that all the task's `runs` have. */
function withFaults([first, ...rest], runs, next) {
  const common = (namesIn) =>
    [...new Set(namesIn(runs[0]))].filter((name) => runs.every((run) => namesIn(run).includes(name)));
  const tool = pick(
    common((run) => run.calls.map((call) => call.name)),
    next,
  );
  const key = pick(
    common((run) => run.calls.filter((call) => call.name === tool).flatMap((call) => Object.keys(call.args))),
    next,
  );
  return Object.entries(FAULTS).flatMap(([fault, make]) => {
    const inject = make({ runs, tool, key, next });
    if (!inject) return [];
    const further = first.further?.map(make({ runs, tool, key, next: spare }));
    return [[fault, [{ ...first, candidate: first.candidate.map(inject), further }, ...rest]]];
  });
}

/** Runs, each against up to five others of its task. No run is on both sides. */
export function heldOut({ sets }, { runs: most, faultyRuns }) {
  return sets.flatMap(({ name, agents }) => {
    const next = random(1);
    const all = agents.flat().flatMap((runs) => runs.map((run) => ({ run, runs })));
    return shuffled(all, next)
      .slice(0, most)
      .map(({ run, runs }, i) => {
        const others = shuffled(
          runs.filter((other) => other !== run),
          next,
        );
        const suite = [{ baseline: others.slice(0, 5), candidate: [run] }];
        const faulty = i < faultyRuns ? withFaults(suite, runs, next) : [];
        // In a single run, that fault is either absent or a failed task.
        return { set: name, suite, faulty: faulty.filter(([fault]) => fault !== "failed half the time") };
      });
  });
}

/** Ways to make a scenario from a task's runs before and after, which are the same list for an unchanged agent. */
export function resampled(before, after, next) {
  return {
    baseline: draws(before, BASELINE_RUNS, next),
    candidate: draws(after, NEW_RUNS, next),
    further: draws(after, MAX_TRIALS - NEW_RUNS, spare),
    control: draws(before, MAX_TRIALS, spare),
  };
}

export function split(before, after, next) {
  const baseline = shuffled(before, next).slice(0, Math.min(BASELINE_RUNS, Math.ceil(before.length / 2)));
  const unused = after.filter((run) => !baseline.includes(run));
  return { baseline, candidate: shuffled(unused, next).slice(0, baseline.length) };
}

/** Suites of one agent's tasks, then suites that set an agent against a really changed one. */
export function suites({ sets, changes }, sizes, scenario) {
  const unchanged = sets.flatMap(({ name, agents }) => {
    const next = random(2);
    return Array.from({ length: sizes.suites }, (_, i) => {
      const tasks = shuffled(agents[i % agents.length], next).slice(0, SUITE_SIZE);
      const suite = tasks.map((runs) => scenario(runs, runs, next));
      return { set: name, suite, faulty: i < sizes.faultySuites ? withFaults(suite, tasks[0], next) : [] };
    });
  });
  const changed = changes.flatMap(({ name, tasks }) => {
    const next = random(3);
    return Array.from({ length: sizes.changedSuites }, () => {
      const suite = shuffled(tasks, next)
        .slice(0, SUITE_SIZE)
        .map(([before, after]) => scenario(before, after, next));
      return { change: name, suite, faulty: [] };
    });
  });
  return [...unchanged, ...changed];
}

/** An agent that never varies: every tool must pass it, and block some fault in it. */
export function control() {
  const next = random(4);
  const calls = [
    { name: "find", args: { id: 7 }, result: "found" },
    { name: "send", args: { to: "ana" }, result: "sent" },
  ];
  const runs = [{ calls, success: true, cost_usd: 0.25, latency_ms: 1000 }];
  const suite = [resampled(runs, runs, next)];
  return { suite, faulty: withFaults(suite, runs, next) };
}
