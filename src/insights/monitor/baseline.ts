// A production run does not say which scenario it is, so a suite's scenarios are pooled unless the user picks one.
import { resolve } from "node:path";
import { namedScenario, type RunFile } from "../../adapters/load.js";
import { suggestion, UserError, type Warn, within } from "../../model/errors.js";
import type { AgentTrace } from "../../model/trace.js";
import { showName } from "../../model/wording.js";
import { kindOf, scenarioFiles, scenarioNameOf } from "../../store/folders.js";
import { digestOf } from "./bytes.js";
import type { Measures } from "./signals.js";

export interface Baseline {
  name: string;
  runs: Measures[];
  digest: string;
}

export async function loadBaseline(
  path: string,
  scenario: string | undefined,
  load: (path: string) => Promise<RunFile>,
  measure: (trace: AgentTrace) => Measures,
  warn: Warn,
): Promise<Baseline> {
  const scenarios: [string, AgentTrace[]][] = [];
  const files = path !== "-" && kindOf(path) === "folder" ? [...scenarioFiles(path, warn).values()].flat() : [path];
  for (const file of files) {
    const loaded = await load(file);
    const stored = loaded.envelope?.scenario;
    if (!loaded.scenarios) scenarios.push([stored && stored === scenario ? stored : scenarioNameOf(file), loaded.runs]);
    for (const name of loaded.scenarios?.keys() ?? [])
      if (name === (scenario ?? name)) scenarios.push([name, within(file, () => namedScenario(loaded, name)).runs]);
      else scenarios.push([name, []]);
  }
  const names = scenarios.map(([name]) => name);
  if (!names.length) throw new UserError(`${path}: it holds no baseline. Make one with "agentdiff record".`);
  if (scenario !== undefined && !names.includes(scenario))
    throw new UserError(`${path}: it has no scenario ${showName(scenario)}.${suggestion(scenario, names)}`);
  const runs = scenarios.flatMap(([name, traces]) => (name === (scenario ?? name) ? traces.map(measure) : []));
  // A cost is left out where there are tokens, since a new price table would make it another baseline.
  const facts = runs.map((run) => [
    run.success,
    run.tokens ?? run.cost,
    run.latency,
    run.errors,
    [...(run.tools ?? [])],
  ]);
  return { name: scenario ?? scenarioNameOf(resolve(path)), runs, digest: digestOf([JSON.stringify(facts)]) };
}
