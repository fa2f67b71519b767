// Finds a project's YAML suites, and reads their cases.

import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Settings } from "../../core/schemas/settings.js";
import { kindOf } from "../store/folders.js";
import { readText } from "../store/read.js";
import { DEFAULT_SUITE_GLOBS, SUITE_FILES } from "./find.js";
import type { SuiteCase } from "./suites.js";

/** Other tools name their files test_*.yml too, so a suite is told by its keys. */
const LOOKS_LIKE_A_SUITE = /^\W*(?:suite|agent|cases)\W?:/im;

/** Lists the suites that a word names, if it is a YAML file or a folder. */
export function suiteFilesAt(word: string): string[] {
  if (/\.ya?ml$/i.test(word)) return [word];
  return kindOf(word) === "folder" ? suitesAmong(filesMatching(word, [SUITE_FILES])) : [];
}

function filesMatching(folder: string, globs: readonly string[]): string[] {
  return globSync(globs, { cwd: folder, expandDirectories: false })
    .sort()
    .map((file) => join(folder, file));
}

export function suitesAmong(files: readonly string[]): string[] {
  return files.filter((file) => LOOKS_LIKE_A_SUITE.test(readText(file)));
}

export function configuredSuites(root: string, { suites }: Settings): string[] {
  const configured = suites?.flatMap((glob) => {
    const files = filesMatching(root, [glob]);
    if (!files.length) throw new UserError(`suites has ${showValue(glob)}, which matches no file. Check the path.`);
    return files;
  });
  return configured ?? suitesAmong(filesMatching(root, DEFAULT_SUITE_GLOBS));
}

export async function casesIn(suiteFiles: readonly string[], needsAgent: boolean): Promise<SuiteCase[]> {
  const files = new Map(suiteFiles.map((file) => [resolve(file), file]));
  if (!files.size) return [];
  const { parseSuite } = await import("./suites.js");
  return [...files.values()].flatMap((file) => parseSuite(file, readText(file), { needsAgent }));
}
