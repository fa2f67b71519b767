import { existsSync } from "node:fs";
import { projectOf } from "../check/running/set-up.js";
import { showName, showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";
import { scenariosIn } from "../gate/policy.js";
import { isOfPack, type Project } from "./config/project.js";
import { baselinesNotRun } from "./config/recorded.js";
import { renamedFiles } from "./config/rename.js";
import { defaultBaselinePath } from "./store/baselines.js";
import { renameInChecks } from "./store/checks.js";
import { cassetteBeside } from "./store/recordings.js";
import { makeMoves, planMoves } from "./store/rename.js";
import { writeWholeNow } from "./store/write.js";
import { loadInput } from "./workspace.js";
import type { InputFlags } from "../cli/flags.js";
import { EXIT, type Io, tell, warner } from "../cli/io.js";
import { configPath, storeOf } from "../cli/workspace.js";

export async function rename(oldName: string, newName: string, flags: InputFlags, io: Io): Promise<number> {
  const project = await projectOf(flags, [], io);
  const [from, to] = [defaultBaselinePath(project.root, oldName), defaultBaselinePath(project.root, newName)];
  refuseNames(project, oldName, newName);
  // A file that does not open is better refused here than found under a name that its history lacks.
  await loadInput(from, flags, project.settings, io);
  await cassetteBeside(from);
  const moves = planMoves([from, to], [oldName, newName]);

  const tables = scenariosIn(project.settings);
  const isStillOld = tables.has(oldName) && !tables.has(newName);
  const edits = isStillOld ? renamedFiles(project, configPath(flags.config), [oldName, newName]) : [];
  // The config goes first. After a kill, the same command then finds a project whose config was edited by hand.
  for (const [file, text] of edits ?? []) {
    writeWholeNow(file, [text]);
    tell(io, `Renamed ${showName(oldName)} to ${showName(newName)} in ${file}.`);
  }
  await renameInChecks(storeOf(flags, io), project.root, [oldName, newName]);
  makeMoves(moves);
  for (const move of moves.toReversed()) tell(io, `Moved ${move.from} to ${move.to}.`);

  if (tables.has(oldName) && !edits?.length)
    warner(io)(`${showName(oldName)} is still a scenario, and has no baseline now. Rename or remove it by hand.`);
  else if (project.scenarios.length && !isStillOld && !tables.has(newName) && !isOfPack(newName, project.settings))
    warner(io)(`There is no scenario named ${showValue(newName)} yet.${suggestion(newName, [...tables.keys()])}`);
  return EXIT.pass;
}

function refuseNames(project: Project, oldName: string, newName: string): void {
  if (!newName.trim()) throw new UserError("The new name is empty. Give it a name.");
  if (oldName === newName) throw new UserError(`Both names are ${showValue(oldName)}. Give the old one, then the new.`);
  const recorded = [...baselinesNotRun({ ...project, scenarios: [] }).keys()];
  if (!existsSync(defaultBaselinePath(project.root, oldName))) {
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
