// Compares two agents, scenario by scenario. Unlike the gate, it treats neither as the baseline and gives no verdict.

import { listed, showName } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { rankTest } from "../../../core/statistics/null-distribution.js";
import { knownMean } from "../../../core/statistics/summary.js";
import { REPORT_VERSION } from "../../../core/versions.js";
import { wastedEffort } from "../../../engine/metrics.js";
import type { Run } from "../../../engine/run.js";
import type { PreparedRuns } from "../../../gate/runs/prepared-runs.js";
import { LATENCY, TOKENS } from "../../../gate/runs/resources.js";
import type { BenchmarkReport, MetricComparison, Winner } from "../schema.js";
import { type NamedRuns, workLeftOut } from "./work-done.js";

const SIGNIFICANCE_LEVEL = 0.05;
/** Tokens and latency vary a little from run to run, so a difference within this share is a tie. */
const TIE_MARGIN = 0.05;

export interface Side {
  name: string;
  suite: ReadonlyMap<string, PreparedRuns>;
}

export function benchmarkReport(a: Side, b: Side): BenchmarkReport {
  const [namesA, namesB] = [a, b].map(({ suite }) => [...suite.keys()]) as [string[], string[]];
  // If each side has one scenario, the two are compared whatever their names, since such files are usually named after
  // their agents.
  const isOneScenario = namesA.length === 1 && namesB.length === 1;
  const shared = isOneScenario ? namesA : namesA.filter((name) => b.suite.has(name));
  if (!shared.length) {
    const [own, other] = [namesA, namesB].map((names) => listed(names.map(showName)));
    throw new UserError(
      `The two sides share no case: ${a.name} has ${own}, and ${b.name} has ${other}. Name them alike.`,
    );
  }
  const cases = shared.map((name) =>
    compareScenario(name, a.suite.get(name)!.runs, b.suite.get(isOneScenario ? namesB[0]! : name)!.runs),
  );
  const count = (side: Winner): number => cases.filter(({ winner }) => winner === side).length;
  const unmatchedOf = (names: string[]): string[] =>
    isOneScenario ? [] : names.filter((name) => !shared.includes(name));
  return {
    kind: "agentdiff_benchmark",
    schema_version: REPORT_VERSION,
    a: a.name,
    b: b.name,
    winner: majorityOf(cases),
    tally: { a: count("a"), b: count("b"), tie: count("tie") },
    cases,
    unmatched: { a: unmatchedOf(namesA), b: unmatchedOf(namesB) },
  };
}

function compareScenario(name: string, a: readonly Run[], b: readonly Run[]): BenchmarkReport["cases"][number] {
  const compare = (of: (run: Run) => number | null, { margin = 0, higherWins = false } = {}): MetricComparison =>
    compareValues(
      a.flatMap((run) => of(run) ?? []),
      b.flatMap((run) => of(run) ?? []),
      margin,
      higherWins,
    );
  // If only one side records its model calls, they are left out of the steps. Counting them would make the other side
  // win.
  const hasModelCalls = (runs: readonly Run[]): boolean =>
    runs.some(({ steps }) => steps.some(({ step_type }) => step_type === "llm_call"));
  const recordsModelCallsAlike = hasModelCalls(a) === hasModelCalls(b);
  const ofSteps =
    (of: (steps: Run["steps"]) => number) =>
    ({ steps, trace }: Run): number | null =>
      trace.unrecorded === "tool_calls"
        ? null
        : of(recordsModelCallsAlike ? steps : steps.filter(({ step_type }) => step_type !== "llm_call"));
  const measures = {
    steps: compare(ofSteps(({ length }) => length)),
    wasted_effort: compare(ofSteps((steps) => wastedEffort({ steps }))),
    tokens: compare(TOKENS.of, { margin: TIE_MARGIN }),
    latency_ms: compare(LATENCY.of, { margin: TIE_MARGIN }),
  };
  const pass_rate = compare(({ trace }) => (trace.success === undefined ? null : Number(trace.success)), {
    higherWins: true,
  });
  const sides = { a: { name: "A", runs: a }, b: { name: "B", runs: b } };
  return {
    name,
    ...outcomeOf(pass_rate, majorityOf(Object.values(measures)), sides),
    runs: { a: a.length, b: b.length },
    pass_rate,
    ...measures,
  };
}

/**
 * The pass rate decides first. An agent that gives up at once would win on every other measure, so a side wins by those
 * only if it does the task at least as often. Otherwise it is a tie, since the other side's extra work may be unwanted.
 */
function outcomeOf(
  passRate: MetricComparison,
  leaner: Winner,
  sides: Record<"a" | "b", NamedRuns>,
): { winner: Winner; withheld: string | null } {
  if (passRate.winner === "a" || passRate.winner === "b") return { winner: passRate.winner, withheld: null };
  if (leaner === "tie") return { winner: leaner, withheld: null };
  const other = leaner === "a" ? "b" : "a";
  const reason = doubtOf(passRate[leaner], passRate[other]) ?? workLeftOut(sides[leaner], sides[other]);
  return reason
    ? { winner: "tie", withheld: `${sides[leaner].name} is leaner, but ${reason}.` }
    : { winner: leaner, withheld: null };
}

function doubtOf(ownPassRate: number | null, otherPassRate: number | null): string | undefined {
  if (ownPassRate === null) return otherPassRate ? "its success is unknown" : undefined;
  if (ownPassRate === 0) return "it never passes";
  return ownPassRate < (otherPassRate ?? 0) ? "it passes less often" : undefined;
}

function compareValues(first: number[], second: number[], margin: number, higherWins: boolean): MetricComparison {
  const [a, b] = [knownMean(first), knownMean(second)];
  if (a === null || b === null) return { a, b, winner: null };
  const isClose = Math.abs(a - b) <= (margin + 1e-12) * Math.min(a, b);
  // With few runs, the rank test can never be significant. A side then wins only if it is ahead in every run.
  const [lower, higher] = a < b ? [first, second] : [second, first];
  const isApart = lower.reduce((x, y) => Math.max(x, y)) < higher.reduce((x, y) => Math.min(x, y));
  const isChance = !isApart && rankTest(first, second, "two-sided") > SIGNIFICANCE_LEVEL;
  return { a, b, winner: isClose || isChance ? "tie" : a > b === higherWins ? "a" : "b" };
}

function majorityOf(comparisons: readonly { winner: Winner | null }[]): Winner {
  const lead = comparisons.reduce((total, { winner }) => total + Number(winner === "a") - Number(winner === "b"), 0);
  return lead > 0 ? "a" : lead < 0 ? "b" : "tie";
}
