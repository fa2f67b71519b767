import { counted } from "../../core/display.js";
import type { ScenarioReport, Status, SuiteReport } from "../../core/schemas/report.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { type DecidedFinding, reportFindingsOf, statusOf } from "../findings/finding.js";
import type { ScenarioError } from "../scenario-error.js";
import { couldMissNote } from "../wording/notes.js";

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
  const scenarios = reports.toSorted(
    (a, b) =>
      urgency(a) - urgency(b) || b.violations.length - a.violations.length || b.warnings.length - a.warnings.length,
  );
  const sampled = reports.flatMap((one) =>
    one.kind === "agentdiff_report" && one.could_miss ? one.candidate_runs.length : [],
  );
  return {
    kind: "agentdiff_suite_report",
    schema_version: REPORT_VERSION,
    passed: status === "pass" || status === "inconclusive",
    status,
    summary: summarise(reports, violations.length, warnings.length),
    violations,
    warnings,
    notes: sampled.length ? [couldMissNote(sampled, status !== "pass")] : [],
    scenarios,
  };
}

function summarise(reports: readonly ScenarioReport[], violations: number, warnings: number): string {
  if (!reports.length) return "This shard has no scenario.";
  const count = (status: Status): number => reports.filter((report) => report.status === status).length;
  const toReview = reports.filter((report) => report.status === "pass" && report.warnings.length).length;
  const missed = reports.filter(({ kind }) => kind === "agentdiff_replay_miss").length;
  const parts = [
    count("error") && `${count("error")} could not be judged`,
    count("fail") > missed && `${count("fail") - missed} regressed`,
    missed && `${missed} did not replay`,
    count("inconclusive") && `${count("inconclusive")} inconclusive`,
    count("pass") && `${count("pass")} passed${toReview ? ` (${toReview} with changes to review)` : ""}`,
  ];
  const whole = violations
    ? "; the suite as a whole regressed"
    : warnings
      ? `; ${counted(warnings, "suite finding")} to review`
      : "";
  return `Of ${counted(reports.length, "scenario")}, ${parts.filter(Boolean).join(", ")}${whole}.`;
}
