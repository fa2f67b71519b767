// A registry is a folder of publications. Each file is named for its agent, version and hash.
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { fileStemFor } from "../../project/store/folders.js";
import type { Publication } from "./schema.js";

const HASH_LENGTH = 12;

export function publicationPath(registry: string, { agent, agent_version, sha256 }: Publication): string {
  return join(registry, `${stemOf(agent, agent_version)}${sha256.slice(0, HASH_LENGTH)}.json`);
}

export function findPublication(registry: string, agent: string, version: string | undefined): string {
  const stem = stemOf(agent, version);
  const isMatch = (name: string): boolean => name.slice(0, -`.json`.length - HASH_LENGTH) === stem;
  const found = globSync("*.json", { cwd: registry })
    .filter(isMatch)
    .sort()
    .map((name) => join(registry, name));
  if (found.length === 1) return found[0]!;
  const which = [agent, version].flatMap((word) => (word ? showName(word) : [])).join(" ");
  throw found.length
    ? new UserError(
        `${which} was published ${found.length} times. Name one file:`,
        found.map((path) => `  ${path}`),
      )
    : new UserError(`${registry} has no publication of ${which}. Check --name, --agent-version and --registry.`);
}

function stemOf(agent: string, version: string | null | undefined): string {
  return fileStemFor(`${[agent, version].filter(Boolean).join("_")}_`);
}
