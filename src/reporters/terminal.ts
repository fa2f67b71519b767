import { showName } from "../core/display.js";
import type { CheckDetails, Finding, GateChange, Report, SuiteReport } from "../core/schemas/report.js";
import { answerLines, causeLines, closingLines, failureLines } from "./check-details.js";
import { costLines } from "./cost-split.js";
import { dialogueDiff, showsDialogue } from "./dialogue.js";
import { changeLines, contextLines, divergenceTitle, showsDivergence } from "./divergence.js";
import { figureRows } from "./figures.js";
import { ruleLine, selectFindings } from "./findings.js";
import { gateChangeLabel, gateChangesTitle } from "./gate-changes.js";
import type { CommandRenderOptions } from "./options.js";
import { localShellWord } from "./safe-text.js";
import { briefLine, outline } from "./suite.js";
import { TerminalPage } from "./terminal-page.js";
import { TREE_LEGEND, treeLines } from "./tree.js";

const MAX_FINDINGS = 8;

export function renderTerminal(report: Report | SuiteReport, options: CommandRenderOptions): string {
  const page = new TerminalPage(options);
  page.heading(`${report.status.toUpperCase()}  ${report.summary}`, page.statusPaint(report.status));
  writeGateChanges(page, report.gate_changes ?? []);
  if (report.kind === "agentdiff_suite_report") writeSuite(page, report, options);
  else {
    writeScenario(page, report, options);
    page.notes(report.notes);
    page.blank();
    page.table(figureRows(report));
    writeRules(page, report, options.explain);
  }
  if (options.next) {
    page.heading(`Next, ${options.next.purpose}:`);
    page.line(options.next.command.map((word) => localShellWord(word)).join(" "), 2);
  }
  page.blank();
  if (report.kind === "agentdiff_suite_report") for (const line of closingLines(report)) page.paragraph(line);
  return page.toString();
}

function writeGateChanges(page: TerminalPage, changes: readonly GateChange[]): void {
  if (changes.length) page.heading(gateChangesTitle(changes));
  for (const change of changes) {
    page.labelled(gateChangeLabel(change), change.message, 2, change.loosens ? page.chalk.red : page.chalk.yellow);
    for (const line of change.details) page.paragraph(line, 4, String, 2);
  }
}

function writeSuite(page: TerminalPage, report: SuiteReport, options: CommandRenderOptions): void {
  const { detailed, brief, rest, notes, detailsOf } = outline(report);
  const writeBriefly = (scenarios: typeof brief): void => {
    page.blank();
    for (const scenario of scenarios) {
      page.labelled(
        `${scenario.status.toUpperCase()} ${showName(scenario.name)}`,
        briefLine(scenario),
        0,
        page.statusPaint(scenario.status),
      );
      for (const line of detailsOf(scenario)) {
        // The agent's own output is not wrapped.
        if (line.startsWith("  | ")) page.line(line, 2, page.chalk.dim);
        else page.paragraph(line, 2, page.chalk.dim, 2);
      }
      if (scenario.kind !== "agentdiff_report") page.marked(causeLines(scenario.causes ?? [], page.width - 2), 2);
    }
  };
  writeFindings(page, report);
  writeBriefly(brief.filter(({ status }) => status === "error"));
  for (const scenario of detailed) {
    page.heading(
      `${scenario.status.toUpperCase()} ${showName(scenario.name)} `.padEnd(page.width, "-"),
      page.statusPaint(scenario.status),
    );
    writeScenario(page, scenario, options);
  }
  if (detailed.length) page.heading("-".repeat(page.width), page.chalk.dim);
  writeBriefly(brief.filter(({ status }) => status !== "error"));
  page.blank();
  for (const sentence of rest) page.paragraph(sentence, 0, String, 2);
  page.notes(notes);
}

function writeScenario(page: TerminalPage, report: Report & CheckDetails, options: CommandRenderOptions): void {
  writeFindings(page, report);
  for (const line of failureLines(report)) page.paragraph(line, 2, String, 2);
  writeCause(page, report);
  if (showsDivergence(report, options)) {
    const divergence = report.first_divergence;
    page.heading(divergenceTitle(divergence));
    page.paragraph(divergence.explanation, 2);
    page.marked(changeLines(divergence, page.width - 2), 2);
    for (const line of contextLines(divergence)) page.paragraph(line, 2, page.chalk.dim, 2);
  }
  if (showsDialogue(report, options)) {
    page.heading("Dialogue");
    page.marked(dialogueDiff(report, page.width - 2), 2);
  }
  const answers = answerLines(report, page.width - 2);
  if (answers.length) page.blank();
  page.marked(answers, 2);
  if (options.explain && report.culprit) {
    page.heading("Why");
    for (const sentence of report.culprit.explanation.split("\n")) page.paragraph(sentence, 2);
  }
  if (report.attribution) {
    page.heading("Where runs fail");
    page.paragraph(report.attribution.explanation, 2);
  }
  if (options.tree) {
    page.heading(`Steps (${TREE_LEGEND})`);
    page.marked(treeLines(report.step_diffs, page.width - 2), 2);
  }
}

function writeCause(page: TerminalPage, { went_live, causes = [] }: CheckDetails): void {
  if (!went_live && !causes.length) return;
  page.heading("Cause");
  if (went_live) page.paragraph(went_live, 2);
  page.marked(causeLines(causes, page.width - 2), 2);
}

function writeFindings(page: TerminalPage, { violations, warnings }: Report | SuiteReport): void {
  const section = (title: string, findings: Finding[], paint: (text: string) => string): void => {
    if (!findings.length) return;
    const { shown, rest } = selectFindings(findings, MAX_FINDINGS);
    page.heading(title);
    for (const finding of shown) {
      page.labelled(finding.code, finding.message, 2, paint);
      for (const line of costLines(finding)) page.paragraph(line, 4);
    }
    if (rest) page.paragraph(rest, 2, page.chalk.dim);
  };
  section("Blocking", violations, page.chalk.red);
  section("To review", warnings, page.chalk.yellow);
}

/** The user's own rules are always shown. Default and learned rules are shown only on request. */
function writeRules(page: TerminalPage, { rules }: Report, all = false): void {
  const shown = rules.filter(({ source }) => all || (source !== "default" && source !== "learned"));
  if (!shown.length) return;
  page.heading(all ? "Rules" : "Your rules");
  for (const rule of shown) page.paragraph(ruleLine(rule), 2, page.chalk.dim, 2);
}
