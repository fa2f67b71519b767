import type { Json } from "../core/json.js";
import type { Redactor } from "../core/redaction/redactor.js";
import type { RequestRewriter } from "./edits/rewrite.js";
import type { Journal } from "./exchanges/journal.js";
import type { Player } from "./replay/player.js";

/** What the servers of one run share. */
export interface Recorder {
  journal: Journal;
  /** The OTLP requests that came, as JSON. */
  spanExports: Json[];
  /** Whether one of them broke off. */
  hasLostSpans?: boolean;
  redactor: Redactor;
  /** Set in a replay. */
  player?: Player;
  rewriter: RequestRewriter;
  /** Ends the run, since something in it could not be recorded. */
  abandon(problem: unknown): void;
}
