import { clip } from "../core/display.js";
import type { UserError } from "../core/errors.js";
import type { Report, SuiteReport } from "../core/schemas/report.js";
import type { WhyReport } from "../core/schemas/why-report.js";
import { closingLines } from "./check-details.js";
import { fitToSize } from "./fit.js";
import { block, gateChanges, type Layout, scenario, WIDTH } from "./markdown-parts.js";
import { suite } from "./markdown-suite.js";
import type { CommandRenderOptions } from "./options.js";
import { codeBlock, markdownText, shellWord } from "./safe-text.js";
import { culpritLines, whyTitle } from "./why.js";

/** GitHub allows 65,536 characters in a comment, and the code that posts it adds lines of its own. */
export const MAX_IN_COMMENT = 64_000;

export function renderMarkdown(report: Report | SuiteReport, options: CommandRenderOptions): string {
  return fitToSize(page(report, { ...options, level: "###", isComment: false }), Number.POSITIVE_INFINITY);
}

export function renderPullRequest(
  report: Report | SuiteReport,
  options: CommandRenderOptions,
  most = MAX_IN_COMMENT,
): string {
  return fitToSize(page(report, { ...options, level: "###", isComment: true }), most);
}

/** Renders the error of a command that ended with no verdict, or refused to run. */
export function renderProblem(title: string, { message, details }: UserError, most = MAX_IN_COMMENT): string {
  return fitToSize([`## agentdiff: ${title}`, markdownText(clip(message, 2000)), ...block(details, "text")], most);
}

export function renderNotice(title: string, sentences: readonly string[], most = MAX_IN_COMMENT): string {
  return fitToSize([`## agentdiff: ${title}`, ...sentences.map(markdownText)], most);
}

function why(found: WhyReport): string[] {
  const lines = culpritLines(found, WIDTH);
  return [
    `### ${markdownText(whyTitle(found))}`,
    markdownText(found.summary),
    ...(lines.length ? [codeBlock(lines, "diff")] : []),
  ];
}

function page(report: Report | SuiteReport, layout: Layout): string[] {
  const { next } = layout;
  return [
    `## agentdiff: ${report.status.toUpperCase()}. ${markdownText(report.summary)}`,
    ...("why" in report && report.why ? why(report.why) : []),
    ...gateChanges(report.gate_changes ?? [], layout),
    ...(report.kind === "agentdiff_suite_report" ? suite(report, layout) : scenario(report, layout)),
    ...(next ? [`Next, ${next.purpose}:\n\n${codeBlock([next.command.map(shellWord).join(" ")], "sh")}`] : []),
    ...(report.kind === "agentdiff_suite_report" ? closingLines(report).map(markdownText) : []),
  ];
}
