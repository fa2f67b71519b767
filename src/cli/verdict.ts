// How `diff`, `check` and `merge` end: with a report and an exit code.
import type { Report, SuiteReport } from "../model/report.js";
import type { Settings } from "../model/settings.js";
import { type Format, parseFormat } from "../reporters/formats.js";
import type { CommandRenderOptions } from "../reporters/options.js";
import { render } from "../reporters/render.js";
import type { OutputFlags } from "./flags.js";
import { EXIT, type Io, tell, wantsColor } from "./io.js";
import { deliver } from "./output.js";

export interface ReportFlags extends OutputFlags {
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
  { explain, tree }: ReportFlags,
  io: Io,
): Promise<void> {
  const look = { explain, tree, color: !out && wantsColor(io), columns: out ? undefined : io.stdout.columns };
  await deliver(render(report, format, { ...options, ...look }), out, io);
  if (out) tell(io, `${report.status.toUpperCase()}  ${report.summary} The report is in ${out}.`);
}

export function isBlocked({ passed, status }: Report | SuiteReport, failOnInconclusive: boolean): boolean {
  return !passed || (status === "inconclusive" && failOnInconclusive);
}

export function exitCodeOf(report: Report | SuiteReport, failOnInconclusive: boolean, flags: ReportFlags): number {
  if (report.status === "error") return EXIT.couldNotRun;
  return isBlocked(report, failOnInconclusive) && flags.failOnRegression !== false ? EXIT.regression : EXIT.pass;
}
