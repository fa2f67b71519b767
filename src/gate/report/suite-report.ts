import type { ScenarioReport, Status, SuiteReport } from "../../core/schemas/report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { type DecidedFinding, reportFindingsOf, statusOf } from "../findings/finding.js";
import { byGravityAndEvidence, leadOf } from "../findings/reading-order.js";
import type { ScenarioError } from "../scenario-error.js";
import { couldMissNote } from "../wording/notes.js";
import { suiteSummaryOf } from "../wording/suite-summary.js";
import { groupsOf } from "./groups.js";

const BY_URGENCY: readonly Status[] = ["error", "fail", "inconclusive", "pass"];

export function errorReportOf({ name, problem, details = [], isMiss, findings }: ScenarioError): ScenarioReport {
  const report = { schema_version: REPORT_VERSION, passed: false as const, summary: problem, warnings: [] };
  if (findings) {
    const passed = findings.every(({ severity }) => severity !== "hard");
    const outcome = passed ? { violations: [], warnings: findings } : { violations: findings };
    return {
      name,
      kind: "agentdiff_incident",
      status: passed ? "inconclusive" : "fail",
      ...report,
      passed,
      ...outcome,
    };
  }
  if (!isMiss) {
    const more = details.length > 0 && { details: [...details] };
    return { name, kind: "agentdiff_error", status: "error", ...report, violations: [], ...more };
  }
  const violations = [{ severity: "hard" as const, code: "replay_miss", message: problem }];
  return { name, kind: "agentdiff_replay_miss", status: "fail", ...report, violations };
}

export function buildSuiteReport(reports: readonly ScenarioReport[], findings: readonly DecidedFinding[]): SuiteReport {
  const { violations, warnings } = reportFindingsOf(findings);
  const statuses = new Set([statusOf(findings), ...reports.map(({ status }) => status)]);
  const status = BY_URGENCY.find((option) => statuses.has(option))!;
  const urgency = (report: ScenarioReport): number => BY_URGENCY.indexOf(report.status);
  const scenarios = reports.toSorted((a, b) => urgency(a) - urgency(b) || byLead(a, b));
  const sampled = reports.flatMap((one) =>
    one.kind === "agentdiff_report" && one.could_miss ? one.candidate_runs.length : [],
  );
  return {
    kind: "agentdiff_suite_report",
    schema_version: REPORT_VERSION,
    passed: status === "pass" || status === "inconclusive",
    status,
    summary: suiteSummaryOf(status, reports, [...violations, ...warnings]),
    violations,
    warnings,
    notes: sampled.length ? [couldMissNote(sampled, status !== "pass")] : [],
    groups: groupsOf(scenarios),
    scenarios,
  };
}

function byLead(a: ScenarioReport, b: ScenarioReport): number {
  const [first, second] = [leadOf(a), leadOf(b)];
  if (!first || !second) return Number(!first) - Number(!second);
  return (
    byGravityAndEvidence(first, second) ||
    b.violations.length - a.violations.length ||
    b.warnings.length - a.warnings.length
  );
}
