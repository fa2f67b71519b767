// The gate's entries for one scenario and for a suite. Every verdict comes from here, in a finished report.

import { UserError } from "../core/errors.js";
import type { GateChange, Report, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { type DecidedFinding, withOutcome, withUserSeverity } from "./findings/finding.js";
import { unmetReasonOf } from "./findings/gaps.js";
import { MeasuredScenario, type ScenarioRuns } from "./findings/measured-scenario.js";
import type { Policy } from "./policy.js";
import { buildReport } from "./report/scenario-report.js";
import { buildSuiteReport, errorReportOf } from "./report/suite-report.js";
import { orScenarioError, type ScenarioError } from "./scenario-error.js";
import { decide } from "./verdict/decide.js";
import { routeFindings } from "./verdict/pooled-tests.js";
import type { ScenarioDecision } from "./verdict/scenario-decision.js";
import { GAP_MESSAGES } from "./wording/gaps.js";
import { couldMissNote } from "./wording/notes.js";

export function evaluateScenario(input: ScenarioRuns, gateChanges?: GateChange[]): Report {
  const scenarios = [new MeasuredScenario(input)];
  const decision = decide(scenarios, input.policy).scenarios[0]!;
  const report = reportOn({ ...decision, findings: [...decision.findings, ...routeFindings(scenarios, input.policy)] });
  if (report.could_miss) report.notes.push(couldMissNote([input.candidates.length]));
  if (gateChanges) report.gate_changes = gateChanges;
  return report;
}

export interface SuiteOptions {
  /** The names of the scenarios that have candidates and no baseline. */
  unrecorded?: readonly string[];
  /** The baselines that have no scenario, each with what to do about it. */
  strays?: readonly { name: string; advice: string }[];
  /** A shard has only some of the scenarios, so it leaves the tests that pool them to the merge. */
  isShard?: boolean;
  notes?: readonly string[];
  gateChanges?: GateChange[];
  /** Gives further fields for a scenario's report. A scenario that could not be measured has no `measured`. */
  detailsOf?(report: ScenarioReport, measured: MeasuredScenario | undefined): Partial<ScenarioReport>;
}

/** `policy` is the suite's own, without any scenario's settings. */
export function evaluateScenarios(
  inputs: readonly (ScenarioRuns | ScenarioError)[],
  policy: Policy,
  { unrecorded = [], strays = [], isShard, notes = [], gateChanges, detailsOf }: SuiteOptions = {},
): SuiteReport {
  if (!inputs.length && !isShard) throw new UserError("there is no scenario to evaluate. Give at least one.");
  const opened = inputs.map((input) =>
    "problem" in input ? input : orScenarioError(input.name, () => new MeasuredScenario(input)),
  );
  const scenarios = opened.filter((item) => item instanceof MeasuredScenario);
  const decision = decide(scenarios, policy, isShard);
  const reports = new Map(decision.scenarios.map((one) => [one.scenario, reportOn(one)]));
  const gaps = [
    ...unrecorded.map((name) => withOutcome({ code: "no_baseline", message: GAP_MESSAGES.noBaseline(name) }, "open")),
    ...strays.map(({ name, advice }) =>
      withOutcome({ code: "stray_baseline", message: GAP_MESSAGES.strayBaseline(name, advice) }, "open"),
    ),
  ];
  const finished = (item: MeasuredScenario | ScenarioError): ScenarioReport => {
    const measured = item instanceof MeasuredScenario ? item : undefined;
    const own = item instanceof MeasuredScenario ? named(item.input.name, reports.get(item)!) : errorReportOf(item);
    return Object.assign(own, detailsOf?.(own, measured));
  };
  const pooled = isShard ? [] : routeFindings(scenarios, policy);
  const report = buildSuiteReport(opened.map(finished), [
    ...decision.suite,
    ...pooled,
    ...withUserSeverity(gaps, policy),
  ]);
  return { ...report, notes: [...report.notes, ...notes], ...(gateChanges && { gate_changes: gateChanges }) };
}

/** A `check` lists why its runs failed. Any other report must name the missed expectation in the finding itself. */
function reportOn(decision: ScenarioDecision): Report {
  if (!decision.scenario.policy.lacksGrader) return buildReport(decision);
  const explained = ({ describe, ...finding }: DecidedFinding): DecidedFinding => {
    const found = describe();
    const reason = found.run && unmetReasonOf(found.run);
    return {
      ...finding,
      describe: () => (reason ? { ...found, message: GAP_MESSAGES.because(found.message, reason) } : found),
    };
  };
  const findings = decision.findings.map((finding) => (finding.code === "pass_rate" ? explained(finding) : finding));
  return buildReport({ ...decision, findings });
}

/** Property descriptors are copied, since a spread would compute the lazy `step_diffs`. */
function named(name: string, report: Report): ScenarioReport {
  return Object.defineProperties({ name }, Object.getOwnPropertyDescriptors(report)) as ScenarioReport;
}
