// The gate. Every verdict comes from here.
import { UserError } from "../model/errors.js";
import type { Report, ScenarioReport, SuiteReport } from "../model/report.js";
import { counted, showName } from "../model/wording.js";
import { blindSpots } from "./blind-spots.js";
import { AlphaBudget } from "./budget.js";
import { confirm } from "./confirmation.js";
import { Judgement } from "./judgement.js";
import { judgeAgainstOneRun } from "./one-baseline.js";
import type { Policy } from "./policy.js";
import { judgePooled } from "./pooled.js";
import { buildReport } from "./report.js";
import { type Case, Scenario } from "./scenario.js";
import { judgeAgainstSeveralRuns, type Noise } from "./several-baselines.js";
import { brokenScenario, buildSuiteReport } from "./suite-report.js";

/** A scenario that could not be run or read. */
export interface BrokenCase {
  name: string;
  problem: string;
  details?: readonly string[];
  /** Whether the problem is that a replay missed, where no live run was allowed. That fails it. */
  isMiss?: boolean;
}

export function judgeScenario(input: Case): Report {
  const scenario = new Scenario(input);
  judgeTogether([scenario], new AlphaBudget(input.policy.alpha, 1), scenario.judgement);
  return buildReport(scenario);
}

interface SuiteOptions {
  /** Scenarios that have new runs and no baseline. */
  unrecorded?: readonly string[];
  /** How `alpha` was divided before the runs were made. By default it follows from the cases. */
  budget?: AlphaBudget;
  /** Whether the cases are only a shard of the suite, which leaves the pooled tests to the whole. */
  isPart?: boolean;
}

/** `policy` is the suite's own, without any scenario's settings. */
export function judgeSuite(
  cases: readonly (Case | BrokenCase)[],
  policy: Policy,
  { unrecorded = [], budget, isPart }: SuiteOptions = {},
): SuiteReport {
  if (!cases.length && !isPart) throw new UserError("there is no scenario to judge. Give at least one.");
  const opened = cases.map((input) => ("problem" in input ? input : orBroken(input.name, () => new Scenario(input))));
  const scenarios = opened.filter((item) => item instanceof Scenario);
  const judgement = new Judgement(policy);
  judgeTogether(
    scenarios,
    budget ?? new AlphaBudget(policy.alpha, scenarios.filter(({ learns }) => learns).length),
    isPart ? undefined : judgement,
  );
  for (const name of unrecorded)
    judgement.addUnsettled({ code: "no_baseline", message: `${showName(name)} has no baseline, so it is not judged` });
  const reports = opened.map(
    (item): ScenarioReport =>
      item instanceof Scenario ? named(item.input.name, buildReport(item)) : brokenScenario(item),
  );
  return buildSuiteReport(reports, judgement);
}

/** The result of `work`, or the user's mistake as a broken scenario, so that it hides no other's result. */
export function orBroken<T>(name: string, work: () => T): T | BrokenCase {
  try {
    return work();
  } catch (error) {
    return asBroken(name, error);
  }
}

export function asBroken(name: string, error: unknown): BrokenCase {
  if (error instanceof UserError) return { name, problem: error.message, details: error.details };
  throw error;
}

/** Copies the descriptors, so that `step_diffs` stays lazy. */
function named(name: string, report: Report): ScenarioReport {
  return Object.defineProperties({ name }, Object.getOwnPropertyDescriptors(report)) as ScenarioReport;
}

/** Applies the learned rules. What concerns the suite as a whole goes to `shared`. */
function judgeTogether(scenarios: readonly Scenario[], budget: AlphaBudget, shared: Judgement | undefined): void {
  const learning = scenarios.filter(({ learns }) => learns);
  const noise: Noise = (code) => learning.reduce((worst, scenario) => Math.max(worst, scenario.ownWorstBreak(code)), 0);
  const confirmations = confirm(learning, budget);
  learning.forEach((scenario, i) => {
    judgeAgainstSeveralRuns(scenario, confirmations[i]!, budget, noise);
    if (!scenario.judgement.blocks)
      scenario.judgement.notes.push(blindSpots(scenario, confirmations[i]!.hasEnoughRuns, budget));
  });
  if (shared) judgePooled(learning, budget, shared);
  for (const scenario of scenarios) {
    if (!scenario.learns) judgeAgainstOneRun(scenario.evidence, scenario.judgement);
    judgeAge(scenario);
  }
}

function judgeAge({ input: { ageInDays, policy }, judgement }: Scenario): void {
  if (ageInDays === undefined) return;
  const limit = policy.staleDays;
  judgement.declare("stale_baseline", `A baseline older than ${counted(limit, "day")}`, "warns", "default");
  const message = `The baseline is stale: it is ${counted(Math.floor(ageInDays), "day")} old, and the limit is ${limit}. Record it again.`;
  if (ageInDays > limit) judgement.add({ code: "stale_baseline", message, limit, actual: ageInDays }, false);
}
