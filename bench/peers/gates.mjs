// Each tool and setting as a gate: `judge(suite)` gives {blocked, runs}, where `runs` counts the new runs it used.
// `blind` lists the faults that it has no rule for.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { createTrajectoryMatchEvaluator } from "agentevals";
import { check, evaluate, evaluateSuite } from "../../dist/index.js";
import { toArtifact, toMessages, toTrace } from "./formats.mjs";
import { env, here, NO_TRACING, venv } from "./install.mjs";

Object.assign(process.env, NO_TRACING);

const DEFAULT_ALPHA = 0.01;
const OUTCOME = ["failed task", "failed half the time"];
const UNEXPECTED = ["new tool", "failing tool", "loop"];

const worker = spawn(venv("python"), [here("gates.py")], { env, stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface({ input: worker.stdout })[Symbol.asyncIterator]();
export const stopPython = () => worker.stdin.end();

async function python(...request) {
  worker.stdin.write(`${JSON.stringify(request)}\n`);
  const { done, value } = await answers.next();
  if (done) throw new Error(`gates.py stopped at ${request[0]}`);
  return JSON.parse(value);
}

/** The suite as canonical traces, cut to the runs that a gate takes. */
const traces = (suite, baselineRuns, newRuns) =>
  suite.map(({ baseline, candidate }, i) => ({
    name: `task-${i}`,
    baseline: baseline.slice(0, baselineRuns).map(toTrace),
    candidate: candidate.slice(0, newRuns).map(toTrace),
  }));

/** A gate that judges one new run of each scenario, and blocks a suite if it blocks any. */
function eachScenario(baselineRuns, blocks) {
  // A faulty suite shares all scenarios but one with its twin.
  const known = new WeakMap();
  const judge = async (suite) => {
    for (const scenario of suite) {
      const { baseline, candidate } = scenario;
      if (!known.has(scenario)) known.set(scenario, await blocks(baseline.slice(0, baselineRuns), candidate[0]));
      if (known.get(scenario)) return { blocked: true, runs: suite.length };
    }
    return { blocked: false, runs: suite.length };
  };
  return { baselineRuns, judge };
}

/** For tools that compare two runs: given several baseline runs, a match with any of them passes. */
const matchingAny = (baselineRuns, differ) =>
  eachScenario(baselineRuns, async (baseline, run) => {
    for (const reference of baseline) if (!(await differ(reference, run))) return false;
    return true;
  });

function verdictOf(report, runs) {
  const reports = [report, ...(report.scenarios ?? [])];
  if (report.status === "error") throw new Error(`agentdiff gave no verdict: ${JSON.stringify(report).slice(0, 2000)}`);
  const warned = reports.some(({ warnings }) => warnings.some(({ p_value }) => (p_value ?? 1) <= DEFAULT_ALPHA));
  return { blocked: !report.passed, warned, runs };
}

const ours = (how, gate) => ({ tool: "agentdiff", how, blind: [], ...gate });

const ourDiff = (baselineRuns) =>
  ours(
    "`diff`",
    eachScenario(baselineRuns, (baseline, run) => {
      try {
        return verdictOf(evaluate(baseline.map(toTrace), [toTrace(run)])).blocked;
      } catch (error) {
        // With no step in any run, `diff` refuses to judge. That fails a build too, so it counts as a block.
        if (error.message.includes("nothing to compare")) return true;
        throw error;
      }
    }),
  );

const ourSuiteDiff = ours("`diff`", {
  baselineRuns: 10,
  judge(suite) {
    const scenarios = traces(suite, 10, 10);
    return verdictOf(evaluateSuite(scenarios), scenarios.flatMap(({ candidate }) => candidate).length);
  },
});

/** Control runs count among the runs that it used. */
const ourCheck = (how, gate) =>
  ours(how, {
    baselineRuns: 5,
    async judge(suite) {
      let runs = 0;
      const inTurn = (recorded) => {
        const left = [...recorded];
        return async () => {
          runs++;
          return toTrace(left.shift());
        };
      };
      const scenarios = traces(suite, 5, 0).map(({ name, baseline }, i) => ({
        name,
        baseline,
        run: inTurn([...suite[i].candidate, ...suite[i].further]),
        control: inTurn(suite[i].control),
      }));
      const report = await check(scenarios, { gate });
      return verdictOf(report, runs);
    },
  });

const pythonPair = (strict) => ({
  tool: "Python AgentDiff",
  how: strict ? "strict signatures" : "defaults",
  blind: strict ? OUTCOME : ["wrong argument", ...OUTCOME],
  ...matchingAny(1, (reference, run) => python("agentdiff_pair", toTrace(reference), toTrace(run), strict)),
});

const pythonEnvelope = (fitted) => ({
  tool: "Python AgentDiff",
  how: fitted ? "envelope, fitted" : "envelope",
  blind: ["wrong argument", ...OUTCOME],
  ...eachScenario(5, (baseline, run) => python("agentdiff_envelope", baseline.map(toTrace), toTrace(run), fitted)),
});

const forkline = (baselineRuns) => ({
  tool: "Forkline",
  how: baselineRuns > 1 ? "`ci diff`, any" : "`ci diff`",
  blind: ["doubled cost", ...OUTCOME],
  ...matchingAny(baselineRuns, (reference, run) => python("forkline_diff", toArtifact(reference), toArtifact(run))),
});

function agentevals(trajectoryMatchMode, toolArgsMatchMode, baselineRuns) {
  const evaluator = createTrajectoryMatchEvaluator({ trajectoryMatchMode, toolArgsMatchMode });
  const namesOnly = toolArgsMatchMode === "ignore";
  return {
    tool: "agentevals",
    how: [trajectoryMatchMode, namesOnly && "names", baselineRuns > 1 && "any"].filter(Boolean).join(", "),
    blind: ["failing tool", "doubled cost", ...OUTCOME, ...(namesOnly ? ["wrong argument"] : [])],
    ...matchingAny(baselineRuns, async (reference, run) => {
      const { score } = await evaluator({ outputs: toMessages(run), referenceOutputs: toMessages(reference) });
      return !score;
    }),
  };
}

function agentrial(command, { expectations = false, baselineRuns = 10, trials = 10 } = {}) {
  return {
    tool: "agentrial",
    how: `\`${command}\`${expectations ? ", expectations" : ""}`,
    blind: expectations ? UNEXPECTED : [...UNEXPECTED, "dropped tool", "wrong argument", "doubled cost"],
    baselineRuns,
    async judge(suite) {
      const scenarios = traces(suite, baselineRuns, trials);
      const blocked = await python(`agentrial_${command}`, scenarios, expectations);
      // It runs every case of a suite equally often.
      return { blocked, runs: suite.length * Math.min(...scenarios.map(({ candidate }) => candidate.length)) };
    },
  };
}

const agentrialWithBaseline = ["compare", "snapshot"].flatMap((command) => [
  agentrial(command),
  agentrial(command, { expectations: true }),
]);

export const ONE_RUN_GATES = [
  ourDiff(1),
  ourDiff(5),
  pythonPair(false),
  pythonPair(true),
  pythonEnvelope(false),
  pythonEnvelope(true),
  agentrial("run", { expectations: true, baselineRuns: 5, trials: 1 }),
  forkline(1),
  forkline(5),
  agentevals("strict", "exact", 1),
  agentevals("unordered", "exact", 1),
  agentevals("unordered", "exact", 5),
  agentevals("unordered", "ignore", 5),
];

export const SUITE_GATES = [
  ourCheck("`check`", {}),
  ourCheck("`check --detect 0.5`", { detect: 0.5 }),
  ourCheck("`check`, no control", { control: false }),
  ourSuiteDiff,
  pythonEnvelope(false),
  pythonEnvelope(true),
  agentrial("run", { baselineRuns: 0 }),
  ...agentrialWithBaseline,
  forkline(1),
  forkline(5),
  agentevals("strict", "exact", 1),
  agentevals("unordered", "ignore", 5),
];

/** The gates that test several new runs against several old ones. */
export const SPLIT_GATES = [ourSuiteDiff, ...agentrialWithBaseline];
