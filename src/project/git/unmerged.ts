import type { Environment } from "../../core/environment.js";
import { Repository } from "./repository.js";

/**
 * Returns the files that git still marks as in conflict, as after a merge or a rebase. Outside a repository there are
 * none.
 */
export function unmergedAmong(files: readonly string[], folder: string, env: Environment): string[] {
  const repository = Repository.find(folder, env);
  const entries = repository?.tryOutput("ls-files", "-z", "--unmerged")?.split("\0").filter(Boolean) ?? [];
  const unmerged = new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  return unmerged.size ? files.filter((file) => unmerged.has(repository!.pathOf(file)!)) : [];
}
