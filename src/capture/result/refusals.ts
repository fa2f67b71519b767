// Refuses a run that says nothing of the agent, with an error that names the likely fix.
import { UserError } from "../../core/errors.js";
import { fixForStartFailure } from "../drivers/start-failures.js";
import type { Capture } from "./capture.js";

const QUOTE = "  | ";
const EXCERPT_LINES = 12;
const FRAME = /^ {4,}at \S/;
const LIKELY_CAUSES = [
  "It runs in a container, or behind a server that [service] does not start, which our variables do not reach.",
  "Its client ignores HTTPS_PROXY, as Java's do. Set the variable that holds its base URL, such as OPENAI_BASE_URL, ANTHROPIC_BASE_URL or OLLAMA_HOST, or name another in [capture.upstreams].",
  "The model's host is in [capture] pass_through.",
  "It ended before it flushed its spans, or wrote no trace to AGENTDIFF_TRACE_FILE.",
];

export class EmptyRunError extends UserError {
  constructor(
    message: string,
    readonly stderrExcerpt: string[],
    causes: string[],
  ) {
    super(message, [...stderrExcerpt, ...causes]);
  }
}

/**
 * Throws if nothing was seen of a run, since it would compare equal to any other such run. There is one exception. If
 * the agent `wasRecorded`, capture is known to work for it, so a crash that is not a known set-up problem counts as the
 * agent's own failure.
 */
export function refuseEmptyRun({ emptyRunClues, failure, stderr, cassette }: Capture, wasRecorded = false): void {
  if (!emptyRunClues) return;
  const words = stderrExcerptOf(stderr);
  const fix = failure && fixForStartFailure(words.map((line) => line.replace(QUOTE, "")));
  if (wasRecorded && failure && !fix) return;
  const advice =
    fix ||
    (failure && "service" in cassette.agent && "Check that [service] sends the body and headers that it expects.");
  const causes = [...emptyRunClues, ...LIKELY_CAUSES].map((cause) => `- ${cause}`);
  throw new EmptyRunError(
    failure
      ? `The agent ${failure} before any model call, span or trace was seen.`
      : "The agent ended with no model call, span or trace seen, so there is nothing to record.",
    words,
    advice ? [advice] : [failure ? "If it did call a model, the likely causes:" : "The likely causes:", ...causes],
  );
}

export function refuseOutage({ outage }: Capture): void {
  if (outage) throw new UserError(`A model call failed, so the run says nothing of the agent. ${outage}`);
}

export function stderrExcerptOf(stderr: string, heading = "The end of its stderr:"): string[] {
  // Only a stack's first frame is kept, since Node prints the message above the stack, which would push it out of
  // sight. The `^^^` lines under Python's frames are dropped too.
  const lines = stderr
    .split(/\r?\n/)
    .filter((line, i, all) => /[^\s^~]/.test(line) && !(FRAME.test(line) && FRAME.test(all[i - 1] ?? "")));
  return lines.length ? [heading, ...lines.slice(-EXCERPT_LINES).map((line) => QUOTE + line.slice(0, 300))] : [];
}
