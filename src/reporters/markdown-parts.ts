// The blocks that a Markdown report is built from.

import { counted } from "../core/display.js";
import type { CheckDetails, FindingGroup, GateChange, Report } from "../core/schemas/report.js";
import { answerLines, causeLines, failureLines } from "./check-details.js";
import { costLines } from "./cost-split.js";
import { dialogueDiff, showsDialogue } from "./dialogue.js";
import { changeLines, contextLines, divergenceTitle, shownDivergence } from "./divergence.js";
import { figureRows } from "./figures.js";
import { type FindingSection, findingSections, ownFindings, withWarningsApart } from "./findings.js";
import { gateChangeLabel, gateChangesTitle } from "./gate-changes.js";
import type { CommandRenderOptions } from "./options.js";
import { FULL } from "./room.js";
import { codeBlock, codeSpan, markdownText } from "./safe-text.js";
import { TREE_LEGEND, treeLines } from "./tree.js";

const MAX_FINDINGS = 15;
export const WIDTH = 100;

export interface Layout extends CommandRenderOptions {
  /** This is the prefix of a section's heading, such as "###". */
  level: string;
  /** A pull request comment collapses its details, and includes the culprit and the steps without being asked. */
  isComment: boolean;
}

/** A change that loosens the gate is never collapsed. */
export function gateChanges(changes: readonly GateChange[], layout: Layout): string[] {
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

export function scenario(report: Report & CheckDetails, layout: Layout): string[] {
  const limits = layout.full ? FULL : { serious: MAX_FINDINGS, warnings: MAX_FINDINGS, names: MAX_FINDINGS };
  const all = findingSections(ownFindings(report), limits);
  const [sections, deferred] = layout.isComment ? withWarningsApart(all) : [all, []];
  const { went_live = null, causes = [] } = report;
  const cause = causeBlocks(went_live, causes);
  return [
    ...findings(sections, layout),
    ...failureLines(report).map(markdownText),
    ...(cause.length ? section("Cause", cause, layout) : []),
    ...whereItDiffers(report, layout),
    ...findings(deferred, layout),
    ...report.notes.map(note),
    ...references(report, layout),
  ];
}

export function whereItDiffers(report: Report & CheckDetails, layout: Layout): string[] {
  const { culprit, attribution } = report;
  const divergence = shownDivergence(report, layout);
  const explains = layout.explain || (layout.isComment && divergence);
  return [
    ...(divergence
      ? [
          ...section(markdownText(divergenceTitle(divergence, report)), [markdownText(divergence.explanation)], layout),
          ...block([...changeLines(divergence, WIDTH), ...contextLines(divergence)], "diff"),
        ]
      : []),
    ...(showsDialogue(report, layout) ? section("Dialogue", block(dialogueDiff(report, WIDTH), "diff"), layout) : []),
    ...block(answerLines(report, WIDTH), "diff"),
    ...(explains && culprit ? section("Why", culprit.explanation.split("\n").map(markdownText), layout) : []),
    ...(attribution?.found ? section("Where runs fail", [markdownText(attribution.explanation)], layout) : []),
  ];
}

/** Gives the steps, the figures and the rules, which a comment folds. */
export function references(report: Report, layout: Layout): string[] {
  const hasTree = layout.tree || (layout.isComment && shownDivergence(report, layout));
  const rules = report.rules.map(
    ({ code, description, source }) => `- ${codeSpan(code)}: ${markdownText(`${description} (${source})`)}`,
  );
  return [
    ...(hasTree
      ? detail("Steps", codeBlock([`# ${TREE_LEGEND}`, ...treeLines(report.step_diffs, WIDTH)], "diff"), layout)
      : []),
    ...detail("Figures", table(figureRows(report)), layout),
    ...detail("Rules", rules.join("\n"), layout),
  ];
}

export function causeBlocks(wentLive: string | null, causes: Required<CheckDetails>["causes"]): string[] {
  return [...(wentLive ? [markdownText(wentLive)] : []), ...block(causeLines(causes, WIDTH), "diff")];
}

export function block(lines: readonly string[], language: string): string[] {
  return lines.length ? [codeBlock(lines, language)] : [];
}

/** `contextOf` says where a finding is, and gives further lines about it. */
export function findings(
  sections: readonly FindingSection[],
  layout: Layout,
  contextOf: (group: FindingGroup) => { where: string; lines: string[] } = () => ({ where: "", lines: [] }),
): string[] {
  const item = (group: FindingGroup): string[] => {
    const [{ finding }, { where, lines }] = [group, contextOf(group)];
    const [label, message] = [`- **${codeSpan(finding.code)}**`, markdownText(finding.message)];
    return [
      ...(where ? [`${label} ${markdownText(where)}`, `  - ${message}`] : [`${label} ${message}`]),
      ...[...costLines(finding), ...lines].map((line) => `  - ${markdownText(line)}`),
    ];
  };
  return sections.flatMap(({ title, groups, rest }) =>
    section(title, [groups.flatMap(item).join("\n"), markdownText(rest ?? "")].filter(Boolean), layout),
  );
}

export function section(title: string, blocks: readonly string[], { level }: Layout): string[] {
  return [`${level} ${title}`, ...blocks];
}

/** The title is not escaped, so it must be agentdiff's own text. */
export function detail(title: string, content: string, layout: Layout): string[] {
  return layout.isComment
    ? [`<details><summary>${title}</summary>\n\n${content}\n\n</details>`]
    : section(title, [content], layout);
}

export function note(text: string): string {
  return `> **Note:** ${markdownText(text)}`;
}

/** The cells are not escaped, so they must be agentdiff's own text or already safe. */
function table([header, ...rows]: readonly string[][]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [header!, header!.map((_, column) => (column ? "--:" : "---")), ...rows].map(line).join("\n");
}
