// Lists a project's scenarios, tags and packs. Tab may be pressed in a checkout that nobody has reviewed, so none of
// the project's code is run.

import { dirname } from "node:path";
import { scenariosIn } from "../../gate/policy.js";
import { configPath } from "../../project/config/find.js";
import { readConfig } from "../../project/config/load.js";
import { openProject, type Project } from "../../project/config/project.js";
import { baselinesWithoutScenario } from "../../project/config/recorded.js";
import { rowsByDataSet } from "../../project/config/rows.js";

export async function scenarioNames(config: string | undefined): Promise<string[]> {
  const project = await readableProject(config);
  const sources = [rowsByDataSet(project.settings), scenariosIn(project.settings), baselinesWithoutScenario(project)];
  return [...new Set(sources.flatMap((source) => [...source.keys()]))];
}

export async function tagNames(config: string | undefined): Promise<string[]> {
  const { scenarios } = await readableProject(config);
  return [...new Set(scenarios.flatMap(({ settings }) => settings.tags ?? []))];
}

export async function packNames(config: string | undefined): Promise<string[]> {
  return Object.keys((await readableProject(config)).settings.packs ?? {});
}

/** Returns as much of the project as can be read. The command itself will report what is wrong with the rest. */
async function readableProject(config: string | undefined): Promise<Project> {
  const path = configPath(config);
  const project: Project = { root: dirname(path ?? "."), settings: {}, scenarios: [] };
  try {
    if (path !== undefined) project.settings = readConfig(path, () => {});
    return await openProject(project.root, project.settings);
  } catch {
    return project;
  }
}
