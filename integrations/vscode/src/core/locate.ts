// This module finds the CLI, in a form that can be started without a shell.
import { statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { UserError } from "../../../../src/core/errors.js";

const IN_NODE_MODULES = join("node_modules", "agentdiff", "dist", "cli.cjs");

export interface CliCommand {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** Prefers the file that the setting names, then the project's own copy, then the one on PATH. */
export function locateCli(folder: string, configured: string | undefined, env: NodeJS.ProcessEnv): CliCommand {
  if (configured && !isFile(configured))
    throw new UserError(`${configured} is not a file. Correct the setting agentdiff.path, or leave it empty.`);
  const file = configured || findInNodeModules(resolve(folder)) || onPath("agentdiff", env) || findPackageOnPath(env);
  if (!file)
    throw new UserError("The agentdiff CLI is not installed. Add it to the project with npm, or set agentdiff.path.");
  if (!/\.[cm]?js$/.test(file)) return { program: file, args: [], env };
  // The CLI starts JavaScript agents with the Node that runs it, so the editor's Node is the last resort.
  const node = onPath("node", env);
  return node
    ? { program: node, args: [file], env }
    : { program: process.execPath, args: [file], env: { ...env, ELECTRON_RUN_AS_NODE: "1" } };
}

function findInNodeModules(folder: string): string | undefined {
  const file = join(folder, IN_NODE_MODULES);
  if (isFile(file)) return file;
  return folder === dirname(folder) ? undefined : findInNodeModules(dirname(folder));
}

function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return findOnPath(process.platform === "win32" ? `${name}.exe` : name, env);
}

/** On Windows npm puts a batch file on PATH, which only a shell can run. This finds the package next to that file. */
function findPackageOnPath(env: NodeJS.ProcessEnv): string | undefined {
  return findOnPath(IN_NODE_MODULES, env);
}

function findOnPath(name: string, { PATH = "" }: NodeJS.ProcessEnv): string | undefined {
  const folders = PATH.split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, name)).find(isFile);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
