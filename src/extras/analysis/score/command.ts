import { type OutputFlags, wantsJson } from "../../../cli/flags.js";
import { EXIT, type Io } from "../../../cli/io.js";
import { printView } from "../../../cli/view.js";
import { expectationsOf } from "../../../core/schemas/expectations.js";
import { scenariosIn } from "../../../gate/policy.js";
import { loadSources, type SourceFlags, settingsWithSuites } from "../../../project/sources.js";
import { type Ceilings, scoreReport } from "./report.js";
import { renderScore } from "./reporter.js";

interface ScoreFlags extends SourceFlags, OutputFlags {
  costCeiling?: number;
  latencyCeiling?: number;
}

export async function score(sources: string[], flags: ScoreFlags, io: Io): Promise<number> {
  const isJson = wantsJson("score", flags);
  const settings = await settingsWithSuites(flags, io);
  const tables = scenariosIn(settings);
  const ceilingsOf = (name: string): Ceilings => {
    const { max_cost, max_latency_ms } = expectationsOf(tables.get(name) ?? {});
    return { cost: flags.costCeiling ?? max_cost, latency: flags.latencyCeiling ?? max_latency_ms };
  };
  await printView(scoreReport(await loadSources(sources, flags, settings, io), ceilingsOf), isJson, renderScore, io);
  return EXIT.pass;
}
