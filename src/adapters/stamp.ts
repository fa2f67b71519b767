import { statSync } from "node:fs";
import { fileError } from "../core/errors.js";

export const NO_FILE = "none";

/** Returns a string that changes when the file does. A pipe can be read only once, so its stamp never changes. */
export function stampOf(file: string): string {
  try {
    const stats = file === "-" ? undefined : statSync(file, { bigint: true, throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeNs}` : NO_FILE;
  } catch (error) {
    throw fileError(file, error);
  }
}
