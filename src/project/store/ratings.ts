// Caches the judge's answers, so that no question is paid for twice.
import { existsSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJsonText } from "../../core/json.js";
import { scoreSchema } from "../../core/schemas/judge.js";
import { RATING_VERSION } from "../../core/versions.js";
import { readText } from "./read.js";
import { openStore } from "./recordings.js";
import { writeWhole } from "./write.js";

export const RATING_KIND = "agentdiff_rating";
const HEAD = { kind: RATING_KIND, schema_version: RATING_VERSION };
const ratingSchema = z.object({ score: scoreSchema, reason: z.string() });
export type Rating = z.infer<typeof ratingSchema>;

export function ratingFolder(store: string): string {
  return join(store, "judge");
}

/**
 * Returns the stored answer to the question with this digest. If there is no valid one, it calls `ask` and stores the
 * result.
 */
export async function cachedRating(store: string, digest: string, ask: () => Promise<Rating>): Promise<Rating> {
  const path = join(ratingFolder(store), `${digest}.json`);
  const known = existsSync(path) ? ratingSchema.safeParse(parseJsonText(readText(path))).data : undefined;
  if (known) {
    // The file's time tells `prune` that the answer is still in use. A read-only store must work too, so a failure is
    // ignored.
    await utimes(path, new Date(), new Date()).catch(() => {});
    return known;
  }
  const rating = await ask();
  await openStore(store);
  await writeWhole(path, [`${JSON.stringify({ ...HEAD, ...rating })}\n`]);
  return rating;
}
