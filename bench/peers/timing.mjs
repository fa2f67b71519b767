// Whole-process time and peak memory of each tool, on the same two runs in its own format.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agentdiff, floor, measure, median, node } from "../measure.mjs";
import { calls, edited, random } from "../traces.mjs";
import { toArtifact, toMessages, toTrace } from "./formats.mjs";
import { env, here, venv } from "./install.mjs";
import { printTable, whole } from "./markdown.mjs";

const START_UP_STEPS = 1;
const MAX_STEPS_FOR_PEERS = 10_000;
/** How many times faster than the Python AgentDiff we mean to be, by steps. */
const TARGETS = new Map([
  [1000, 7],
  [10_000, 100],
]);
/** A command is not repeated once it has taken this long at one size. */
const SECONDS_A_CELL = 20;
const WRONG_LIMIT = 987_654;

const python = (program, ...args) => [venv("python"), here("peak_memory.py"), venv(program), ...args];
const ourDiff = (...flags) => agentdiff("diff", "a.json", "b.json", "--no-fail-on-regression", ...flags);
const pythonDiff = (...flags) => python("agentdiff", "diff", "a.json", "b.json", ...flags);

/** The report's TDI must fit the edits: no more than they explain, and not far less. */
const reportsTdi = (pattern) => (output, before, after) => {
  const original = new Set(before);
  const kept = after.filter((call) => original.has(call)).length;
  const most = 1 - (2 * kept) / (before.length + after.length);
  if (most === 0) return /PASS|"passed": ?true/.test(output);
  const tdi = Number(pattern.exec(output)?.[1]);
  return tdi > most / 2 && tdi < most + 0.001;
};
const jsonTdi = reportsTdi(/"trajectory_divergence_index": ?([\d.]+)/);

const OURS = { tool: "agentdiff", ours: true, how: "`diff`", command: ourDiff() };
const PYTHON = { tool: "Python AgentDiff", how: "`diff`", command: pythonDiff() };
const AS_JSON = "`diff --format json`";

/** Each row's `didTheWork` sees the output of every timed run, so that a crash is never taken for speed. */
const ALIGNING = {
  title: "Aligning two runs",
  change: edited,
  rows: [
    { ...OURS, didTheWork: reportsTdi(/TDI (\d\.\d+)/) },
    { ...PYTHON, didTheWork: reportsTdi(/\(TDI\): ([\d.]+)/) },
    { ...OURS, how: AS_JSON, command: ourDiff("--format", "json"), didTheWork: jsonTdi },
    { ...PYTHON, how: AS_JSON, command: pythonDiff("--format", "json"), didTheWork: jsonTdi },
    {
      tool: "Node alone",
      ours: true,
      how: "parses both files",
      command: floor("a.json", "b.json"),
      didTheWork: () => true,
    },
  ],
};

const namesTheChange = (output, before, after) => output.includes(WRONG_LIMIT) === (after !== before);

/** These peers stop at the first difference. With it in the last step, they have to look at every step. */
const FINDING = {
  title: "Finding one changed argument",
  change: (before) => before.with(-1, { ...before.at(-1), args: { ...before.at(-1).args, limit: WRONG_LIMIT } }),
  rows: [
    { ...OURS, didTheWork: namesTheChange },
    {
      tool: "Forkline",
      how: "`ci diff`",
      format: toArtifact,
      command: python("forkline", "ci", "diff", "--expected", "a.json", "--actual", "b.json"),
      codes: [0, 1],
      didTheWork: (output, before, after) =>
        output.includes(after === before ? "No differences" : `event[${before.length - 1}]`),
    },
    {
      tool: "agentrial",
      how: "`run --trials 1`",
      command: python("agentrial", "run", here("agentrial_suite.py"), "--trials", "1", "--json"),
      codes: [0, 1],
      didTheWork: (output, ...runs) => output.includes("overall_pass_rate") && namesTheChange(output, ...runs),
    },
    ...["strict", "unordered"].map((mode) => ({
      tool: "agentevals",
      how: mode,
      format: toMessages,
      command: node(here("agentevals-match.mjs"), mode, "a.json", "b.json"),
      didTheWork: (output, before, after) => output.includes(`match: ${after === before}`),
    })),
  ],
};

