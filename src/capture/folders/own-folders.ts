// Finds the folders of this machine that an agent may name, in each spelling that it may use.

import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Environment } from "../../core/environment.js";
import { entriesOf, type Folders, isRoot, lengthOfFolderAt } from "../../core/folders/folders.js";
import { placeholderOf } from "../../core/folders/paths.js";
import type { Launch } from "../../project/config/launch.js";

/**
 * `env` holds the agent's variables, and `shellFolder` is agentdiff's own `PWD`, which may lead through a link.
 * A checkout's folders are also spelled as the working tree's, which a hard-coded path still names.
 */
export function ownFolders(
  { cwd, root = cwd, workingTree }: Pick<Launch, "cwd" | "root" | "workingTree">,
  env: Environment,
  shellFolder = env.PWD,
): Folders {
  const realTop = gitTopOf(realPathOf(root));
  const inProject = (folder: string): string[] => {
    const real = realPathOf(folder);
    const original = workingTree && realTop ? [join(workingTree, relative(realTop, real))] : [];
    return [real, ...original, resolve(folder), ...[real, ...original].flatMap((one) => byLink(one, shellFolder))];
  };
  const linked = (...folders: (string | undefined)[]): string[] => {
    const folder = folders.find((one) => one && isAbsolute(one));
    return folder ? [resolve(folder), realPathOf(folder)] : [];
  };
  const isOnWindows = sep === "\\";
  const isCwdApart = relative(realTop ?? realPathOf(root), realPathOf(cwd)).startsWith("..");
  const found = {
    project: inProject(root),
    home: linked(isOnWindows ? env.USERPROFILE : env.HOME, systemHome()),
    temp: linked(...(isOnWindows ? [env.TEMP, env.TMP] : [env.TMPDIR, env.TMP, env.TEMP]), tmpdir()),
    repository: realTop ? inProject(realTop) : [],
    cwd: isCwdApart ? inProject(cwd) : [],
  };
  const entries = Object.entries(found).filter(([, paths]) => paths.length);
  return withNesting(Object.fromEntries(entries.map(([name, paths]) => [name, [...new Set(paths.map(portable))]])));
}

function portable(path: string): string {
  return path.replaceAll(sep, "/").replace(/^[a-z]:/, (drive) => drive.toUpperCase());
}

export function withWorkingTreeFirst(folders: Folders, workingTree: string): Folders {
  const reordered = entriesOf(folders).map(([name, paths]) => {
    const inTree = paths.filter((path) => lengthOfFolderAt(path, portable(workingTree)));
    // The temporary folder, and so the checkout, may itself be in the working tree.
    return [name, [...new Set([...inTree.sort((a, b) => a.length - b.length), ...paths])]];
  });
  return Object.fromEntries(reordered);
}

/** Adds to each folder its place in those that hold it. */
export function withNesting(folders: Folders): Folders {
  const all = entriesOf(folders);
  const nested = all.map(([name, paths]) => {
    const places = all.flatMap(([outer, outerPaths]) =>
      (outer === name ? [] : outerPaths).flatMap((outerPath) =>
        paths.flatMap((path) => {
          const length = isRoot(outerPath) ? outerPath.length - 1 : lengthOfFolderAt(path, outerPath);
          return !isRoot(path) && (length || isRoot(outerPath)) ? placeholderOf(outer) + path.slice(length) : [];
        }),
      ),
    );
    return [name, [...new Set([...paths, ...places])]];
  });
  return Object.fromEntries(nested);
}

/** Spells a folder as the shell does, if the shell reached it, or a folder above or below it, through a link. */
function byLink(real: string, shellFolder: string | undefined): string[] {
  if (!shellFolder || !isAbsolute(shellFolder)) return [];
  const spelled = join(shellFolder, relative(realPathOf(shellFolder), real));
  return realPathOf(spelled) === real ? [spelled] : [];
}

/** It looks for `.git` itself, since starting git would slow every run. */
function gitTopOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : gitTopOf(dirname(folder));
}

function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** A container may run as a user whom the system does not know, and who so has no home. */
function systemHome(): string | undefined {
  try {
    return homedir();
  } catch {
    return undefined;
  }
}
