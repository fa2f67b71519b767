import { clip, showName } from "../core/display.js";
import { formatPath } from "../core/json.js";
import type { Cause } from "../core/schemas/replay-report.js";
import type { WhyReport } from "../core/schemas/why-report.js";
import { changesBetween } from "../engine/changes.js";
import { causeLines, trialsLine } from "./check-details.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

const MAX_LINES_IN_CHECK = 6;

/** Shows each culprit as a change. Of a tool's schema, only the fields that differ are shown. */
export function culpritLines({ culprits }: WhyReport, width: number): string[] {
  return culprits.flatMap((culprit, i) => {
    const { kind, subject, old_value, new_value } = culprit;
    if (kind !== "prompt") return causeLines(fieldsOf(culprit), width);
    const marked = (mark: string, text: unknown): string[] =>
      text
        ? String(text)
            .split("\n")
            .map((line) => clip(`${mark} ${line}`, 4 * width))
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

export function whyTitle({ finding, scenario }: WhyReport): string {
  return `What brings the ${finding.code} in ${showName(scenario)}`;
}

/** Writes the result into a check's report, which shows the finding and the whole change by itself. */
export function writeWhy(page: TerminalPage, report: WhyReport): void {
  page.heading(whyTitle(report));
  page.paragraph(report.summary, 2);
  page.marked(culpritLines(report, page.width - 2).slice(0, MAX_LINES_IN_CHECK), 2);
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
