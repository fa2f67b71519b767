// Prepares a capture's cassette for the store: learns its volatile tokens, and hashes its prompts if the settings ask.
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { withHeadersAsIn } from "../exchanges/request-headers.js";
import { ReplayMasking } from "../replay/durations.js";
import { withHashedPrompts } from "../replay/hashed-prompts.js";
import { learnVolatile, type Sibling } from "../replay/volatile.js";
import type { Capture } from "./capture.js";
import { withSortedEmbeddings } from "./embedding-order.js";

/** A run that was read back from the store has no redactor, since its cassette is redacted already. */
export type RecordedRun = Pick<Capture, "trace" | "cassette" | "period"> & Partial<Pick<Capture, "redactor">>;

/**
 * `siblings` are other runs of the same task. Comparing with them shows which tokens vary from run to run, and `review`
 * may correct that.
 */
export function finishedCassette(
  capture: RecordedRun,
  siblings: readonly Sibling[],
  { compare }: Settings,
  review = (learned: Cassette["volatile"]): Cassette["volatile"] => learned,
): Cassette {
  const { period, redactor } = capture;
  // Hashed prompts no longer show what varies in them.
  if (capture.cassette.hashed_prompts) return capture.cassette;
  // Siblings that hold no headers cannot show which of them vary, and the next replay would miss on those.
  const canLearn = !siblings.length || siblings.some(({ all_headers }) => all_headers);
  const cassette = canLearn ? capture.cassette : withoutHeaders(capture.cassette);
  const learned = learnVolatile(cassette, period, siblings, redactor?.hashesPrompts);
  const masked = withSortedEmbeddings({
    ...cassette,
    ...learned,
    volatile: review(learned.volatile),
    ...(redactor?.version && { redaction_version: redactor.version }),
  });
  if (!redactor?.hashesPrompts) return masked;
  return withHashedPrompts(masked, redactor, new ReplayMasking(compare, masked));
}

function withoutHeaders({ all_headers, exchanges, ...cassette }: Cassette): Cassette {
  const bare = exchanges.map((exchange) =>
    exchange.kind === "http"
      ? { ...exchange, request: withHeadersAsIn({ all_headers: false }, exchange.request) }
      : exchange,
  );
  return { ...cassette, exchanges: bare };
}
