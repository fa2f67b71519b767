// Finds and reads a project's own files.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { objectOf } from "../../adapters/fields.js";
import { UserError, type Warn } from "../../core/errors.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { Repository } from "../../project/git/repository.js";
import { readText } from "../../project/store/read.js";

/** `project` is the project's folder, and `top` is the top folder of its repository. Both are absolute. */
export interface Folders {
  project: string;
  top: string;
}

export interface ProjectContext extends Folders {
  repository: Repository | undefined;
  warn: Warn;
}

/** Lists the folders from the project's up to the top of the repository. */
export function foldersUp({ project, top }: Folders): string[] {
  return project === top || project === dirname(project)
    ? [project]
    : [project, ...foldersUp({ project: dirname(project), top })];
}

/** Returns the path of the nearest file with one of these names, searching from the project's folder upward. */
export function nearestFile(folders: Folders, names: readonly string[]): string | undefined {
  return foldersUp(folders)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}

/**
 * Reads a JSON or TOML file. A file that is missing or broken gives an empty object, and a broken one a warning too.
 */
export function manifestAt(path: string, warn: Warn): JsonObject {
  const text = textAt(path, warn);
  try {
    return objectOf((path.endsWith(".json") ? JSON.parse(text || "{}") : parse(text)) as Json);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TomlError)) throw error;
    warn(`${path} is not valid, so nothing is detected from it: ${error.message.split("\n")[0]}`);
    return {};
  }
}

export function textAt(path: string, warn: Warn): string {
  try {
    return existsSync(path) ? readText(path) : "";
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`${error.message} Nothing is detected from it.`);
    return "";
  }
}
