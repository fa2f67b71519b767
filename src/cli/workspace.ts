import { dirname, join, relative } from "node:path";
import { findConfig } from "../project/config/find.js";
import { kindOf } from "../project/store/folders.js";
import { findRun, isRunReference } from "../project/store/runs.js";
import type { StoreFlags } from "./flags.js";
import type { Io } from "./io.js";

/** The named config, else the nearest one. */
export function configPath(named: string | undefined): string | undefined {
  const found = named === undefined ? findConfig(".") : undefined;
  return named ?? (found && relative(".", found));
}

/** The config's folder, else the current one. */
export function rootOf({ config }: StoreFlags): string {
  return dirname(configPath(config) ?? ".");
}

export function storeOf(flags: StoreFlags, io: Io): string {
  return flags.store ?? flags.db ?? (io.env.AGENTDIFF_STORE || join(rootOf(flags), ".agentdiff"));
}

/** The file that a word of the command line stands for: a stored run's, or the word itself. */
export function pathOf(word: string, flags: StoreFlags, io: Io): string {
  return isRunReference(word) ? findRun(storeOf(flags, io), word) : word;
}

/** Whether a baseline can be written there: not stdin, a stored run, a pipe or a device. */
export function isUpdatable(word: string): boolean {
  return word !== "-" && !isRunReference(word) && kindOf(word) !== "other";
}
