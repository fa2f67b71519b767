import { relative } from "node:path";
import { findConfig } from "./find.js";

/** Gives the named config, or else the nearest one, relative to the current folder. */
export function configPath(named: string | undefined): string | undefined {
  const found = named === undefined ? findConfig(".") : undefined;
  return named ?? (found && relative(".", found));
}
