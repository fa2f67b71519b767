// This module renders the CLI's HTML pages from JSON that the extension already has, so viewing never runs the agent.
import type { SuiteReport } from "../../../../src/core/schemas/report.js";
import { renderFlamePage } from "../../../../src/reporters/html/flame-page.js";
import { renderReportPage } from "../../../../src/reporters/html/report-page.js";
import type { Routes } from "./project.js";

export interface Page {
  title: string;
  /** The HTML has no script, and its Content-Security-Policy allows only its own style sheet. */
  html: string;
}

export function diffPage(subject: string, report: SuiteReport): Page {
  return { title: `Diff: ${subject}`, html: renderReportPage(report, {}) };
}

export function flamePage(subject: string, { graph, source }: Routes): Page {
  return { title: `Routes: ${subject} (${source})`, html: renderFlamePage(graph) };
}
