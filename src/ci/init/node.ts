// Works out how a Node package is installed.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { objectOf, textOf } from "../../adapters/fields.js";
import { foldersUp, manifestAt, nearestFile, type ProjectContext, textAt } from "./manifests.js";

const LOCKFILES = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];
/** Newer versions of Node do not come with Corepack. In those that do, `--force` replaces it. */
const COREPACK = "npm install --global --force corepack@0.34.0";
const OLDEST_NODE = [20, 19] as const;

export interface NodePackage {
  folder: string;
  /** This maps each dependency's name to its version range or other source. */
  dependencies: Map<string, string>;
}

export interface NodeInstall {
  /** The lockfile's folder, which in a workspace is above the package. */
  folder: string;
  lines: string[];
  isLocked: boolean;
  /** The command that goes before the name of an installed program, such as `yarn exec `. */
  launcher: string;
}

/** Lists the packages at or above the project's folder, with the nearest first. */
export function nodePackages(context: ProjectContext): NodePackage[] {
  return foldersUp(context).flatMap((folder) => {
    if (!existsSync(join(folder, "package.json"))) return [];
    const { dependencies, devDependencies } = manifestAt(join(folder, "package.json"), context.warn);
    const entries = Object.entries({ ...objectOf(dependencies), ...objectOf(devDependencies) });
    return { folder, dependencies: new Map(entries.map(([name, source]) => [name, String(source)])) };
  });
}

export function nodeInstall(context: ProjectContext, packageFolder: string): NodeInstall {
  const lock = nearestFile({ ...context, project: packageFolder }, LOCKFILES);
  if (!lock) return { folder: packageFolder, lines: ["npm ci"], isLocked: false, launcher: "" };
  const folder = dirname(lock);
  const install = (lines: string[], launcher = ""): NodeInstall => ({ folder, lines, isLocked: true, launcher });
  const name = basename(lock);
  if (name.startsWith("bun")) return install(["npm install --global bun@1.5.0", "bun install --frozen-lockfile"]);
  if (name.endsWith(".json")) return install(["npm ci"]);

  const manager = textOf(manifestAt(join(folder, "package.json"), () => {}).packageManager);
  const isClassic = name === "yarn.lock" && !/^__metadata:/m.test(textAt(lock, context.warn));
  if (isClassic) return install(["yarn install --frozen-lockfile"]);
  const tool = name === "yarn.lock" ? "yarn" : "pnpm";
  if (!manager)
    context.warn(
      `package.json names no version of ${tool}, so CI may take another than yours. Run "corepack use ${tool}@VERSION".`,
    );
  // Yarn's Plug'n'Play has no node_modules/.bin, so programs are started through Yarn.
  return tool === "yarn"
    ? install([COREPACK, "yarn install --immutable"], "yarn exec ")
    : install([COREPACK, "pnpm install --frozen-lockfile"]);
}

/**
 * Finds the file that names the project's version of Node. It returns undefined if that version is too old for
 * agentdiff.
 */
export function nodeVersionFile(context: ProjectContext): string | undefined {
  const file = nearestFile(context, [".nvmrc", ".node-version"]);
  const [, major, minor = OLDEST_NODE[1]] = (file && /^\s*v?(\d+)(?:\.(\d+))?/.exec(textAt(file, context.warn))) || [];
  if ((Number(major) - OLDEST_NODE[0] || Number(minor) - OLDEST_NODE[1]) >= 0) return file;
  context.warn(
    `${basename(file!)} names a Node before ${OLDEST_NODE.join(".")}, which agentdiff needs, so the workflow takes a newer one.`,
  );
  return undefined;
}
