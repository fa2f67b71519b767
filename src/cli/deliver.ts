// How `diff`, `check` and `merge` end: with a report and an exit code.

import type { BaseFlags } from "../ci/gate-changes/since-base.js";
import type { PullRequestFlags } from "../ci/github/pull-request.js";
import type { CreationReport, Report, SuiteReport } from "../core/schemas/report.js";
import type { Settings } from "../core/schemas/settings.js";
import { isBlocked } from "../gate/status.js";
import { type Format, parseFormat } from "../reporters/formats.js";
import { renderPullRequest } from "../reporters/markdown.js";
import type { CommandRenderOptions } from "../reporters/options.js";
import { render, renderCreated } from "../reporters/render.js";
import type { OutputFlags } from "./flags.js";
import { EXIT, type Io, tell, wantsColor } from "./io.js";
import { deliver } from "./output.js";

export interface ReportFlags extends OutputFlags, PullRequestFlags, BaseFlags {
  explain?: boolean;
  tree?: boolean;
  failOnRegression?: boolean;
}

export interface Delivery extends Pick<CommandRenderOptions, "name" | "next" | "failOnInconclusive"> {
  format: Format;
  out: string | undefined;
}

export function formatOf(flags: ReportFlags, settings: Settings): Format {
  return parseFormat(flags.json ? "json" : (flags.format ?? settings.cli?.format ?? "terminal"));
}

export async function deliverVerdict(
  report: Report | SuiteReport,
  { format, out, ...options }: Delivery,
  flags: ReportFlags,
  io: Io,
): Promise<void> {
  const { explain, tree } = flags;
  const look = { explain, tree, color: !out && wantsColor(io), columns: out ? undefined : io.stdout.columns };
  if (format === "html") await deliver([(await pages()).renderReportPage(report, { ...options, ...look })], out, io);
  else await deliver(render(report, format, { ...options, ...look }), out, io);
  if (out) tell(io, `${report.status.toUpperCase()}  ${report.summary} The report is in ${out}.`);
  if (flags.pr)
    await (await import("../ci/github/pull-request.js")).post(
      (most) => renderPullRequest(report, options, most),
      flags,
      io,
    );
}

export async function deliverCreated(
  report: CreationReport,
  { format, out }: Pick<Delivery, "format" | "out">,
  io: Io,
): Promise<void> {
  await deliver(
    format === "html" ? [(await pages()).renderNoticePage(report.summary)] : renderCreated(report, format),
    out,
    io,
  );
}

function pages(): Promise<typeof import("../reporters/html/report-page.js")> {
  return import("../reporters/html/report-page.js");
}

export function exitCodeOf(
  report: Pick<Report, "passed" | "status">,
  failOnInconclusive: boolean,
  flags: ReportFlags = {},
): number {
  if (report.status === "error") return EXIT.couldNotRun;
  return isBlocked(report, failOnInconclusive) && flags.failOnRegression !== false ? EXIT.regression : EXIT.pass;
}
