import type { Report, SuiteReport } from "../../core/schemas/report.js";
import type { CommandRenderOptions } from "../options.js";
import { documentOf } from "./document.js";
import { html } from "./markup.js";
import { reportBody } from "./report-body.js";

export function renderReportPage(report: Report | SuiteReport, options: CommandRenderOptions): string {
  return documentOf(`${report.status.toUpperCase()}: ${report.summary}`, reportBody(report, options));
}

/** Renders the page of a command that had nothing to compare. */
export function renderNoticePage(summary: string): string {
  return documentOf(summary, html`<header class="verdict"><h1>${summary}</h1></header>`);
}
