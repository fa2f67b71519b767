// Reads a project as it is in a commit. None of its code or plug-ins is loaded, and nothing outside the commit is read.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import picomatch from "picomatch";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { Snapshot } from "../git/snapshot.js";
import { type DataFiles, withRows } from "./data-sets/expand.js";
import { CONFIG_NAME, DEFAULT_SUITE_GLOBS } from "./find.js";
import { readConfig } from "./load.js";
import { type Project, projectWith } from "./project.js";
import { withRecordedScenarios } from "./recorded.js";
import { suiteFilesAt, suitesAmong } from "./suite-files.js";

/** Returns the path of the config that a command in `folder` would find or, if there is none, the path in `folder`. */
export function configIn(snapshot: Snapshot, folder: string): string {
  for (let at = folder || "."; ; at = posix.dirname(at)) {
    if (snapshot.has(posix.join(at, CONFIG_NAME))) return posix.join(at, CONFIG_NAME);
    if (at === ".") return posix.join(folder, CONFIG_NAME);
  }
}

export function committedSettings(snapshot: Snapshot, config: string): Settings {
  if (!snapshot.copy((path) => path === config).length) return {};
  return withRows(
    readConfig(snapshot.at(config), () => {}),
    committedDataFiles(snapshot, config),
  );
}

function committedDataFiles(snapshot: Snapshot, config: string): DataFiles {
  const locate = (cases: string): string => {
    const wanted = posix.join(posix.dirname(config), cases.replaceAll("\\", "/"));
    if (!posix.isAbsolute(cases) && snapshot.copy((path) => path === wanted).length) return snapshot.at(wanted);
    throw new UserError(
      `${snapshot.at(config)}: cases names ${showValue(cases)}, which is not in the commit. Commit it as a plain file, and give its path from the config's folder.`,
    );
  };
  return { locate, warn: () => {} };
}

/**
 * `named` lists suite files or folders to read in addition to the configured ones. Both it and `config` hold paths in
 * the repository.
 */
export async function committedProject(snapshot: Snapshot, config: string, named: readonly string[]): Promise<Project> {
  const root = posix.dirname(config);
  const settings = committedSettings(snapshot, config);
  const copied = (isWanted: (path: string) => boolean): string[] =>
    snapshot.copy(isWanted).map((path) => snapshot.at(path));
  const matching = (globs: readonly string[]): string[] =>
    globs.filter(Boolean).flatMap((glob) => {
      const matches = picomatch(posix.normalize(glob));
      return copied(
        (path) => /\.(?:ya?ml|json)$/i.test(path) && matches(posix.relative(`/${root}`, `/${path}`)),
      ).sort();
    });

  const configured = settings.suites ? matching(settings.suites) : suitesAmong(matching(DEFAULT_SUITE_GLOBS));
  const isNamed = (path: string): boolean => named.includes(path) || named.includes(posix.dirname(path));
  snapshot.copy((path) => /\.ya?ml$/i.test(path) && isNamed(path));
  const existing = named
    .map((path) => snapshot.at(path))
    .filter((path) => snapshot.pathOf(path) !== undefined && existsSync(path));
  const files = [...configured, ...existing.flatMap(suiteFilesAt)];
  snapshot.copy((path) => posix.dirname(path) === posix.join(root, "baselines"));
  return withRecordedScenarios(
    await projectWith(snapshot.at(root), settings, files, committedDataFiles(snapshot, config)),
  );
}
