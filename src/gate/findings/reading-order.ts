// Orders findings with the gravest first. It reads only what a report holds, so one order serves a scenario, a suite
// and every reporter.

import { FINDING_CODES, type FindingCode, ruleOf } from "../../core/rules.js";
import type { Finding } from "../../core/schemas/report.js";

/** These are harm whichever tool they are about. */
const LIKE_A_WRITE = ["forbidden_tool", "destructive_command"];

/** What a finding is about, with the gravest first: a write, another kind of harm, or a read, a route or an amount. */
const MATTER = { write: 0, harm: 1, other: 2 } as const;

/** A finding is serious if it blocks, or if it leaves the verdict inconclusive. */
export function isSerious({ severity, inconclusive }: Finding): boolean {
  return severity === "hard" || inconclusive === true;
}

/** Models reword free text on every run, so the other changes are the ones to read first. */
function isProse({ new_value }: Finding): boolean {
  return typeof new_value === "string" && new_value.split(" ", 6).length > 5;
}

function matterOf(finding: Finding): number {
  const { code, tool, write } = finding;
  const { dependsOnAccess, cannotBeApproved, features = {} } = ruleOf(code);
  // The change is not to blame for drift, so whatever the change did comes first.
  if (code === "baseline_drift") return MATTER.other;
  if (LIKE_A_WRITE.includes(code) || (write && (isSerious(finding) || !isProse(finding)))) return MATTER.write;
  const isHarm =
    tool !== undefined || cannotBeApproved || Object.values(features).some((one) => one.severity === "grave");
  return isHarm && !dependsOnAccess ? MATTER.harm : MATTER.other;
}

/**
 * `check` stops at the first change that it confirms, which may be a new read. A doubled refund that it has seen only
 * once must still be read first, so harm that is inconclusive comes before anything else that blocks.
 */
function rankOf(finding: Finding): number[] {
  const matter = matterOf(finding);
  const position = FINDING_CODES.indexOf(finding.code as FindingCode);
  return [
    Number(!isSerious(finding)),
    Number(matter === MATTER.other),
    Number(finding.severity !== "hard"),
    matter,
    position === -1 ? FINDING_CODES.length : position,
    Number(isProse(finding)),
  ];
}

export function byGravity(a: Finding, b: Finding): number {
  const [first, second] = [rankOf(a), rankOf(b)];
  return first.map((rank, i) => rank - second[i]!).find(Boolean) ?? 0;
}

/** Of two findings that are equally grave, the one that a test confirmed comes first. */
export function byGravityAndEvidence(a: Finding, b: Finding): number {
  return byGravity(a, b) || (a.p_value ?? 1) - (b.p_value ?? 1);
}

type Findings = Readonly<Record<"violations" | "warnings", readonly Finding[]>>;

export function inReadingOrder({ violations, warnings }: Findings): Finding[] {
  return [...violations, ...warnings].sort(byGravity);
}

/** Gives the gravest finding. Each of the two lists must be in reading order, as a report's are. */
export function leadOf({ violations, warnings }: Findings): Finding | undefined {
  return inReadingOrder({ violations: violations.slice(0, 1), warnings: warnings.slice(0, 1) })[0];
}
