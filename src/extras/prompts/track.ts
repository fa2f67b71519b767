import { UserError } from "../../core/errors.js";
import { readText } from "../../project/store/read.js";
import { type PromptCatalogue, promptListOf, type Version } from "./catalogue.js";
import type { PromptList } from "./schema.js";
import { saveTracked } from "./store.js";

interface TrackRequest {
  /** These are the versions found in runs. The field is undefined if the user named only text files. */
  inRuns: readonly Version[] | undefined;
  files: readonly string[];
  tags: readonly string[];
}

/** Numbers and tags the versions, saves them in the store, and returns their list. */
export async function trackVersions(
  catalogue: PromptCatalogue,
  store: string,
  { inRuns, files, tags }: TrackRequest,
): Promise<PromptList> {
  if (inRuns?.length === 0)
    throw new UserError("No run has a system prompt, so there is nothing to track. Name a text file that holds one.");
  const inFiles = files.map((path) => catalogue.ofFile(path, readText(path)));
  const versions = [...new Set([...(inRuns ?? []), ...inFiles])];
  for (const tracked of catalogue.track(versions, tags)) await saveTracked(store, tracked);
  return promptListOf(catalogue, versions);
}
