import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";

export const CONFIG_NAME = "agentdiff.toml";
export const SUITE_FILES = "test_*.{yml,yaml}";
export const DEFAULT_SUITE_GLOBS = [SUITE_FILES, `tests/${SUITE_FILES}`];

/** Finds the nearest agentdiff.toml in `folder` or above it. */
export function findConfig(folder: string): string | undefined {
  for (let at = resolve(folder); ; at = dirname(at)) {
    const file = join(at, CONFIG_NAME);
    if (existsSync(file)) return file;
    if (at === dirname(at)) return undefined;
  }
}

/**
 * Whether `DEFAULT_SUITE_GLOBS` may match a file. This cheap test lets most commands skip loading the code that reads a
 * project.
 */
export function mayHaveDefaultSuites(root: string): boolean {
  return DEFAULT_SUITE_GLOBS.some((glob) => {
    try {
      return readdirSync(join(root, dirname(glob))).some((name) => /^test_.*\.ya?ml$/.test(name));
    } catch {
      // The real search for suites also finds none in a folder that it cannot list.
      return false;
    }
  });
}

/** Gives the named config, or else the nearest one, relative to the current folder. */
export function configPath(named: string | undefined): string | undefined {
  const found = named === undefined ? findConfig(".") : undefined;
  return named ?? (found && relative(".", found));
}
