// A pack's cases are tasks with no agent. The project gives them one.

import { showName } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { formatPath } from "../../core/json.js";
import type { Agent } from "../../core/schemas/cassette.js";
import { scenariosIn } from "../../gate/policy.js";
import { agentOf } from "../../project/config/agent.js";
import { mergeSettings } from "../../project/config/merge.js";
import { newScenario, type Project, refuseClashes, type Scenario } from "../../project/config/project.js";
import { parseSuite, type SuiteCase } from "../../project/config/suites.js";
import { readText } from "../../project/store/read.js";
import { type Pack, packNamed } from "./manifest.js";

/** Reads the cases of a pack's suites, and names each PACK.CASE. */
export function casesOf({ name, suites }: Pack): SuiteCase[] {
  const cases = suites.flatMap((file) => parseSuite(file, readText(file), { needsAgent: false }));
  const names = new Set<string>();
  return cases.map((one) => {
    if (one.settings.agent ?? one.settings.command ?? one.settings.service)
      throw new UserError(`${one.file}: a pack's suite runs the project's agent. Take out its agent or command.`);
    if (one.settings.cases !== undefined)
      throw new UserError(`${one.file}: a pack's case cannot have a data set. Write each row as a case.`);
    if (names.size === names.add(one.name).size)
      throw new UserError(`${one.file}: another suite of the pack has the case ${showName(one.name)}. Rename one.`);
    return { ...one, name: `${name}.${one.name}` };
  });
}

export function withPack(project: Project, name: string, agent: Agent | undefined): Project {
  const { root, settings } = project;
  const cases = casesOf(packNamed(name, root, settings));
  if (!cases.length) throw new UserError(`The pack ${showName(name)} has no scenario. See "agentdiff packs list".`);
  const { package: _, ...shared } = settings.packs![name]!;
  const tables = scenariosIn(settings);
  const added = cases.map((one): Scenario => {
    const tags = [...(one.settings.tags ?? []), ...(shared.tags ?? [])];
    const table = mergeSettings(mergeSettings(one.settings, { ...shared, tags }), tables.get(one.name));
    const chosen = agent ?? agentOf(one.name, table, settings);
    if (!chosen)
      throw new UserError(
        `The pack ${showName(name)} has no agent to run. Give [${formatPath(["packs", name])}] a command or an agent.`,
      );
    tables.set(one.name, table);
    return newScenario(root, one.name, chosen, table);
  });
  const names = added.map((one) => one.name);
  const stray = [...tables.keys()].find((one) => one.startsWith(`${name}.`) && !names.includes(one));
  if (stray)
    throw new UserError(
      `The pack has no scenario ${showName(stray)}, which the config sets.${suggestion(stray, names)}`,
    );
  const scenarios = [...project.scenarios, ...added];
  refuseClashes(scenarios);
  return {
    root,
    settings: { ...settings, scenario: Object.fromEntries(tables) },
    scenarios,
    pack: { scenarios: added, without: project },
  };
}
