import type { Environment } from "../../core/redaction/redactor.js";
import { Repository } from "./repository.js";

/** Those of `files` that git still holds as conflicts of a merge, a rebase or the like. Outside a checkout, none. */
export function unmergedAmong(files: readonly string[], folder: string, env: Environment): string[] {
  const repository = Repository.find(folder, env);
  const entries = repository?.answer("ls-files", "-z", "--unmerged")?.split("\0").filter(Boolean) ?? [];
  const unmerged = new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  return unmerged.size ? files.filter((file) => unmerged.has(repository!.pathOf(file)!)) : [];
}
