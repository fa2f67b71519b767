import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Returns the path of a file in the agentdiff package, wherever that is installed. */
export function packageFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve("agentdiff/package.json")), ...path);
}
