import { type OutputFlags, type SourceFlags, wantsJson } from "../../../cli/flags.js";
import { EXIT, type Io } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { workspaceOf } from "../../../cli/workspace.js";
import { loadSources, settingsWithSuites } from "../../../project/sources.js";
import { scoreReport } from "./report.js";
import { renderScore } from "./reporter.js";

interface ScoreFlags extends SourceFlags, OutputFlags {
  costCeiling?: number;
  latencyCeiling?: number;
}

export async function score(sources: string[], flags: ScoreFlags, io: Io): Promise<number> {
  const isJson = wantsJson("score", flags);
  const workspace = workspaceOf(flags, io);
  const settings = await settingsWithSuites(workspace);
  const suite = await loadSources(sources, flags, settings, workspace);
  const report = scoreReport(suite, settings, { cost: flags.costCeiling, latency: flags.latencyCeiling });
  await printView(report, isJson, renderScore, io);
  return EXIT.pass;
}
