import { clip, counted, showName } from "../../../core/display.js";
import type { Report } from "../../../core/schemas/report.js";
import { type Html, html } from "../../../reporters/html/markup.js";
import { reportBody } from "../../../reporters/html/report-body.js";
import { link, renderPage } from "./frame.js";

interface Side {
  scenario: string;
  label: string;
  runs: number;
}

export function renderComparisonPage(report: Report, baseline: Side, candidate: Side): string {
  const side = (role: string, { scenario, label, runs }: Side, compared: number): Html =>
    html`<span><b>${role}:</b> ${link("/runs", { scenario }, showName(scenario))}, ${clip(label, 100)}
      ${runs > 1 && ` (${compared < runs ? `the newest ${compared} of ` : ""}${counted(runs, "run")})`}</span>`;
  return renderPage(report.summary, [
    html`<p class="actions">${side("Baseline", baseline, report.baseline_runs.length)}${side("Candidate", candidate, report.candidate_runs.length)}</p>`,
    reportBody(report, {}),
  ]);
}
