// A finding on its way to the report: first what it says, then its outcome, and at last its place in the reading order.

import type { FindingCode } from "../../core/rules.js";
import type { Finding, Status } from "../../core/schemas/report.js";
import type { Policy } from "../policy.js";
import type { MeasuredRun } from "../runs/measure.js";
import { subjectOf } from "./differences.js";
import { byGravity } from "./reading-order.js";

/** What a finding says, apart from its severity. */
export type FindingDetails = Omit<Finding, "severity" | "code"> & {
  code: FindingCode;
  /** A candidate that shows the finding. */
  run?: MeasuredRun;
};

/**
 * The outcomes are listed with the gravest first. An "open" finding is grave, and is neither confirmed nor cleared. A
 * finding is "cut short" if every candidate shows it, but the budget ran out before the runs that would have settled
 * it.
 */
export const OUTCOMES = ["blocks", "cut short", "open", "warns"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** A finding whose outcome is decided, and whose message has not been worded yet. */
export interface DecidedFinding {
  code: FindingCode;
  outcome: Outcome;
  /** Whether further runs could still lift the block, as they can when a limit applies to the median run. */
  isProvisional?: boolean;
  /** Whether the difference is too small to be worth a line, unless it blocks or is open. */
  isSlight?: boolean;
  /** `check` decides after every run but reports only once, so the message is worded on demand. */
  describe(): FindingDetails;
}

export function withOutcome(details: FindingDetails, outcome: Outcome): DecidedFinding {
  return { code: details.code, outcome, describe: () => details };
}

/**
 * Applies the severities that the user set. Each holds for all findings of its code, whether or not they are confirmed.
 */
export function withUserSeverity(findings: readonly DecidedFinding[], policy: Policy): DecidedFinding[] {
  return findings.flatMap((finding): DecidedFinding | [] => {
    const chosen = policy.severityOf(finding.code)?.value;
    if (chosen === "off") return [];
    return chosen ? { ...finding, outcome: chosen === "block" ? "blocks" : "warns", isProvisional: false } : finding;
  });
}

export function statusOf(findings: readonly DecidedFinding[]): Status {
  const has = (outcome: Outcome): boolean => findings.some((finding) => finding.outcome === outcome);
  return has("blocks") ? "fail" : has("cut short") ? "error" : has("open") ? "inconclusive" : "pass";
}

export interface ReportFindings {
  violations: Finding[];
  warnings: Finding[];
  /** How many of the warnings are open. */
  open: number;
  /** A candidate that shows the gravest finding. */
  example: MeasuredRun | undefined;
}

/**
 * A write's result changes when its argument does, so only the argument is reported. In general, a finding is left out
 * if the same tool has a finding with one of these codes that is at least as grave.
 */
const CAUSES: Partial<Record<FindingCode, FindingCode[]>> = {
  loops: ["tool_loop"],
  changed_result: ["changed_argument", "call_count", "new_error"],
};

/** Words the findings, drops those that repeat another, and sorts the rest into reading order. */
export function reportFindingsOf(decided: readonly DecidedFinding[]): ReportFindings {
  const all = decided
    .filter(({ outcome, isSlight }) => !(isSlight && outcome === "warns"))
    .map(({ outcome, describe }) => ({ outcome, ...describe() }));
  const blocked = new Set(all.flatMap((one) => (one.outcome === "blocks" ? subjectOf(one) : [])));
  const messages = new Set<string>();
  const rank = ({ outcome }: (typeof all)[number]): number => OUTCOMES.indexOf(outcome);
  const gravest = new Map(
    all.toSorted((a, b) => rank(b) - rank(a)).map((one) => [subjectOf({ code: one.code, tool: one.tool }), rank(one)]),
  );
  // Each step of a repeating sequence has the sequence as its own finding, so equal messages are reported once.
  const isRedundant = (one: (typeof all)[number]): boolean =>
    (one.outcome !== "blocks" && blocked.has(subjectOf(one))) ||
    messages.size === messages.add(one.message).size ||
    (CAUSES[one.code] ?? []).some(
      (code) => (gravest.get(subjectOf({ code, tool: one.tool })) ?? OUTCOMES.length) <= rank(one),
    );
  const sorted = all
    .filter((one) => !isRedundant(one))
    .sort((a, b) => rank(a) - rank(b))
    .map(({ outcome, run, ...data }) => {
      const isOpen = outcome === "open" || outcome === "cut short";
      const finding: Finding = { severity: outcome === "blocks" ? "hard" : "soft", ...data };
      return { outcome, run, finding: isOpen ? { ...finding, inconclusive: true } : finding };
    })
    .sort((a, b) => byGravity(a.finding, b.finding));
  const findings = sorted.map(({ finding }) => finding);
  return {
    violations: findings.filter(({ severity }) => severity === "hard"),
    warnings: findings.filter(({ severity }) => severity === "soft"),
    open: sorted.filter(({ outcome }) => outcome === "open").length,
    example: sorted[0]?.run,
  };
}
