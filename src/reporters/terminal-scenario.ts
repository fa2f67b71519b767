// Writes the parts of a terminal report: changes to the gate, findings, a cause, and a scenario's steps.

import { counted, showNumber } from "../core/display.js";
import type { CheckDetails, FindingGroup, GateChange, Report } from "../core/schemas/report.js";
import { answerLines, causeLines, failureLines } from "./check-details.js";
import { costLines } from "./cost-split.js";
import { dialogueDiff, showsDialogue } from "./dialogue.js";
import { changeLines, contextLines, divergenceTitle, shownDivergence } from "./divergence.js";
import { type FindingSection, findingSections, ownFindings } from "./findings.js";
import { gateChangeLabel, gateChangesTitle } from "./gate-changes.js";
import type { RenderOptions } from "./options.js";
import type { Room } from "./room.js";
import type { TerminalPage } from "./terminal-page.js";
import { TREE_LEGEND, treeLines } from "./tree.js";

/** With less room than this for a block, the answer is left to the findings that are about it. */
const ROOM_FOR_ANSWER = 10;

export function writeGateChanges(page: TerminalPage, changes: readonly GateChange[], room: Room): void {
  if (changes.length) page.heading(gateChangesTitle(changes));
  for (const change of changes.slice(0, room.gateChanges)) {
    page.labelled(gateChangeLabel(change), change.message, 2, change.loosens ? page.chalk.red : page.chalk.yellow);
    for (const line of page.fitted(change.details, room.block)) page.paragraph(line, 4, String, 2);
  }
  const left = changes.slice(room.gateChanges);
  const loosening = showNumber(left.filter(({ loosens }) => loosens).length);
  if (left.length) page.rest(`Not shown: ${counted(left.length, "change")}, with ${loosening} that loosen it.`);
}

/** `contextOf` says where a finding is, and gives further lines about it. */
export function writeFindings(
  page: TerminalPage,
  sections: readonly FindingSection[],
  contextOf: (group: FindingGroup) => { where: string; lines: string[] } = () => ({ where: "", lines: [] }),
): void {
  for (const { title, kind, groups, rest } of sections) {
    page.heading(title);
    for (const group of groups) {
      const [{ finding }, { where, lines }] = [group, contextOf(group)];
      page.labelled(finding.code, finding.message, 2, kind === "blocking" ? page.chalk.red : page.chalk.yellow, where);
      for (const line of [...costLines(finding), ...lines]) page.paragraph(line, 4);
    }
    if (rest) page.rest(rest);
  }
}

export function writeScenario(
  page: TerminalPage,
  report: Report & CheckDetails,
  options: RenderOptions,
  room: Room,
): void {
  const { went_live, causes = [] } = report;
  writeFindings(page, findingSections(ownFindings(report), room));
  for (const line of failureLines(report)) page.paragraph(line, 2, String, 2);
  if (went_live || causes.length) page.heading("Cause");
  if (went_live) page.paragraph(went_live, 2);
  page.marked(causeLines(causes, page.width - 2), 2);
  writeSteps(page, report, options, room);
}

/** Writes where the two runs of a scenario's report differ, and what else the options ask for. */
export function writeSteps(
  page: TerminalPage,
  report: Report & CheckDetails,
  options: RenderOptions,
  room: Room,
): void {
  const [divergence, width] = [shownDivergence(report, options), page.width - 2];
  if (divergence) {
    page.heading(divergenceTitle(divergence, report));
    page.paragraph(divergence.explanation, 2);
    page.marked(page.fitted(changeLines(divergence, width), room.block), 2);
    for (const line of contextLines(divergence)) page.paragraph(line, 2, page.chalk.dim, 2);
  }
  if (showsDialogue(report, options)) {
    page.heading("Dialogue");
    page.marked(page.fitted(dialogueDiff(report, width), room.block), 2);
  }
  const answers = room.block < ROOM_FOR_ANSWER ? [] : answerLines(report, width);
  if (answers.length) page.blank();
  page.marked(page.fitted(answers, room.block), 2);
  if (options.explain && report.culprit) {
    page.heading("Why");
    for (const sentence of report.culprit.explanation.split("\n")) page.paragraph(sentence, 2);
  }
  if (report.attribution?.found) {
    page.heading("Where runs fail");
    page.paragraph(report.attribution.explanation, 2);
  }
  if (options.tree) {
    page.heading(`Steps (${TREE_LEGEND})`);
    page.marked(treeLines(report.step_diffs, width), 2);
  }
}
