// The gate's two entries: one scenario, or a suite. Every verdict comes from here.

import { UserError } from "../core/errors.js";
import type { Report, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { decide } from "./decide.js";
import { MeasuredScenario, type ScenarioRuns } from "./measured-scenario.js";
import type { Policy } from "./policy.js";
import { routeRulings } from "./pooled.js";
import { buildReport } from "./report.js";
import { type Ruling, rulingOn, withChosenSeverity } from "./rulings.js";
import type { ScenarioDecision } from "./scenario-decision.js";
import { buildSuiteReport, errorReportOf } from "./suite-report.js";
import { reasonOf } from "./unknowns.js";
import { GAPS } from "./wording/gaps.js";
import { couldMissNote } from "./wording/notes.js";

/** A scenario that could not be run or read. */
export interface ScenarioError {
  name: string;
  problem: string;
  details?: readonly string[];
  /** Whether the problem is that a replay missed, where no live run was allowed. That fails it. */
  isMiss?: boolean;
}

export function evaluateScenario(input: ScenarioRuns): Report {
  const scenarios = [new MeasuredScenario(input)];
  const decision = decide(scenarios, input.policy).scenarios[0]!;
  const report = reportOn({ ...decision, rulings: [...decision.rulings, ...routeRulings(scenarios, input.policy)] });
  if (report.could_miss) report.notes.push(couldMissNote([input.candidates.length]));
  return report;
}

interface SuiteOptions {
  /** Scenarios that have new runs and no baseline. */
  unrecorded?: readonly string[];
  /** Baselines that have no scenario, each with what to do about it. */
  strays?: readonly { name: string; advice: string }[];
  /** Whether the cases are only a shard of the suite, which leaves the pooled tests to the whole. */
  isPart?: boolean;
}

/** `policy` is the suite's own, without any scenario's settings. */
export function evaluateScenarios(
  cases: readonly (ScenarioRuns | ScenarioError)[],
  policy: Policy,
  { unrecorded = [], strays = [], isPart }: SuiteOptions = {},
): SuiteReport {
  if (!cases.length && !isPart) throw new UserError("there is no scenario to judge. Give at least one.");
  const opened = cases.map((input) =>
    "problem" in input ? input : orScenarioError(input.name, () => new MeasuredScenario(input)),
  );
  const scenarios = opened.filter((item) => item instanceof MeasuredScenario);
  const decision = decide(scenarios, policy, isPart);
  const reports = new Map(decision.scenarios.map((one) => [one.scenario, reportOn(one)]));
  const lacking = [
    ...unrecorded.map((name) => rulingOn({ code: "no_baseline", message: GAPS.noBaseline(name) }, "open")),
    ...strays.map(({ name, advice }) =>
      rulingOn({ code: "stray_baseline", message: GAPS.strayBaseline(name, advice) }, "open"),
    ),
  ];
  return buildSuiteReport(
    opened.map((item) =>
      item instanceof MeasuredScenario ? named(item.input.name, reports.get(item)!) : errorReportOf(item),
    ),
    [...decision.suite, ...(isPart ? [] : routeRulings(scenarios, policy)), ...withChosenSeverity(lacking, policy)],
  );
}

/** `check` lists why its runs failed. Elsewhere only the finding can say which expectation was missed. */
function reportOn(decision: ScenarioDecision): Report {
  if (!decision.scenario.policy.lacksGrader) return buildReport(decision);
  const explained = ({ observe, ...ruling }: Ruling): Ruling => {
    const found = observe();
    const reason = found.run && reasonOf(found.run);
    return { ...ruling, observe: () => (reason ? { ...found, message: GAPS.because(found.message, reason) } : found) };
  };
  const rulings = decision.rulings.map((ruling) => (ruling.code === "pass_rate" ? explained(ruling) : ruling));
  return buildReport({ ...decision, rulings });
}

/** The result of `work`, or the user's mistake as a broken scenario, so that it hides no other's result. */
export function orScenarioError<T>(name: string, work: () => T): T | ScenarioError {
  try {
    return work();
  } catch (error) {
    return toScenarioError(name, error);
  }
}

export function toScenarioError(name: string, error: unknown): ScenarioError {
  if (error instanceof UserError) return { name, problem: error.message, details: error.details };
  throw error;
}

/** Copies the descriptors, so that `step_diffs` stays lazy. */
function named(name: string, report: Report): ScenarioReport {
  return Object.defineProperties({ name }, Object.getOwnPropertyDescriptors(report)) as ScenarioReport;
}
