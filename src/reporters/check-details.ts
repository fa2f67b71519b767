// This module words what `check` adds to a report, for all formats to share.

import { counted, listed, showDollars, showName, showNumber } from "../core/display.js";
import type { Cause } from "../core/schemas/replay-report.js";
import type { CheckDetails, FailureCount, Report, Spent, SuiteReport } from "../core/schemas/report.js";
import type { WhyReport } from "../core/schemas/why-report.js";
import { shownDivergence, valueChangeLines } from "./divergence.js";

const MAX_CAUSES = 6;

/** A line of a diff in the result starts with its mark, such as "-" or "+". */
export function causeLines(causes: readonly Cause[], width: number): string[] {
  const linesOf = ({ subject, old_value, new_value }: Cause): string[] => {
    const label = subject[0]!.toUpperCase() + subject.slice(1);
    if (old_value === undefined && new_value === undefined) return [`${label}.`];
    return valueChangeLines(`${label}:`, old_value, new_value, width);
  };
  const lines = causes.slice(0, MAX_CAUSES).flatMap(linesOf);
  return causes.length > MAX_CAUSES ? [...lines, `… and ${counted(causes.length - MAX_CAUSES, "more change")}`] : lines;
}

/** Shows how the answer changed, unless the divergence or the dialogue shows that already. */
export function answerLines(report: Report & CheckDetails, width: number): string[] {
  const { answers, dialogue } = report;
  return answers && !dialogue && shownDivergence(report)?.idx_a !== null
    ? valueChangeLines("The answer:", answers.old_value, answers.new_value, width)
    : [];
}

export function failureLine({ message, runs }: FailureCount, total: number): string {
  return `${message} (${showNumber(runs)} of ${counted(total, "run")}).`;
}

export function failureLines({ failures = [], live_runs = 0 }: CheckDetails): string[] {
  return failures.map((failure) => failureLine(failure, live_runs));
}

/** Says in a few words why a scenario ran live. */
export function causeInBrief({ causes = [], went_live }: CheckDetails): string | undefined {
  if (!causes.length) return went_live ?? undefined;
  return `Cause: ${listed([...new Set(causes.map(({ subject }) => subject))], 2)}.`;
}

export function spentLine(spent: Spent): string {
  const {
    replays,
    live_runs,
    control_runs,
    cost_usd,
    unpriced_runs,
    judge_calls = 0,
    unpriced_judge_calls = 0,
    user_calls = 0,
    unpriced_user_calls = 0,
  } = spent;
  const unpriced = [
    unpriced_runs && counted(unpriced_runs, "run"),
    unpriced_judge_calls && counted(unpriced_judge_calls, "judge call"),
    unpriced_user_calls && counted(unpriced_user_calls, "simulated turn"),
  ].filter(Boolean);
  const isUnknown =
    unpriced.length &&
    unpriced_runs === live_runs &&
    unpriced_judge_calls === judge_calls &&
    unpriced_user_calls === user_calls;
  const parts = [
    replays && counted(replays, "replay"),
    counted(live_runs, "live run") + (control_runs ? ` (${showNumber(control_runs)} of the control)` : ""),
    judge_calls && counted(judge_calls, "judge call"),
    user_calls && counted(user_calls, "simulated turn"),
    isUnknown ? "cost unknown" : showDollars(cost_usd),
    !isUnknown && unpriced.length && `plus ${unpriced.join(" and ")} of unknown cost`,
  ];
  return `Spent: ${parts.filter(Boolean).join(", ")}.`;
}

/** Returns the last lines of a check's report. Each names at most `most` scenarios. */
export function closingLines(
  { spent, why, outdated_cassettes = [], refreshed_cassettes = [] }: SuiteReport,
  most = 8,
): string[] {
  const names = (all: string[]): string => listed(all.map(showName), most);
  const outdated = `Out of date, so every check pays for them: the cassettes of ${names(outdated_cassettes)}. To renew them, add --refresh-cassettes.`;
  return [
    ...(outdated_cassettes.length ? [outdated] : []),
    ...(refreshed_cassettes.length ? [`Renewed the cassettes of ${names(refreshed_cassettes)}.`] : []),
    ...(spent ? [spentLine(spent) + (why ? ` For --why: ${trialsLine(why)}.` : "")] : []),
  ];
}

/** Says what the search of `why` has spent. */
export function trialsLine({ spent: { model_calls, live_runs, cost_usd } }: WhyReport): string {
  const trials = [
    model_calls && counted(model_calls, "model call"),
    live_runs && counted(live_runs, "live run"),
  ].filter(Boolean);
  return trials.length ? [...trials, cost_usd ? showDollars(cost_usd) : []].flat().join(", ") : "nothing";
}
