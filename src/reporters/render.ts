import type { CreationReport, Report, SuiteReport } from "../core/schemas/report.js";
import type { Format } from "./formats.js";
import { renderJson } from "./json.js";
import { renderJunit, renderJunitNote } from "./junit.js";
import { renderMarkdown, renderPullRequest } from "./markdown.js";
import type { CommandRenderOptions } from "./options.js";
import { renderTerminal } from "./terminal.js";

/** HTML is left to the caller, so that the CLI can load its code on demand. */
type TextFormat = Exclude<Format, "html">;

const REPORTERS: Record<TextFormat, (report: Report | SuiteReport, options: CommandRenderOptions) => Iterable<string>> =
  {
    terminal: (report, options) => [renderTerminal(report, options)],
    json: renderJson,
    junit: (report, options) => [renderJunit(report, options)],
    markdown: (report, options) => [renderMarkdown(report, options)],
    pr: (report, options) => [renderPullRequest(report, options)],
  };

/** Returns the report's text in pieces. */
export function render(
  report: Report | SuiteReport,
  format: TextFormat,
  options: CommandRenderOptions,
): Iterable<string> {
  return REPORTERS[format](report, options);
}

export function renderCreated(report: CreationReport, format: TextFormat): Iterable<string> {
  if (format === "json") return renderJson(report);
  return [format === "junit" ? renderJunitNote(report.summary) : `${report.summary}\n`];
}
