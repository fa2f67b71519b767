import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A file that came with agentdiff, wherever that is installed. */
export function packageFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve("agentdiff/package.json")), ...path);
}
