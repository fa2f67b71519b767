import { counted } from "../core/display.js";
import type { ReplayReport } from "../core/schemas/replay-report.js";
import { causeLines } from "./check-details.js";
import { valueChangeLines } from "./divergence.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

const MAX_SHOWN = 6;

export function renderReplay(report: ReplayReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const { miss, never_made, changed_order, changed_output } = report;
  const paint = { pass: page.chalk.green, live: page.chalk.yellow, fail: page.chalk.red }[report.status];
  page.labelled(report.status.toUpperCase(), report.summary, 0, paint.bold);
  if (miss) {
    page.heading(miss.explanation);
    page.marked(causeLines(miss.causes, page.width - 2), 2);
  }
  if (never_made.length) {
    page.heading("Never made");
    for (const { index, description } of never_made.slice(0, MAX_SHOWN))
      page.paragraph(`Request ${index + 1}, ${description}`, 2);
    if (never_made.length > MAX_SHOWN) page.line(`… and ${counted(never_made.length - MAX_SHOWN, "more request")}`, 2);
  }
  if (changed_order || changed_output) page.heading("To review");
  if (changed_order) page.paragraph(changed_order, 2);
  if (changed_output) {
    page.marked(valueChangeLines("The output:", changed_output.old_value, changed_output.new_value, page.width - 2), 2);
  }
  return page.toString();
}
