import { type OutputFlags, type SourceFlags, wantsJson } from "../../../cli/flags.js";
import { EXIT, type Io } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { workspaceOf } from "../../../cli/workspace.js";
import { loadEach, settingsWithSuites } from "../../../project/sources.js";
import { benchmarkReport } from "./report.js";
import { renderBenchmark } from "./reporter.js";

export async function benchmark(sources: [string, string], flags: SourceFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("benchmark", flags);
  const workspace = workspaceOf(flags, io);
  const [a, b] = await loadEach(sources, flags, await settingsWithSuites(workspace), workspace);
  await printView(benchmarkReport(a!, b!), isJson, renderBenchmark, io);
  return EXIT.pass;
}
