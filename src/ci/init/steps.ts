// Writes the workflow steps that install agentdiff and the agent's dependencies.

import { pathWithin } from "../../project/git/repository.js";
import type { Detection } from "./detect.js";
import type { Folders, ProjectContext } from "./manifests.js";
import { type NodeInstall, type NodePackage, nodeInstall, nodeVersionFile } from "./node.js";
import { BARE_PYTHON, type PythonProject } from "./python.js";
import { tarballProblem } from "./source.js";
import { indented, onPath, scalar } from "./yaml.js";

export const ACTIONS = {
  checkout: "actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1",
  node: "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0",
  python: "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0",
  upload: "actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1",
};

export interface Setup {
  /** The steps for a job that runs only agentdiff. */
  withoutAgent: string[];
  /** The steps for a job that runs the agent too. */
  withAgent: string[];
  /** The command by which a step calls agentdiff. */
  agentdiff: string;
}

/** `source` is the value of --package. Anything that would keep the workflow from installing gets a warning. */
export function setupOf(
  context: ProjectContext,
  { language, python, packages }: Detection,
  source: string | undefined,
): Setup {
  const node = nodeStep(context);
  const pythonSteps = language === "Python" ? pythonSetup(context, python) : [];
  const agent = language === "Node" && packages[0]?.dependencies.size ? packages[0] : undefined;
  const agentInstall = agent && nodeInstall(context, agent.folder);
  const dependent = source ? undefined : packages.find(({ dependencies }) => dependencies.has("agentdiff"));
  if (agentInstall?.isLocked === false && agent !== dependent)
    context.warn('The workflow installs the agent\'s packages from a lockfile, and there is none. Run "npm install".');
  if (source) {
    const agentdiffStep = pinnedInstall(context, source);
    const agentSteps = agentInstall ? [lockedInstall(context, agentInstall, [agent])] : [];
    return {
      withoutAgent: [node, agentdiffStep],
      withAgent: [node, ...pythonSteps, ...agentSteps, agentdiffStep],
      agentdiff: "agentdiff",
    };
  }

  const installFolder = dependent?.folder ?? context.project;
  const install = agentInstall && agent.folder === installFolder ? agentInstall : nodeInstall(context, installFolder);
  const problem = sourceProblem(context, dependent, install);
  if (problem) context.warn(problem);
  const isShared = agentInstall?.folder === install.folder;
  const agentdiffStep = lockedInstall(context, install, [dependent, isShared ? agent : undefined]);
  const agentSteps = agentInstall && !isShared ? [lockedInstall(context, agentInstall, [agent])] : [];
  return {
    withoutAgent: [node, agentdiffStep],
    withAgent: [node, ...pythonSteps, agentdiffStep, ...agentSteps],
    agentdiff: `${install.launcher}agentdiff`,
  };
}

function sourceProblem(
  context: ProjectContext,
  dependent: NodePackage | undefined,
  { isLocked }: NodeInstall,
): string | undefined {
  const spec = dependent?.dependencies.get("agentdiff");
  if (!dependent || spec === undefined || !isLocked)
    return 'The workflow installs agentdiff from your lockfile, which lacks it. Put its tarball in vendor/ and run "npm install --save-dev ./vendor/agentdiff-*.tgz", or delete the workflows and run "agentdiff init --package SPEC".';
  if (/^[\s^~<>=*\dx.|-]*$|^latest$/.test(spec))
    return "package.json takes agentdiff from a registry. Unless that is your own, it is a stranger's package.";
  const problem = /^(?:file:|\.|\/)/.test(spec) && tarballProblem(spec, dependent.folder, context);
  return problem ? `In package.json, agentdiff's source ${problem}` : undefined;
}

function pathIn({ top }: Folders, file: string): string {
  return scalar(pathWithin(top, file) || ".");
}

function runStep(
  context: ProjectContext,
  name: string,
  folder: string,
  lines: readonly string[],
  env: string[] = [],
): string {
  const keys = [
    folder !== context.project && `working-directory: ${pathIn(context, folder)}`,
    ...(env.length ? ["env:", indented(env, 2)] : []),
    lines.length > 1 ? `run: |\n${indented(lines, 2)}` : `run: ${lines[0]}`,
  ];
  return `- name: ${name}\n${indented(keys, 2)}`;
}

function nodeStep(context: ProjectContext): string {
  const file = nodeVersionFile(context);
  const version = file ? `node-version-file: ${pathIn(context, file)}` : "node-version: 24";
  return `- uses: ${ACTIONS.node}\n  with:\n    ${version}\n    package-manager-cache: false`;
}

/** In a workspace, a package's programs may be in its own folder or in the workspace's, so both go on the PATH. */
function lockedInstall(
  context: ProjectContext,
  { folder, lines }: NodeInstall,
  packages: readonly (NodePackage | undefined)[],
): string {
  const members = [...new Set(packages.flatMap((one) => (one && pathWithin(folder, one.folder)) || []))];
  const env = members.map((path, i) => `PACKAGE_${i + 1}: ${scalar(path)}`);
  const programs = ["$PWD", ...members.map((_, i) => `$PWD/$PACKAGE_${i + 1}`)].map(
    (place) => `${place}/node_modules/.bin`,
  );
  return runStep(context, "Install the locked packages", folder, [...lines, ...programs.map(onPath)], env);
}

function pinnedInstall(context: ProjectContext, source: string): string {
  // A git source needs its install scripts, because they build it.
  const scripts = /^git/.test(source) ? "" : " --ignore-scripts";
  const lines = [
    "# The date pins its dependencies. Move it when you change the package.",
    `npm install --prefix "$RUNNER_TEMP/tools"${scripts} --before ${new Date().toISOString().slice(0, 16)}Z "$PACKAGE"`,
    onPath("$RUNNER_TEMP/tools/node_modules/.bin"),
  ];
  return runStep(context, "Install agentdiff", context.top, lines, [`PACKAGE: ${scalar(source)}`]);
}

function pythonSetup(context: ProjectContext, project: PythonProject | undefined): string[] {
  const { version } = project ?? BARE_PYTHON;
  const input =
    "file" in version
      ? `python-version-file: ${pathIn(context, version.file)}`
      : `python-version: ${scalar(version.number)}`;
  const install = project ? [runStep(context, "Install the agent's packages", project.folder, project.install)] : [];
  return [`- uses: ${ACTIONS.python}\n  with:\n    ${input}`, ...install];
}
