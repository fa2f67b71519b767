// Works out how a Python project is installed and run.

import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { objectOf, textOf } from "../../adapters/fields.js";
import { pythonProgram } from "../../capture/drivers/python.js";
import type { Warn } from "../../core/errors.js";
import type { Json, JsonObject } from "../../core/json.js";
import { foldersUp, manifestAt, nearestFile, type ProjectContext, textAt } from "./manifests.js";
import { onPath } from "./yaml.js";

const DEFAULT_VERSION = "3.13";
const REQUIREMENTS = /^requirements[\w.-]*\.txt$/i;

export interface PythonProject {
  /** The folder in which the `install` commands are run. */
  folder: string;
  install: string[];
  /** The command that goes before a script's name, such as `uv run python`. */
  runner: string;
  dependencies: string[];
  version: { file: string } | { number: string };
}

/** Finds the nearest Python project at or above the project's folder. */
export function pythonProject(context: ProjectContext): PythonProject | undefined {
  for (const folder of foldersUp(context)) {
    const pyproject = manifestAt(join(folder, "pyproject.toml"), context.warn);
    const tool = installerIn(folder, pyproject, context);
    if (!tool) continue;
    const pipfile = manifestAt(join(folder, "Pipfile"), context.warn);
    const dependencies = dependenciesIn(folder, pyproject, pipfile, context.warn);
    return {
      folder,
      runner: pythonProgram(),
      ...tool,
      dependencies,
      version: versionOf(folder, pyproject, pipfile, context),
    };
  }
  return undefined;
}

export const BARE_PYTHON: Pick<PythonProject, "runner" | "version"> = {
  runner: pythonProgram(),
  version: { number: DEFAULT_VERSION },
};

function installerIn(
  folder: string,
  pyproject: JsonObject,
  context: ProjectContext,
): (Partial<PythonProject> & { install: string[] }) | undefined {
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (has("poetry.lock") || objectOf(pyproject.tool).poetry) {
    const install = `poetry install${isPackage(folder, pyproject) ? "" : " --no-root"}`;
    return {
      runner: "poetry run python",
      install: ["pipx install poetry==2.5.3", install, onPath("$(poetry env info --path)/bin")],
    };
  }
  // The members of a uv workspace share the lockfile at its top.
  const uvLock =
    has("uv.lock") || pyproject.project ? nearestFile({ ...context, project: folder }, ["uv.lock"]) : undefined;
  if (uvLock) {
    const install = ["pipx install uv==0.13.15", "uv sync --locked --all-packages", onPath("$PWD/.venv/bin")];
    return { folder: dirname(uvLock), runner: "uv run python", install };
  }
  if (has("Pipfile")) {
    const install = has("Pipfile.lock") ? "pipenv sync" : "pipenv install";
    return {
      runner: "pipenv run python",
      install: ["pipx install pipenv==2025.0.4", install, onPath("$(pipenv --venv)/bin")],
    };
  }
  const pip = (files: readonly string[]): string[] =>
    files.map((file) => `python -m pip install --requirement ${file}`);
  if (has("requirements.txt")) return { install: pip(["requirements.txt"]) };
  if (pyproject.project || has("setup.py")) return { install: ["python -m pip install ."] };
  const others = requirementFiles(folder).map((file) => basename(file));
  return others.length ? { install: pip(others) } : undefined;
}

/** Poetry fails on a project of loose scripts, unless it is told not to install the project itself. */
function isPackage(folder: string, { project, tool }: JsonObject): boolean {
  const poetry = objectOf(objectOf(tool).poetry);
  const name = textOf(objectOf(project).name ?? poetry.name)
    ?.toLowerCase()
    .replace(/[-.]/g, "_");
  const places = name ? [name, `${name}.py`, join("src", name)] : [];
  return Boolean(poetry.packages) || places.some((place) => existsSync(join(folder, place)));
}

function versionOf(
  folder: string,
  { project, tool }: JsonObject,
  pipfile: JsonObject,
  context: ProjectContext,
): PythonProject["version"] {
  const isStated = project
    ? objectOf(project)["requires-python"]
    : objectOf(objectOf(objectOf(tool).poetry).dependencies).python;
  const file = nearestFile(context, [".python-version"]) ?? (isStated ? join(folder, "pyproject.toml") : undefined);
  return file ? { file } : { number: textOf(objectOf(pipfile.requires).python_version) ?? DEFAULT_VERSION };
}

function requirementFiles(folder: string): string[] {
  return readdirSync(folder).flatMap((name) => (REQUIREMENTS.test(name) ? join(folder, name) : []));
}

function dependenciesIn(folder: string, pyproject: JsonObject, pipfile: JsonObject, warn: Warn): string[] {
  const project = objectOf(pyproject.project);
  const groups = [project["optional-dependencies"], pyproject["dependency-groups"]];
  const tables = [objectOf(objectOf(pyproject.tool).poetry).dependencies, pipfile.packages];
  const lines: (Json | undefined)[] = [
    [project.dependencies, ...groups.flatMap((table) => Object.values(objectOf(table)))].flat(),
    tables.flatMap((table) => Object.keys(objectOf(table))),
  ].flat();
  // The loop also visits the files that it adds, each once.
  const files = new Set(requirementFiles(folder));
  for (const file of files) {
    for (const line of textAt(file, warn).split("\n")) {
      const [, included] = /^\s*(?:-r|--requirement)[ =]*(\S+)/.exec(line) ?? [];
      if (included) files.add(join(dirname(file), included));
      else lines.push(line);
    }
  }
  return lines.flatMap((line) => {
    const name = typeof line === "string" && /^\s*([a-z\d][\w.-]*)/i.exec(line)?.[1];
    return name ? name.toLowerCase().replace(/[_.]/g, "-") : [];
  });
}
