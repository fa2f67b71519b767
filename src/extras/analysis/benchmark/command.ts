import { benchmarkReport } from "../insights/benchmark.js";
import { renderBenchmark } from "../reporters/benchmark.js";
import { type OutputFlags, wantsJson } from "./flags.js";
import { EXIT, type Io } from "./io.js";
import { loadEach, type SourceFlags, settingsWithSuites } from "./sources.js";
import { printView } from "./view.js";

export async function benchmark(sources: [string, string], flags: SourceFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("benchmark", flags);
  const [a, b] = await loadEach(sources, flags, await settingsWithSuites(flags, io), io);
  await printView(benchmarkReport(a!, b!), isJson, renderBenchmark, io);
  return EXIT.pass;
}
