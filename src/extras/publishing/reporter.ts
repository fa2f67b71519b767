import { counted, showName, showNumber, showPercent } from "../../core/display.js";
import { showEstimate } from "../../reporters/figures.js";
import type { RenderOptions } from "../../reporters/options.js";
import { TerminalPage } from "../../reporters/terminal-page.js";
import type { Verification } from "./schema.js";

export function renderVerification(view: Verification, options: RenderOptions): string {
  const { status, summary, file, sha256, checks, agent, agent_version, figures } = view;
  const page = new TerminalPage(options);
  page.heading(`${view.passed ? "VERIFIED" : "NOT VERIFIED"}  ${summary}`, page.statusPaint(status));
  page.line(file, 2);
  page.line(`sha256 ${sha256}`, 2);
  page.blank();
  for (const { name, passed, message } of checks)
    page.labelled(name.padEnd(9), message, 2, passed ? page.chalk.dim : page.chalk.red);
  page.heading([agent, agent_version].flatMap((word) => (word ? showName(word) : [])).join(" "));
  page.paragraph(
    `By its ${counted(figures.runs, "run")}: status ${figures.status}, pass rate ${showEstimate(figures.pass_rate, showPercent)}, score ${showNumber(figures.score, 1)}.`,
    2,
  );
  return page.toString();
}
