// Ends `diff`, `check` and `merge` with a report and an exit code.

import type { BaseOptions } from "../ci/gate-changes/since-base.js";
import type { PullRequest } from "../ci/github/pull-request.js";
import type { CreationReport, Report, SuiteReport } from "../core/schemas/report.js";
import type { Settings } from "../core/schemas/settings.js";
import { isBlocked } from "../gate/verdict/status.js";
import { type Format, parseFormat } from "../reporters/formats.js";
import { renderPullRequest } from "../reporters/markdown.js";
import type { CommandRenderOptions } from "../reporters/options.js";
import { render, renderCreated } from "../reporters/render.js";
import type { InputFlags, OutputFlags } from "./flags.js";
import { EXIT, type Io, jobLogOf, tell, wantsColor } from "./io.js";
import { deliver, outputFile } from "./output.js";
import { workspaceOf } from "./workspace.js";

export interface ReportFlags extends InputFlags, OutputFlags, BaseOptions {
  explain?: boolean;
  tree?: boolean;
  full?: boolean;
  failOnRegression?: boolean;
  pr?: number;
  prKey?: string;
}

/** Where a report goes, and in which format. A command settles this first, so that a bad flag wastes no paid run. */
export interface Destination {
  format: Format;
  /** The report goes to stdout unless this names a file. */
  out: string | undefined;
}

export function formatOf(flags: ReportFlags, settings: Settings): Format {
  return parseFormat(flags.json ? "json" : (flags.format ?? settings.cli?.format ?? "terminal"));
}

/** `inputs` are the files that the command reads, which the report must not overwrite. */
export function destinationOf(flags: ReportFlags, settings: Settings, inputs: readonly string[]): Destination {
  return { format: formatOf(flags, settings), out: outputFile(flags, [flags.config, ...inputs]) };
}

export async function deliverVerdict(
  report: Report | SuiteReport,
  { format, out, ...options }: Destination & Pick<CommandRenderOptions, "name" | "next" | "failOnInconclusive">,
  flags: ReportFlags,
  io: Io,
): Promise<void> {
  const { explain, tree, full } = flags;
  const style = { explain, tree, full, color: !out && wantsColor(io), columns: out ? undefined : io.stdout.columns };
  if (format === "html") await deliver([(await pages()).renderReportPage(report, { ...options, ...style })], out, io);
  else await deliver(render(report, format, { ...options, ...style }), out, io);
  if (out) tell(io, `${report.status.toUpperCase()}  ${report.summary} The report is in ${out}.`);
  await (await pullRequestOf(flags, io))?.post((maxLength) => renderPullRequest(report, options, maxLength));
}

export async function deliverCreated(
  report: CreationReport,
  { format, out }: Destination,
  flags: ReportFlags,
  io: Io,
): Promise<void> {
  await deliver(
    format === "html" ? [(await pages()).renderNoticePage(report.summary)] : renderCreated(report, format),
    out,
    io,
  );
  await (await pullRequestOf(flags, io))?.postNotice("no baseline", report.summary);
}

function pages(): Promise<typeof import("../reporters/html/report-page.js")> {
  return import("../reporters/html/report-page.js");
}

/** Resolves to the pull request that --pr names. Without the flag, the GitHub client is never loaded. */
export async function pullRequestOf(flags: ReportFlags, io: Io): Promise<PullRequest | undefined> {
  if (!flags.pr) return undefined;
  const { PullRequest } = await import("../ci/github/pull-request.js");
  return new PullRequest(flags.pr, flags.prKey, workspaceOf(flags, io), jobLogOf(io));
}

export function exitCodeOf(
  report: Pick<Report, "passed" | "status">,
  failOnInconclusive: boolean,
  flags: ReportFlags = {},
): number {
  if (report.status === "error") return EXIT.couldNotRun;
  return isBlocked(report, failOnInconclusive) && flags.failOnRegression !== false ? EXIT.regression : EXIT.pass;
}
