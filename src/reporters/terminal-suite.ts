// Writes the body of a suite's terminal report, within the room that it is given.

import { showName } from "../core/display.js";
import type { FindingGroup, ScenarioReport } from "../core/schemas/report.js";
import { causeLines, failureLines } from "./check-details.js";
import { findingSections, ownFindings } from "./findings.js";
import type { RenderOptions } from "./options.js";
import { AMPLE, FULL, type Room } from "./room.js";
import type { SuiteOutline } from "./suite.js";
import { TerminalPage } from "./terminal-page.js";
import { writeFindings, writeSteps } from "./terminal-scenario.js";

export function writeSuite(page: TerminalPage, outline: SuiteOutline, options: RenderOptions, room: Room): void {
  const named = options.full ? Number.POSITIVE_INFINITY : undefined;
  writeFindings(page, outline.findings(room), (group) => ({
    where: outline.where(group, named),
    lines: outline.remarks(group, room),
  }));
  writeErrors(page, outline, room, named);
  writeCauses(page, outline, room, named);
  const examples = outline.examples(room);
  for (const example of examples)
    writeExample(page, example, options.full ? "" : outline.roleOf(example), () => {
      if (options.full && outline.notable.length > 1) writeFindings(page, findingSections(ownFindings(example), room));
      for (const line of page.fitted(failureLines(example), room.block)) page.paragraph(line, 2, String, 2);
      writeSteps(page, example, options, room);
    });
  page.blank();
  for (const sentence of outline.passed(room)) page.paragraph(sentence, 0, String, 2);
  const notes = outline.notes(room);
  page.notes(notes.shown);
  if (notes.left || examples.length < outline.notable.filter(({ kind }) => kind === "agentdiff_report").length)
    page.isShortened = true;
}

function writeExample(page: TerminalPage, { status, name }: ScenarioReport, role: string, writeBody: () => void): void {
  const title = `${status.toUpperCase()} ${showName(name)}${role && `, ${role}`} `;
  page.titled(title.padEnd(page.width, "-"), page.statusPaint(status), writeBody);
}

function writeErrors(page: TerminalPage, outline: SuiteOutline, room: Room, named: number | undefined): void {
  const { shown, rest } = outline.errors(room);
  if (shown.length) page.blank();
  for (const error of shown) {
    const [name, ...others] = error.scenarios;
    const [label, where] = others.length ? ["ERROR", outline.where(error, named)] : [`ERROR ${showName(name!)}`, ""];
    page.labelled(label, error.summary, 0, page.statusPaint("error"), where);
    // Errors tend to have one reason, so with little room only the first gets its details.
    const most = error === shown[0] || room.block >= AMPLE.block ? room.block : 0;
    for (const line of page.fitted(error.details, most)) {
      // The agent's own output is not wrapped.
      if (line.startsWith("  | ")) page.line(line, 2, page.chalk.dim);
      else page.paragraph(line, 2, page.chalk.dim, 2);
    }
  }
  if (rest) page.rest(rest);
}

function writeCauses(page: TerminalPage, outline: SuiteOutline, room: Room, named?: number): void {
  const { shown, rest } = outline.causes(room);
  let heading: string | undefined;
  for (const group of shown) {
    const title = `Cause ${outline.where(group, named)}`.trimEnd();
    if (title !== heading) page.heading(title);
    heading = title;
    if (group.went_live) page.paragraph(group.went_live, 2);
    page.marked(page.fitted(causeLines(group.cause ? [group.cause] : [], page.width - 2), room.block), 2);
  }
  if (rest && !heading) page.heading("Cause");
  if (rest) page.rest(rest);
}

/** Renders findings that scenarios share, for a reviewer to decide on. One alone gets a worked example. */
export function renderGroups(groups: readonly FindingGroup[], outline: SuiteOutline, options: RenderOptions): string {
  const page = new TerminalPage(options);
  // To accept a finding accepts it in all of its scenarios, so the reviewer must see every value.
  const room = { ...AMPLE, warnings: 10, variants: FULL.variants, block: 10 };
  writeFindings(page, findingSections(groups, room), (group) => ({
    where: outline.where(group),
    lines: outline.remarks(group, { ...room, examples: 0 }),
  }));
  const example = groups.length === 1 && outline.exampleOf(groups[0]!);
  if (example) writeExample(page, example, "", () => writeSteps(page, example, options, room));
  return page.toString();
}

/** Renders the causes that the scenarios share, or nothing if they have none. */
export function renderCauses(outline: SuiteOutline, options: RenderOptions): string {
  const page = new TerminalPage(options);
  writeCauses(page, outline, AMPLE);
  return page.toString().trim() && page.toString();
}
