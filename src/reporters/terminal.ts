import type { Report, SuiteReport } from "../core/schemas/report.js";
import { closingLines } from "./check-details.js";
import { figureRows } from "./figures.js";
import { ruleLine } from "./findings.js";
import type { CommandRenderOptions } from "./options.js";
import { AMPLE, FULL, type Room, SHRINKING_ROOMS } from "./room.js";
import { localShellWord } from "./safe-text.js";
import { SuiteOutline } from "./suite.js";
import { TerminalPage } from "./terminal-page.js";
import { writeGateChanges, writeScenario } from "./terminal-scenario.js";
import { writeSuite } from "./terminal-suite.js";
import { writeWhy } from "./why.js";

/** A suite's report shrinks until it has no more lines than this. */
const SCREEN = 46;
const ONE_SCENARIO: Room = { ...FULL, serious: 8, warnings: 8, names: 8 };
/** With --explain or --tree, the reader has asked for more than a screen. */
const EXPLAINED: Room = { ...AMPLE, warnings: 8, examples: 5, gateChanges: FULL.gateChanges };

export function renderTerminal(report: Report | SuiteReport, options: CommandRenderOptions): string {
  if (report.kind !== "agentdiff_suite_report") {
    const room = options.full ? FULL : ONE_SCENARIO;
    return framed(report, options, room, (page) => {
      writeScenario(page, report, options, room);
      page.notes(report.notes);
      page.blank();
      page.table(figureRows(report));
      writeRules(page, report, options.explain);
    });
  }
  const outline = new SuiteOutline(report);
  let text = "";
  for (const room of options.full ? [FULL] : options.explain || options.tree ? [EXPLAINED] : SHRINKING_ROOMS) {
    text = framed(report, options, room, (page) => writeSuite(page, outline, options, room));
    if (text.split("\n").length - 1 <= SCREEN) break;
  }
  return text;
}

/** Puts the verdict and the changes to the gate above what `writeBody` writes, and the next step below it. */
function framed(
  report: Report | SuiteReport,
  options: CommandRenderOptions,
  room: Room,
  writeBody: (page: TerminalPage) => void,
): string {
  const page = new TerminalPage(options);
  page.heading(`${report.status.toUpperCase()}  ${report.summary}`, page.statusPaint(report.status));
  page.linesInParagraph = room.sentence;
  if ("why" in report && report.why) writeWhy(page, report.why);
  writeGateChanges(page, report.gate_changes ?? [], room);
  writeBody(page);
  if (page.isShortened) page.heading("This report is shortened. For all of it, add --full.", page.chalk.dim);
  if (options.next) {
    page.heading(`Next, ${options.next.purpose}:`);
    page.line(options.next.command.map((word) => localShellWord(word)).join(" "), 2);
  }
  page.blank();
  page.linesInParagraph = FULL.sentence;
  if (report.kind === "agentdiff_suite_report")
    for (const line of closingLines(report, Math.max(1, Math.min(8, room.passed)))) page.paragraph(line);
  return page.toString();
}

/** The user's own rules are always shown. Default and learned rules are shown only on request. */
function writeRules(page: TerminalPage, { rules }: Report, all = false): void {
  const shown = rules.filter(({ source }) => all || (source !== "default" && source !== "learned"));
  if (!shown.length) return;
  page.heading(all ? "Rules" : "Your rules");
  for (const rule of shown) page.paragraph(ruleLine(rule), 2, page.chalk.dim, 2);
}
