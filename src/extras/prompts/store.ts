// Stores the tracked prompts. Each version has a file that is named by its hash.
import { join } from "node:path";
import { globSync } from "tinyglobby";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { sha256 } from "../../core/digest.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { checkVersion } from "../../core/read-trace.js";
import { validate } from "../../core/validate.js";
import { readText } from "../../project/store/read.js";
import { openStore } from "../../project/store/recordings.js";
import { writeWhole } from "../../project/store/write.js";

const KIND = "agentdiff_prompt";
const PROMPT_VERSION = "1.0.0";

const trackedSchema = z.object({
  hash: z.string(),
  number: z.int().min(1),
  tags: z.array(z.string()),
  tracked_at: z.string(),
  text: z.string(),
});
export type TrackedPrompt = z.infer<typeof trackedSchema>;

export function trackedPrompts(store: string): TrackedPrompt[] {
  const folder = join(store, "prompts");
  const all = globSync("*.json", { cwd: folder }).map((name) => {
    const path = join(folder, name);
    const text = readText(path);
    return withErrorPlace(path, () => parseTracked(parseDocument(text).data as Json));
  });
  return all.sort((a, b) => a.number - b.number);
}

function parseTracked(data: Json): TrackedPrompt {
  checkVersion(objectOf(data).schema_version, PROMPT_VERSION, "prompt");
  const tracked = validate(trackedSchema, data);
  if (sha256(tracked.text) === tracked.hash) return tracked;
  throw new UserError("its text no longer has its hash. Delete it, and track the new text from a file.");
}

export async function saveTracked(store: string, tracked: TrackedPrompt): Promise<void> {
  await openStore(store);
  const stored = { kind: KIND, schema_version: PROMPT_VERSION, ...tracked };
  await writeWhole(join(store, "prompts", `${tracked.hash}.json`), [`${JSON.stringify(stored, null, 2)}\n`]);
}