/** Every row's measurements on one pair of runs. Rows take turns, so that a slow spell falls on them all. */
async function timePair(rows, before, after, { repeats, caps }) {
  const folders = new Map();
  const results = new Map(rows.map((row) => [row, []]));
  try {
    for (const format of new Set(rows.map((row) => row.format ?? toTrace))) {
      folders.set(format, mkdtempSync(join(tmpdir(), "agentdiff-bench-")));
      writeFileSync(join(folders.get(format), "a.json"), JSON.stringify(format({ calls: before })));
      writeFileSync(join(folders.get(format), "b.json"), JSON.stringify(format({ calls: after })));
    }
    for (let round = 0; round < repeats; round++) {
      for (const [{ tool, how, format = toTrace, command, codes, didTheWork }, runs] of results) {
        if (runs.at(-1)?.over || runs.reduce((sum, run) => sum + run.seconds, 0) > SECONDS_A_CELL) continue;
        const cwd = folders.get(format);
        const out = join(cwd, "report");
        const run = await measure(command, { cwd, env, out, caps, codes });
        const output = readFileSync(out, "utf8");
        if (!run.over && !didTheWork(output, before, after)) {
          throw new Error(`${tool}, ${how}, gave a wrong answer at ${before.length} steps:\n${output.slice(0, 2000)}`);
        }
        runs.push(run);
      }
    }
  } finally {
    for (const folder of folders.values()) rmSync(folder, { recursive: true });
  }
  const summary = (runs) =>
    runs.at(-1).over ? runs.at(-1) : { seconds: median(runs, "seconds"), megabytes: median(runs, "megabytes") };
  return new Map([...results].map(([row, runs]) => [row, summary(runs)]));
}

/** Prints one task's table, and returns its results by steps and row. */
async function timeTask({ title, change, rows }, options) {
  // Equal runs must be found equal. This also warms the file cache.
  const same = calls(10, random(1));
  await timePair(rows, same, same, { ...options, repeats: 1 });

  const bySteps = new Map();
  for (const steps of [START_UP_STEPS, ...options.sizes]) {
    console.error(`${title}, steps: ${whole(steps)}`);
    const next = random(1);
    const before = calls(steps, next);
    const taking = rows.filter((row) => row.ours || steps <= MAX_STEPS_FOR_PEERS);
    bySteps.set(steps, await timePair(taking, before, change(before, next), options));
  }

  const cell = (result) => {
    if (!result) return "not run";
    if (result.over)
      return `over ${options.caps[result.over].toLocaleString("en")} ${result.over === "seconds" ? "s" : "MB"}`;
    return `${result.seconds.toFixed(result.seconds < 10 ? 2 : 0)} s, ${whole(result.megabytes)} MB`;
  };
  printTable(
    title,
    ["tool", "how", "start-up", ...options.sizes.map((steps) => `${whole(steps)} steps`)],
    rows.map((row) => [row.tool, row.how, ...[...bySteps.values()].map((results) => cell(results.get(row)))]),
  );
  return bySteps;
}

function printTargets(bySteps) {
  const rows = ALIGNING.rows
    .filter(({ tool }) => tool === PYTHON.tool)
    .flatMap((peer) =>
      [...TARGETS].map(([steps, target]) => {
        const results = bySteps.get(steps);
        const labels = [peer.how, whole(steps), target];
        const ours = results?.get(ALIGNING.rows.find((row) => row.ours && row.how === peer.how));
        if (!ours || ours.over) return [...labels, "not measured", ""];
        // A peer that was stopped would have taken longer, so its ratio can meet a target but cannot miss one.
        const { seconds, over } = results.get(peer);
        const ratio = seconds / ours.seconds;
        const short = over ? "not settled" : "missed";
        return [
          ...labels,
          `${over ? "over " : ""}${(Math.floor(10 * ratio) / 10).toFixed(1)}`,
          ratio >= target ? "met" : short,
        ];
      }),
    );
  printTable("Times faster than the Python AgentDiff", ["command", "steps", "target", "measured", "result"], rows, 1);
}

export async function printTiming(options) {
  printTargets(await timeTask(ALIGNING, options));
  await timeTask(FINDING, options);
}
