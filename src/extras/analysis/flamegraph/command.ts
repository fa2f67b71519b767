import { type OutputFlags, wantsJson } from "../../../cli/flags.js";
import { EXIT, type Io, tell } from "../../../cli/io.js";
import { outputFile } from "../../../cli/output.js";
import { printView } from "../../../cli/view.js";
import { UserError } from "../../../core/errors.js";
import type { FlameReport } from "../../../core/schemas/insights.js";
import { REPORT_VERSION } from "../../../core/versions.js";
import { flameGraphOf } from "../../../engine/route-tree.js";
import type { Evidence } from "../../../gate/evidence.js";
import { loadSources, type SourceFlags, settingsWithSuites } from "../../../project/sources.js";
import { writeWhole } from "../../../project/store/write.js";
import { renderFlameReport } from "../../../reporters/flame-graph.js";

export async function flamegraph(
  sources: string[],
  flags: SourceFlags & OutputFlags & { html?: string },
  io: Io,
): Promise<number> {
  const isJson = wantsJson("flamegraph", flags);
  const html = pageFile(flags.html, [flags.config, ...sources]);
  const report = flameReport(await loadSources(sources, flags, await settingsWithSuites(flags, io), io));
  if (html) await writeFlamePage(report, html, io);
  if (isJson || !html) await printView(report, isJson, renderFlameReport, io);
  return EXIT.pass;
}

export function pageFile(html: string | undefined, inputs: readonly (string | undefined)[]): string | undefined {
  // Otherwise `--html results.json`, with the file's name forgotten, would overwrite those runs.
  if (html !== undefined && !/\.html?$/i.test(html))
    throw new UserError(`--html ${html}: name a file that ends in .html.`);
  return outputFile({ out: html }, inputs);
}

export function flameReport(suite: ReadonlyMap<string, Evidence>): FlameReport {
  const scenarios = [...suite].map(([name, { runs }]) => ({ name, ...flameGraphOf(runs) }));
  return { kind: "agentdiff_flame_graph", schema_version: REPORT_VERSION, scenarios };
}

export async function writeFlamePage(report: FlameReport, file: string, io: Io): Promise<void> {
  await writeWhole(file, [(await import("../../../reporters/html/flame-page.js")).renderFlamePage(report)]);
  tell(io, `The flame graph is in ${file}.`);
}
