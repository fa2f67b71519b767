import { clip, counted, showName } from "../core/display.js";
import type { UserError } from "../core/errors.js";
import type { CheckDetails, Finding, GateChange, Report, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { answerLines, causeLines, closingLines, failureLines } from "./check-details.js";
import { costLines } from "./cost-split.js";
import { dialogueDiff, showsDialogue } from "./dialogue.js";
import { changeLines, contextLines, divergenceTitle, showsDivergence } from "./divergence.js";
import { figureRows } from "./figures.js";
import { selectFindings } from "./findings.js";
import { fitToSize } from "./fit.js";
import { gateChangeLabel, gateChangesTitle } from "./gate-changes.js";
import type { CommandRenderOptions } from "./options.js";
import { codeBlock, codeSpan, markdownText, shellWord } from "./safe-text.js";
import { briefLine, outline } from "./suite.js";
import { TREE_LEGEND, treeLines } from "./tree.js";

const MAX_FINDINGS = 15;
const WIDTH = 100;
/** GitHub allows 65,536 characters in a comment, and the code that posts it adds lines of its own. */
export const MAX_IN_COMMENT = 64_000;

interface Layout extends CommandRenderOptions {
  /** This is the prefix of a section's heading, such as "###". */
  level: string;
  /** A pull request comment collapses its details, and includes the culprit and the steps without being asked. */
  isComment: boolean;
}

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

function page(report: Report | SuiteReport, layout: Layout): string[] {
  const { next } = layout;
  return [
    `## agentdiff: ${report.status.toUpperCase()}. ${markdownText(report.summary)}`,
    ...gateChanges(report.gate_changes ?? [], layout),
    ...(report.kind === "agentdiff_suite_report" ? suite(report, layout) : scenario(report, report.notes, layout)),
    ...(next ? [`Next, ${next.purpose}:\n\n${codeBlock([next.command.map(shellWord).join(" ")], "sh")}`] : []),
    ...(report.kind === "agentdiff_suite_report" ? closingLines(report).map(markdownText) : []),
  ];
}

/** A change that loosens the gate is never collapsed. */
function gateChanges(changes: readonly GateChange[], layout: Layout): string[] {
  if (!changes.length) return [];
  const list = (some: readonly GateChange[]): string =>
    some
      .flatMap((change) => [
        `- **${gateChangeLabel(change)}** ${markdownText(change.message)}`,
        ...change.details.map((line) => `  - ${markdownText(line)}`),
      ])
      .join("\n");
  const open = layout.isComment ? Math.max(MAX_FINDINGS, changes.filter(({ loosens }) => loosens).length) : undefined;
  const rest = changes.slice(open ?? changes.length);
  const more = rest.length ? detail(counted(rest.length, "more change"), list(rest), layout) : [];
  return section(gateChangesTitle(changes), [list(changes.slice(0, open)), ...more], layout);
}

function suite(report: SuiteReport, layout: Layout): string[] {
  const { detailed, brief, rest, notes, detailsOf } = outline(report);
  const label = ({ status, name }: { status: string; name: string }): string =>
    `${status.toUpperCase()} ${codeSpan(showName(name))}`;
  const item = (one: ScenarioReport): string => {
    const causes = one.kind === "agentdiff_report" ? [] : causeLines(one.causes ?? [], WIDTH);
    const blocks = [...block(detailsOf(one), "text"), ...block(causes, "diff")];
    const lines = [
      `- **${label(one)}**: ${markdownText(briefLine(one))}`,
      ...blocks.flatMap((text) => text.split("\n")),
    ];
    return lines.join("\n  ");
  };
  const briefly = (scenarios: typeof brief): string[] => (scenarios.length ? [scenarios.map(item).join("\n")] : []);
  return [
    ...findings("Blocking", report.violations, layout),
    ...findings("To review", report.warnings, layout),
    ...briefly(brief.filter(({ status }) => status === "error")),
    ...detailed.flatMap((one) => [`### ${label(one)}`, ...scenario(one, [], { ...layout, level: "####" })]),
    ...(detailed.length ? ["---"] : []),
    ...briefly(brief.filter(({ status }) => status !== "error")),
    ...rest.map(markdownText),
    ...notes.map(note),
  ];
}

function scenario(report: Report & CheckDetails, notes: readonly string[], layout: Layout): string[] {
  const { first_divergence: first, culprit, attribution } = report;
  const differs = showsDivergence(report, layout);
  const changes = differs ? [...changeLines(first, WIDTH), ...contextLines(first)] : [];
  const explains = layout.explain || (layout.isComment && differs);
  const hasTree = layout.tree || (layout.isComment && differs);
  const rules = report.rules.map(
    ({ code, description, source }) => `- ${codeSpan(code)}: ${markdownText(`${description} (${source})`)}`,
  );
  const toReview = findings("To review", report.warnings, layout);
  // In a comment, only blocking findings come between the verdict and its cause. Warnings move further down.
  const defersWarnings = layout.isComment && report.violations.length > 0;
  return [
    ...findings("Blocking", report.violations, layout),
    ...(defersWarnings ? [] : toReview),
    ...failureLines(report).map(markdownText),
    ...cause(report, layout),
    ...(differs ? section(markdownText(divergenceTitle(first)), [markdownText(first.explanation)], layout) : []),
    ...block(changes, "diff"),
    ...(showsDialogue(report, layout) ? section("Dialogue", block(dialogueDiff(report, WIDTH), "diff"), layout) : []),
    ...block(answerLines(report, WIDTH), "diff"),
    ...(explains && culprit ? section("Why", culprit.explanation.split("\n").map(markdownText), layout) : []),
    ...(attribution ? section("Where runs fail", [markdownText(attribution.explanation)], layout) : []),
    ...(defersWarnings ? toReview : []),
    ...notes.map(note),
    ...(hasTree
      ? detail("Steps", codeBlock([`# ${TREE_LEGEND}`, ...treeLines(report.step_diffs, WIDTH)], "diff"), layout)
      : []),
    ...detail("Figures", table(figureRows(report)), layout),
    ...detail("Rules", rules.join("\n"), layout),
  ];
}

function cause({ went_live, causes = [] }: CheckDetails, layout: Layout): string[] {
  const blocks = [...(went_live ? [markdownText(went_live)] : []), ...block(causeLines(causes, WIDTH), "diff")];
  return blocks.length ? section("Cause", blocks, layout) : [];
}

function block(lines: readonly string[], language: string): string[] {
  return lines.length ? [codeBlock(lines, language)] : [];
}

function findings(title: string, all: readonly Finding[], layout: Layout): string[] {
  const { shown, rest } = selectFindings(all, MAX_FINDINGS);
  const items = shown.flatMap((finding) => [
    `- **${codeSpan(finding.code)}** ${markdownText(finding.message)}`,
    ...costLines(finding).map((line) => `  - ${markdownText(line)}`),
  ]);
  return all.length ? section(title, [items.join("\n"), ...(rest ? [markdownText(rest)] : [])], layout) : [];
}

function section(title: string, blocks: readonly string[], { level }: Layout): string[] {
  return [`${level} ${title}`, ...blocks];
}

function detail(title: string, content: string, layout: Layout): string[] {
  return layout.isComment
    ? [`<details><summary>${title}</summary>\n\n${content}\n\n</details>`]
    : section(title, [content], layout);
}

function note(text: string): string {
  return `> **Note:** ${markdownText(text)}`;
}

/** The cells are not escaped, so they must be agentdiff's own text or already safe. */
function table([header, ...rows]: readonly string[][]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [header!, header!.map((_, column) => (column ? "--:" : "---")), ...rows].map(line).join("\n");
}
