import { existsSync } from "node:fs";
import { mapPair } from "../core/collections.js";
import { counted, showName, showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";
import { scenariosIn } from "../gate/policy.js";
import { isOfPack, type Project } from "./config/project.js";
import { baselinesWithoutScenario } from "./config/recorded.js";
import { renamedFiles } from "./config/rename.js";
import { rowsByDataSet } from "./config/rows.js";
import { loadProject } from "./load-project.js";
import { defaultBaselinePath } from "./store/baselines.js";
import { renameInChecks } from "./store/checks.js";
import { cassetteBeside } from "./store/recordings.js";
import { makeMoves, planMoves } from "./store/rename.js";
import { writeWholeSync } from "./store/write.js";
import type { Workspace } from "./workspace.js";

/** Renames a scenario or a data set in the config, its baselines, its cassettes and the checks that wait for approval. */
export async function renameScenario(oldName: string, newName: string, workspace: Workspace): Promise<void> {
  const { tell, warn } = workspace;
  const project = await loadProject(workspace);
  const dataSets = rowsByDataSet(project.settings);
  const tables = new Set([...scenariosIn(project.settings).keys(), ...dataSets.keys()]);
  const isStillOld = tables.has(oldName) && !tables.has(newName);
  const rows = recordedRows(project, oldName, newName);
  refuseNames(project, oldName, newName, rows.size > 0);
  const newNames = rows.size ? rows : new Map([[oldName, newName]]);
  const moves: ReturnType<typeof planMoves> = [];
  for (const names of newNames) {
    const paths = mapPair(names, (name) => defaultBaselinePath(project.root, name));
    // A damaged file is refused before it moves, since under a new name git could no longer restore it.
    await workspace.loadRuns(paths[0], project.settings);
    await cassetteBeside(paths[0]);
    moves.push(...planMoves(paths, names));
  }

  const edits = isStillOld ? renamedFiles(project, workspace.configFile, [oldName, newName]) : [];
  // The config is written first, so that after a kill the same command can be run again to move the files.
  for (const [file, text] of edits ?? []) {
    writeWholeSync(file, [text]);
    tell(`Renamed ${showName(oldName)} to ${showName(newName)} in ${file}.`);
  }
  await renameInChecks(workspace.store, project.root, newNames);
  makeMoves(moves);
  if (rows.size) tell(`Moved the baselines of ${counted(rows.size, "row")}, with their cassettes.`);
  else for (const move of moves.toReversed()) tell(`Moved ${move.from} to ${move.to}.`);

  if (tables.has(oldName) && !edits?.length)
    warn(`${showName(oldName)} is still a scenario, and has no baseline now. Rename or remove it by hand.`);
  else if (project.scenarios.length && !isStillOld && !tables.has(newName) && !isOfPack(newName, project.settings))
    warn(`There is no scenario named ${showValue(newName)} yet.${suggestion(newName, [...tables])}`);
}

/** Maps the old name of each recorded row to its new one, if either name is that of a data set. */
function recordedRows({ root, settings }: Project, oldName: string, newName: string): Map<string, string> {
  const dataSets = rowsByDataSet(settings);
  const dataSet = [oldName, newName].find((name) => dataSets.has(name));
  const endings = dataSets.get(dataSet!)?.map((name) => name.slice(dataSet!.length)) ?? [];
  const recorded = endings.filter((ending) => existsSync(defaultBaselinePath(root, oldName + ending)));
  return new Map(recorded.map((ending) => [oldName + ending, newName + ending]));
}

function refuseNames(project: Project, oldName: string, newName: string, hasRows: boolean): void {
  if (!newName.trim()) throw new UserError("The new name is empty. Give it a name.");
  if (oldName === newName) throw new UserError(`Both names are ${showValue(oldName)}. Give the old one, then the new.`);
  const recorded = [...baselinesWithoutScenario({ ...project, scenarios: [] }).keys()];
  if (!hasRows && !existsSync(defaultBaselinePath(project.root, oldName))) {
    const fix = recorded.includes(newName)
      ? ` ${showName(newName)} has one, so it may be renamed already.`
      : recorded.length
        ? suggestion(oldName, recorded)
        : ' Rename the scenario by hand, and run "agentdiff record".';
    throw new UserError(`There is no baseline named ${showValue(oldName)}.${fix}`);
  }
  const twin = [...recorded, ...scenariosIn(project.settings).keys()].find(
    (name) => name !== oldName && name !== newName && name.toLowerCase() === newName.toLowerCase(),
  );
  if (twin !== undefined)
    throw new UserError(
      `${showName(newName)} and ${showName(twin)} would share a baseline on some systems. Choose another name.`,
    );
}
