// What a project's own files say that it depends on.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { objectOf } from "../adapters/fields.js";
import { UserError, type Warn } from "../model/errors.js";
import type { Json, JsonObject } from "../model/json.js";
import { readText } from "../store/read.js";

/** The project's folder, and the top of its repository. Both are absolute. */
export interface Folders {
  project: string;
  top: string;
}

/** From the project's folder up to the top. */
export function foldersUp({ project, top }: Folders): string[] {
  return project === top || project === dirname(project)
    ? [project]
    : [project, ...foldersUp({ project: dirname(project), top })];
}

/** The path of the nearest file with one of these names. */
export function nearest(folders: Folders, names: readonly string[]): string | undefined {
  return foldersUp(folders)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
}

/** Each dependency of a package.json, with where it comes from. */
export function nodeDependencies(folder: string, warn: Warn): Map<string, string> {
  const { dependencies, devDependencies } = manifestAt(join(folder, "package.json"), warn);
  const entries = Object.entries({ ...objectOf(dependencies), ...objectOf(devDependencies) });
  return new Map(entries.map(([name, source]) => [name, String(source)]));
}

export function pythonDependencies(folder: string, warn: Warn): string[] {
  const pyproject = manifestAt(join(folder, "pyproject.toml"), warn);
  const project = objectOf(pyproject.project);
  const lists = [
    project.dependencies,
    ...[project["optional-dependencies"], pyproject["dependency-groups"]].flatMap((table) =>
      Object.values(objectOf(table)),
    ),
  ];
  const tables = [
    objectOf(objectOf(pyproject.tool).poetry).dependencies,
    manifestAt(join(folder, "Pipfile"), warn).packages,
  ];
  const lines = readdirSync(folder)
    .filter((name) => /^requirements.*\.txt$/i.test(name))
    .flatMap((name) => textAt(join(folder, name), warn).split("\n"));
  return [...lists.flat(), ...tables.flatMap((table) => Object.keys(objectOf(table))), ...lines].flatMap((line) => {
    const name = typeof line === "string" && /^\s*([a-z\d][\w.-]*)/i.exec(line)?.[1];
    return name ? name.toLowerCase().replace(/[_.]/g, "-") : [];
  });
}

/** A JSON or TOML file. One that is missing or broken says nothing. */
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

function textAt(path: string, warn: Warn): string {
  try {
    return existsSync(path) ? readText(path) : "";
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`${error.message} Nothing is detected from it.`);
    return "";
  }
}
