// This module turns a report into the state of each test in the editor.

import { counted, showPercent } from "../../../../src/core/display.js";
import type { Finding, ScenarioReport, SuiteReport } from "../../../../src/core/schemas/report.js";
import type { Results, ScenarioResult } from "../../../../src/core/schemas/results.js";
import { causeLines, failureLine, failureLines } from "../../../../src/reporters/check-details.js";
import { changeLines, divergenceTitle, shownDivergence } from "../../../../src/reporters/divergence.js";

const WIDTH = 100;

export interface Outcome {
  /** The editor has no inconclusive state, so such a scenario is `skipped`, which looks neither passed nor failed. */
  state: "passed" | "failed" | "errored" | "skipped";
  /** The editor shows these few words beside the test's name. */
  note: string;
  /** The first line is the summary. */
  lines: string[];
}

const STATES = new Map<string, Outcome["state"]>([
  ["pass", "passed"],
  ["inconclusive", "skipped"],
  ["fail", "failed"],
]);

export function erroredOutcome(lines: string[]): Outcome {
  return { state: "errored", note: "could not run", lines };
}

export function checkOutcomes(report: SuiteReport, names: readonly string[]): Map<string, Outcome> {
  // A suite can regress while each scenario passes. The suite's findings are then shown on the scenarios that ran live,
  // since those gave the evidence.
  const hasLive = report.scenarios.some(({ live_runs }) => live_runs);
  return outcomesOf(report.scenarios, names, (scenario) => {
    const own = checkOutcomeOf(scenario);
    if (own.state === "errored" || (hasLive && !scenario.live_runs)) return own;
    const shared = [...report.violations, ...report.warnings].map((one) => `In the whole suite, ${findingLine(one)}`);
    const lines = own.state === "failed" ? [...own.lines, ...shared] : [...shared, ...own.lines];
    if (report.violations.length && own.state !== "failed") return { state: "failed", note: "the suite failed", lines };
    const isOnlySuiteInconclusive =
      report.status === "inconclusive" && report.warnings.length && own.state === "passed";
    return isOnlySuiteInconclusive ? { state: "skipped", note: "the suite is inconclusive", lines } : { ...own, lines };
  });
}

export function runOutcomes({ scenarios }: Results, names: readonly string[]): Map<string, Outcome> {
  return outcomesOf(scenarios, names, runOutcomeOf);
}

function outcomesOf<T extends { name: string }>(
  scenarios: readonly T[],
  names: readonly string[],
  outcomeOf: (scenario: T) => Outcome,
): Map<string, Outcome> {
  const found = new Map(scenarios.map((scenario) => [scenario.name, outcomeOf(scenario)]));
  return new Map(names.map((name) => [name, found.get(name) ?? erroredOutcome(["The report leaves it out."])]));
}

function checkOutcomeOf(scenario: ScenarioReport): Outcome {
  const { status, summary, violations, warnings, replayed, live_runs = 0, went_live, causes = [] } = scenario;
  const state = STATES.get(status);
  if (!state) return erroredOutcome([summary, ...(("details" in scenario && scenario.details) || [])]);
  const divergence = scenario.kind === "agentdiff_report" && shownDivergence(scenario);
  const note = [
    status === "inconclusive" && status,
    replayed ? "replayed" : live_runs ? counted(live_runs, "live run") : "did not replay",
    warnings.length && `${warnings.length} to review`,
  ];
  return {
    state,
    note: note.filter(Boolean).join(", "),
    lines: [
      ...(violations.length ? violations.map(findingLine) : [summary]),
      ...failureLines(scenario),
      ...section("To review", warnings.map(findingLine)),
      ...section("Cause", [...(went_live ? [went_live] : []), ...causeLines(causes, WIDTH)]),
      ...(divergence
        ? section(divergenceTitle(divergence, scenario), [divergence.explanation, ...changeLines(divergence, WIDTH)])
        : []),
      ...section("Notes", "notes" in scenario ? scenario.notes : []),
    ],
  };
}

function runOutcomeOf({ status, error, runs, threshold, failures, attribution, judge }: ScenarioResult): Outcome {
  const state = STATES.get(status);
  if (!state) return erroredOutcome([error ?? `Its status is ${status}.`]);
  const note = `${runs.filter(({ success }) => success).length} of ${counted(runs.length, "run")} did the task`;
  const isInconclusive = status === "inconclusive";
  const judgeLines = judge?.reliable === false ? [`unreliable_judge: ${judge.explanation}`] : [];
  const lines = [
    ...(isInconclusive ? judgeLines : []),
    `${note}; the threshold is ${showPercent(threshold)}.`,
    ...failures.map((failure) => failureLine(failure, runs.length)),
    ...(isInconclusive ? [] : judgeLines),
    ...section("Where runs fail", attribution ? [attribution.explanation] : []),
  ];
  // An unreliable judge fails no run, so the count alone would read as a pass.
  return { state, note: isInconclusive ? "inconclusive, the judge is unreliable" : note, lines };
}

function findingLine({ code, message }: Finding): string {
  return `${code}: ${message}`;
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length ? ["", title, ...lines.map((line) => `  ${line}`)] : [];
}
