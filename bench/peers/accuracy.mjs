// False alarms, faults caught and runs spent, for every gate on the same samples.
import { ONE_RUN_GATES, SPLIT_GATES, SUITE_GATES, stopPython } from "./gates.mjs";
import { printTable, whole } from "./markdown.mjs";
import { control, FAULTS, heldOut, resampled, split, suites } from "./samples.mjs";

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const distinct = (items, key) => [...new Set(items.map((item) => item[key]))];
const percent = (share, digits = 0) => (Number.isNaN(share) ? "no cases" : `${(100 * share).toFixed(digits)}%`);
const blocked = (verdict) => verdict.blocked;

/** The mean of `value`, with each data set or real change weighing the same. */
function balanced(verdicts, value) {
  const within = (group) => mean(verdicts.filter((verdict) => verdict.group === group).map(value));
  return mean(distinct(verdicts, "group").map(within));
}

async function judgeAll(gate, samples) {
  const verdicts = { unchanged: [], faulty: [], changed: [] };
  for (const { set, change, suite, faulty } of samples) {
    const group = set ?? change;
    const twin = await gate.judge(suite);
    verdicts[change ? "changed" : "unchanged"].push({ ...twin, group, size: suite.length });
    for (const [fault, broken] of faulty) {
      if (gate.blind.includes(fault)) continue;
      verdicts.faulty.push({ ...(await gate.judge(broken)), group, size: suite.length, fault, twin });
    }
  }
  return { gate, ...verdicts };
}

/** Throws unless the gate works as it is described, so that a miswired one is never scored. */
async function checkWiring({ tool, how, blind, judge }) {
  const { suite, faulty } = control();
  const fail = (problem) => {
    throw new Error(`${tool}, ${how}, ${problem} of an agent that never varies`);
  };
  if ((await judge(suite)).blocked) fail("blocks the unchanged runs");
  const caught = [];
  for (const [fault, broken] of faulty) if ((await judge(broken)).blocked) caught.push(fault);
  if (!caught.length) fail("blocks no fault");
  for (const fault of caught) if (blind.includes(fault)) fail(`is listed as blind to, but blocks, the ${fault}`);
}

/** Each fault weighs the same. */
const overFaults = (faulty, value) =>
  mean(
    distinct(faulty, "fault").map((fault) =>
      balanced(
        faulty.filter((verdict) => verdict.fault === fault),
        value,
      ),
    ),
  );

function realChanges({ changed }) {
  const [blocks, flags] = [
    balanced(changed, blocked),
    balanced(changed, (verdict) => verdict.blocked || !!verdict.warned),
  ];
  return flags > blocks ? `${percent(blocks)} (${percent(flags)})` : percent(blocks);
}

const runsSpent = (verdicts) =>
  verdicts.length ? balanced(verdicts, ({ runs, size }) => runs / size).toFixed(2) : "no cases";

const COLUMNS = {
  "false alarms": ({ unchanged }) => percent(balanced(unchanged, blocked), 1),
  "kinds of fault": ({ faulty }) => distinct(faulty, "fault").length,
  "faults blocked": ({ faulty }) => percent(overFaults(faulty, blocked)),
  "both right": ({ faulty }) => percent(overFaults(faulty, (verdict) => verdict.blocked && !verdict.twin.blocked)),
};
const SUITE_COLUMNS = {
  ...COLUMNS,
  "real changes": realChanges,
  "new runs": ({ unchanged }) => runsSpent(unchanged),
  "with a fault": ({ faulty }) => runsSpent(faulty),
};

/** A column for each value of `key`, with the share blocked. */
const sharesBy = (kind, key, values, digits) =>
  Object.fromEntries(
    values.map((value) => [
      value,
      (result) =>
        result.gate.blind.includes(value)
          ? "no rule"
          : percent(
              balanced(
                result[kind].filter((verdict) => verdict[key] === value),
                blocked,
              ),
              digits,
            ),
    ]),
  );

async function printExperiment(title, gates, samples, columns) {
  const results = await Promise.all(
    gates.map(async (gate) => {
      await checkWiring(gate);
      return judgeAll(gate, samples);
    }),
  );
  const baselineSizes = samples.flatMap(({ suite }) => suite.map(({ baseline }) => baseline.length));
  const baseline = ({ baselineRuns }) => {
    const used = [...new Set(baselineSizes.map((size) => Math.min(size, baselineRuns)))];
    return used.length > 1 ? `${Math.min(...used)} to ${Math.max(...used)}` : used[0];
  };
  const print = (heading, cells) =>
    printTable(
      heading,
      ["tool", "how", "baseline runs", ...Object.keys(cells)],
      results.map((result) => [
        result.gate.tool,
        result.gate.how,
        baseline(result.gate),
        ...Object.values(cells).map((cell) => cell(result)),
      ]),
    );

  const unchanged = samples.filter(({ set }) => set);
  const faulty = samples.flatMap((sample) => sample.faulty);
  print(title, columns);
  console.log(
    `\nSamples: ${whole(unchanged.length)} unchanged, ${whole(faulty.length)} with a fault, ${whole(samples.length - unchanged.length)} with a real change.`,
  );
  const injected = Object.keys(FAULTS).filter((name) => faulty.some(([fault]) => fault === name));
  print(`${title}: faults blocked`, sharesBy("faulty", "fault", injected));
  print(`${title}: false alarms by data set`, sharesBy("unchanged", "group", distinct(unchanged, "set"), 1));
}

export async function printAccuracy(trials, sizes) {
  const experiments = [
    ["One new run", ONE_RUN_GATES, heldOut(trials, sizes), COLUMNS],
    ["A suite in CI", SUITE_GATES, suites(trials, sizes, resampled), SUITE_COLUMNS],
    ["A suite split in two", SPLIT_GATES, suites(trials, sizes, split), { ...COLUMNS, "real changes": realChanges }],
  ];
  try {
    for (const [title, ...rest] of experiments) {
      console.error(title);
      await printExperiment(title, ...rest);
    }
  } finally {
    stopPython();
  }
}
