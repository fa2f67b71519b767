import { counted, showDollars, showName } from "../core/display.js";
import { formatPath } from "../core/json.js";
import type { Cause } from "../core/schemas/replay-report.js";
import type { WhyReport } from "../core/schemas/why-report.js";
import { changesBetween } from "../engine/changes.js";
import { causeLines } from "./check-details.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

/** Shows each culprit as a change. Of a tool's schema, only the fields that differ are shown. */
export function culpritLines({ culprits }: WhyReport, width: number): string[] {
  return culprits.flatMap((culprit, i) => {
    const { kind, subject, old_value, new_value } = culprit;
    if (kind !== "prompt") return causeLines(fieldsOf(culprit), width);
    const marked = (mark: string, text: unknown): string[] =>
      text
        ? String(text)
            .split("\n")
            .map((line) => `${mark} ${line}`)
        : [];
    const label = culprits[i - 1]?.subject === subject ? [] : [`${subject[0]!.toUpperCase()}${subject.slice(1)}:`];
    return [...label, ...marked("-", old_value), ...marked("+", new_value)];
  });
}

function fieldsOf(cause: Cause): Cause[] {
  if (cause.kind !== "tool_schema" || !cause.old_value || !cause.new_value) return [cause];
  return changesBetween(cause.old_value, cause.new_value).map(({ path, before, after }) => ({
    ...cause,
    subject: formatPath(path, cause.subject),
    old_value: before,
    new_value: after,
  }));
}

export function trialsLine({ spent: { model_calls, live_runs, cost_usd } }: WhyReport): string {
  const trials = [
    model_calls && counted(model_calls, "model call"),
    live_runs && counted(live_runs, "live run"),
  ].filter(Boolean);
  return trials.length ? [...trials, cost_usd ? showDollars(cost_usd) : []].flat().join(", ") : "nothing";
}

export function renderWhy(report: WhyReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  page.heading(`The fault, in ${showName(report.scenario)}`);
  page.labelled(report.finding.code, report.finding.message, 2, page.chalk.red);
  page.heading("Its cause");
  page.paragraph(report.summary, 2);
  page.blank();
  page.marked(
    report.culprits.length ? culpritLines(report, page.width - 2) : causeLines(report.untested, page.width - 2),
    2,
  );
  page.blank();
  page.paragraph(`Spent: ${trialsLine(report)}.`);
  return page.toString();
}
