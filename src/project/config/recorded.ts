// A baseline that was recorded from the command line is a scenario too: its cassette says how to run it.
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { scenariosIn } from "../../gate/policy.js";
import { scenarioNameOf } from "../store/folders.js";
import { recordedLaunch } from "../store/recordings.js";
import { isOfPack, newScenario, type Project } from "./project.js";

/** Maps name to path for each baseline in `baselines/` that belongs to no runnable scenario. */
export function baselinesWithoutScenario({ root, scenarios }: Project): Map<string, string> {
  const folder = join(root, "baselines");
  const names = new Set(scenarios.map(({ name }) => name.normalize()));
  const paths = globSync("*.envelope.json", { cwd: folder }).sort();
  const all = paths.map((file) => [scenarioNameOf(file), join(folder, file)] as const);
  return new Map(all.filter(([name]) => !names.has(name)));
}

/**
 * Makes scenarios of the recorded baselines, but only in a project that defines none. Otherwise, removing a scenario
 * from the config would not stop it from running.
 */
export async function withRecordedScenarios(project: Project): Promise<Project> {
  if (project.scenarios.length) return project;
  const scenarios: Project["scenarios"] = [];
  for (const [name, path] of baselinesWithoutScenario(project)) {
    // A pack's scenario would run here without the pack's expectations.
    if (isOfPack(name, project.settings)) continue;
    const cassette = await recordedLaunch(path);
    // A cassette holds too little of a service or a conversation to run it.
    if (!cassette || "service" in cassette.agent || cassette.turns) continue;
    const scenario = newScenario(project.root, name, cassette.agent, scenariosIn(project.settings).get(name) ?? {});
    const input = scenario.input ?? cassette.input;
    withErrorPlace(relative(".", path), () => refuseRedacted(cassette.agent, holdsStandIn(input ?? "")));
    scenarios.push({ ...scenario, cwd: cassette.cwd, input });
  }
  return { ...project, scenarios };
}

export function refuseRedacted(
  agent: Cassette["agent"],
  lacksInput: boolean | undefined,
  fix = "in a [scenario.NAME] table",
): void {
  if ("command" in agent && holdsStandIn(String(agent.command)))
    throw new UserError(`its command held a secret, which was not stored. Give the command ${fix}.`);
  if (lacksInput) throw new UserError(`its input was redacted or hashed, and so is not stored. Give the input ${fix}.`);
}
