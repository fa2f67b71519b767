// Words the verdict on a suite.

import { counted, showNumber } from "../../core/display.js";
import type { Finding, ScenarioReport, Status } from "../../core/schemas/report.js";

/** `findings` are about the suite as a whole. Where only they explain `status`, they come first. */
export function suiteSummaryOf(
  status: Status,
  reports: readonly ScenarioReport[],
  findings: readonly Finding[],
): string {
  if (!reports.length) return "This shard has no scenario.";
  const count = (test: (report: ScenarioReport) => unknown): number => reports.filter(test).length;
  const withStatus = (wanted: Status): number => count((report) => report.status === wanted);
  const [all, hasRegressed] = [
    counted(reports.length, "scenario"),
    findings.some(({ severity }) => severity === "hard"),
  ];
  if (status === "fail" && !withStatus("fail"))
    return `The suite as a whole regressed, by a change that none of its ${all} confirms alone.`;

  const toReview = count((report) => report.status === "pass" && report.warnings.length);
  const missed = count(({ kind }) => kind === "agentdiff_replay_miss");
  const parts: [number, string][] = [
    [withStatus("error"), "could not be evaluated"],
    [withStatus("fail") - missed, "regressed"],
    [missed, "did not replay"],
    [withStatus("inconclusive"), "inconclusive"],
    [withStatus("pass"), `passed${toReview ? ` (${showNumber(toReview)} with changes to review)` : ""}`],
  ];
  const tally = `Of ${all}, ${parts.flatMap(([number, words]) => (number ? `${showNumber(number)} ${words}` : [])).join(", ")}`;
  const open = findings.filter(({ inconclusive }) => inconclusive).length;
  if (status === "inconclusive" && !withStatus("inconclusive"))
    return `The suite as a whole has ${counted(open, "finding")} to settle. ${tally}.`;
  if (hasRegressed) return `${tally}; the suite as a whole regressed.`;
  if (open) return `${tally}; the suite as a whole has ${counted(open, "finding")} to settle.`;
  return findings.length ? `${tally}; ${counted(findings.length, "suite finding")} to review.` : `${tally}.`;
}
