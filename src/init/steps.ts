// The workflow steps that install agentdiff, and what the agent needs.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { objectOf } from "../adapters/fields.js";
import { pathWithin, type Repository } from "../git/repository.js";
import type { Warn } from "../model/errors.js";
import type { Detection } from "./detect.js";
import { type Folders, foldersUp, manifestAt, nearest, nodeDependencies } from "./manifests.js";
import { tarballProblem } from "./source.js";
import { indented, scalar } from "./yaml.js";

export const ACTIONS = {
  checkout: "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
  node: "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0",
  python: "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0",
  upload: "actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1",
};

const BUN = ["npm install --global bun@1.5.0", "bun install --frozen-lockfile"];
const NODE_INSTALLS: Record<string, string[]> = {
  "package-lock.json": ["npm ci"],
  "npm-shrinkwrap.json": ["npm ci"],
  "pnpm-lock.yaml": ["corepack enable", "pnpm install --frozen-lockfile"],
  ".yarnrc.yml": ["corepack enable", "yarn install --immutable"],
  "yarn.lock": ["yarn install --frozen-lockfile"],
  "bun.lock": BUN,
  "bun.lockb": BUN,
};

const onPath = (folder: string): string => `echo "${folder}" >> "$GITHUB_PATH"`;
const PYTHON_INSTALLS: Record<string, string[]> = {
  "uv.lock": ["pipx install uv==0.13.15", "uv sync --locked --all-packages", onPath("$PWD/.venv/bin")],
  "poetry.lock": ["pipx install poetry==2.5.3", "poetry install", onPath("$(poetry env info --path)/bin")],
  "Pipfile.lock": ["pipx install pipenv==2026.14.2", "pipenv sync", onPath("$(pipenv --venv)/bin")],
  "requirements.txt": ["python -m pip install --requirement requirements.txt"],
};

export interface Setup {
  /** Steps for a job that runs only agentdiff, and for one that runs the agent too. */
  alone: string[];
  withAgent: string[];
  /** How a step calls it. */
  agentdiff: string;
  /** What the user must do before the workflow can install it. */
  missing: string | undefined;
}

export interface Site extends Folders {
  repository: Repository | undefined;
  warn: Warn;
}

/** `source` is from --package. */
export function setupOf(site: Site, { language, pythonFile }: Detection, source: string | undefined): Setup {
  const holder = foldersUp(site).find((folder) => nodeDependencies(folder, () => {}).has("agentdiff"));
  const manifest = nearest(site, ["package.json"]);
  const lock = nearest({ ...site, project: (!source && holder) || site.project }, Object.keys(NODE_INSTALLS));
  const node = nodeStep(site);
  const python = language === "Python" ? pythonSteps(site, pythonFile) : [];
  const packages = lockedInstall(site, lock ?? join(holder ?? site.project, "package-lock.json"), [
    holder,
    manifest && dirname(manifest),
  ]);
  if (source) {
    const alone = [node, pinnedInstall(site, source)];
    const own = lock && language === "Node" ? [packages] : [];
    return { alone, withAgent: [node, ...python, ...own, alone[1]!], agentdiff: "agentdiff", missing: undefined };
  }
  return {
    alone: [node, packages],
    withAgent: [node, ...python, packages],
    // Plug'n'Play has no folder of programs.
    agentdiff: lock?.endsWith(".yarnrc.yml") ? "yarn exec agentdiff" : "agentdiff",
    missing: lackOf(site, holder, lock),
  };
}

function lackOf(site: Site, holder: string | undefined, lock: string | undefined): string | undefined {
  if (!holder || !lock)
    return 'The workflow installs agentdiff from your lockfile, which lacks it. Put its tarball in vendor/ and run "npm install --save-dev ./vendor/agentdiff-*.tgz", or delete the workflows and run init with --package.';
  const spec = nodeDependencies(holder, site.warn).get("agentdiff")!;
  if (/^[\s^~<>=*\dx.|-]*$|^latest$/.test(spec))
    return "package.json takes agentdiff from a registry. Unless that is your own, it is a stranger's package.";
  const problem = /^(?:file:|\.|\/)/.test(spec) && tarballProblem(spec, holder, site, site.repository);
  return problem ? `In package.json, agentdiff's source ${problem}` : undefined;
}

function pathIn({ top }: Folders, file: string): string {
  return scalar(pathWithin(top, file) || ".");
}

function runStep(site: Site, name: string, folder: string, lines: readonly string[], env: string[] = []): string {
  const keys = [
    folder !== site.project && `working-directory: ${pathIn(site, folder)}`,
    ...(env.length ? ["env:", indented(env, 2)] : []),
    lines.length > 1 ? `run: |\n${indented(lines, 2)}` : `run: ${lines[0]}`,
  ];
  return `- name: ${name}\n${indented(keys, 2)}`;
}

function nodeStep(site: Site): string {
  const file = nearest(site, [".nvmrc", ".node-version"]);
  const version = file ? `node-version-file: ${pathIn(site, file)}` : "node-version: 24";
  return `- uses: ${ACTIONS.node}\n  with:\n    ${version}\n    package-manager-cache: false`;
}

/** In a workspace, a package's programs may be in its own folder or in the top's. */
function lockedInstall(site: Site, lock: string, packages: readonly (string | undefined)[]): string {
  const top = dirname(lock);
  const members = [...new Set(packages.flatMap((folder) => (folder && pathWithin(top, folder)) || []))];
  const env = members.map((path, i) => `PACKAGE_${i + 1}: ${scalar(path)}`);
  const folders = ["$PWD", ...members.map((_, i) => `$PWD/$PACKAGE_${i + 1}`)];
  const lines = [...NODE_INSTALLS[basename(lock)]!, ...folders.map((folder) => onPath(`${folder}/node_modules/.bin`))];
  return runStep(site, "Install the locked packages", top, lines, env);
}

function pinnedInstall(site: Site, source: string): string {
  // A git source is built by its own script.
  const scripts = /^git/.test(source) ? "" : " --ignore-scripts";
  const lines = [
    "# The date pins its dependencies. Move it when you change the package.",
    `npm install --prefix "$RUNNER_TEMP/tools"${scripts} --before ${new Date().toISOString().slice(0, 16)}Z "$PACKAGE"`,
    onPath("$RUNNER_TEMP/tools/node_modules/.bin"),
  ];
  return runStep(site, "Install agentdiff", site.top, lines, [`PACKAGE: ${scalar(source)}`]);
}

function pythonSteps(site: Site, file: string | undefined): string[] {
  const pyproject = join(dirname(file ?? join(site.project, "-")), "pyproject.toml");
  const statesVersion = existsSync(pyproject) && objectOf(manifestAt(pyproject, () => {}).project)["requires-python"];
  const versionFile = nearest(site, [".python-version"]) ?? (statesVersion ? pyproject : undefined);
  const version = versionFile ? `python-version-file: ${pathIn(site, versionFile)}` : 'python-version: "3.13"';
  const setUp = `- uses: ${ACTIONS.python}\n  with:\n    ${version}`;
  if (!file) return [setUp];
  const lines = PYTHON_INSTALLS[basename(file)] ?? ["python -m pip install ."];
  return [setUp, runStep(site, "Install the agent's packages", dirname(file), lines)];
}
