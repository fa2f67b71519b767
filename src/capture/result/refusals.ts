// Decides what of a capture may be kept.

import { UserError } from "../../core/errors.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import { Masking } from "../../engine/masking.js";
import { fixForStart } from "../drivers/start-failures.js";
import { withHeadersAsIn } from "../exchanges/request-headers.js";
import { withHashedPrompts } from "../replay/hashed-prompts.js";
import { learnVolatile, type Sibling } from "../replay/volatile.js";
import type { Capture } from "./capture.js";

const QUOTE = "  | ";
const FRAME = /^ {4,}at \S/;
const LIKELY_CAUSES = [
  "The client's base URL is set in code, or by a .env that overrides the environment. Let it use OPENAI_BASE_URL, ANTHROPIC_BASE_URL, GOOGLE_GEMINI_BASE_URL or OLLAMA_HOST.",
  "The client reads no such variable, as with @ai-sdk/google and ollama for JavaScript. Pass the variable's value to it.",
  "It uses another provider. Name its URL variable in [capture.upstreams].",
  "It runs in a container or behind a server, which our variables do not reach.",
  "It ended before it flushed its spans, or wrote no trace to AGENTDIFF_TRACE_FILE.",
];

export class BlankRun extends UserError {
  constructor(
    message: string,
    readonly lastWords: string[],
    causes: string[],
  ) {
    super(message, [...lastWords, ...causes]);
  }
}

/**
 * A run of which nothing was seen would pass for any other such run. But if the agent `wasRecorded`, its capture is known to
 * work, and a crash that is none of the usual troubles with a set-up is its own failure.
 */
export function refuseBlank({ blank, failure, stderr }: Capture, wasRecorded = false): void {
  if (!blank) return;
  const words = lastWords(stderr);
  const fix = failure && fixForStart(words.map((line) => line.replace(QUOTE, "")));
  if (wasRecorded && failure && !fix) return;
  const causes = [...blank, ...LIKELY_CAUSES].map((cause) => `- ${cause}`);
  throw new BlankRun(
    failure
      ? `The agent ${failure} before any model call, span or trace was seen.`
      : "The agent ended with no model call, span or trace seen, so there is nothing to record.",
    words,
    fix ? [fix] : [failure ? "If it did call a model, the likely causes:" : "The likely causes:", ...causes],
  );
}

export function refuseOutage({ outage }: Capture): void {
  if (outage) throw new UserError(`A model call failed, so the run says nothing of the agent. ${outage}`);
}

export function lastWords(stderr: string, most = 12): string[] {
  // Node prints the message above the stack, which would push it out of sight. Python underlines its frames.
  const lines = stderr
    .split(/\r?\n/)
    .filter((line, i, all) => /[^\s^~]/.test(line) && !(FRAME.test(line) && FRAME.test(all[i - 1] ?? "")));
  return lines.length
    ? ["The end of its stderr:", ...lines.slice(-most).map((line) => QUOTE + line.slice(0, 300))]
    : [];
}

/** A run that was read back from the store has no redactor, since its cassette has been through one. */
export type MadeRun = Pick<Capture, "trace" | "cassette" | "period"> & Partial<Pick<Capture, "redactor">>;

/** The cassette as it is stored. `siblings` are other runs of the same task, which show what varies. */
export function finishedCassette(capture: MadeRun, siblings: readonly Sibling[], { compare }: Settings): Cassette {
  const { period, redactor } = capture;
  // Hashed prompts no longer show what varies in them.
  if (capture.cassette.hashed_prompts) return capture.cassette;
  // Siblings that hold no headers cannot show which of them vary, and the next replay would miss on those.
  const canLearn = !siblings.length || siblings.some(({ all_headers }) => all_headers);
  const cassette = canLearn ? capture.cassette : withoutHeaders(capture.cassette);
  const masked = {
    ...cassette,
    ...learnVolatile(cassette, period, siblings, redactor?.hashesPrompts),
    ...(redactor?.version && { redaction_version: redactor.version }),
  };
  if (!redactor?.hashesPrompts) return masked;
  return withHashedPrompts(masked, redactor, new Masking(compare?.ignore, compare?.ignore_patterns));
}

function withoutHeaders({ all_headers, exchanges, ...cassette }: Cassette): Cassette {
  const bare = exchanges.map((exchange) =>
    exchange.kind === "http"
      ? { ...exchange, request: withHeadersAsIn({ all_headers: false }, exchange.request) }
      : exchange,
  );
  return { ...cassette, exchanges: bare };
}
