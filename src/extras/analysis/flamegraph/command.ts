import { type OutputFlags, type SourceFlags, wantsJson } from "../../../cli/flags.js";
import { flamePageFile, writeFlamePage } from "../../../cli/flame-page.js";
import { EXIT, type Io } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { workspaceOf } from "../../../cli/workspace.js";
import { flameReportOf } from "../../../gate/report/flame-report.js";
import { loadSources, settingsWithSuites } from "../../../project/sources.js";
import { renderFlameReport } from "../../../reporters/flame-graph.js";

export async function flamegraph(
  sources: string[],
  flags: SourceFlags & OutputFlags & { html?: string },
  io: Io,
): Promise<number> {
  const isJson = wantsJson("flamegraph", flags);
  const workspace = workspaceOf(flags, io);
  const html = flamePageFile(flags.html, [flags.config, ...sources]);
  const report = flameReportOf(await loadSources(sources, flags, await settingsWithSuites(workspace), workspace));
  if (html) await writeFlamePage(report, html, io);
  if (isJson || !html) await printView(report, isJson, renderFlameReport, io);
  return EXIT.pass;
}
