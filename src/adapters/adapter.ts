import type { Warn } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { AgentTrace } from "../core/schemas/trace.js";

/** Reads one trace format. */
export interface Adapter {
  /** The name that `--adapter` takes, in lower case with underscores. */
  name: string;
  /** A description of the format, which `agentdiff adapters` shows. */
  description?: string;
  /** Tells whether `data`, the parsed content of a file, is in this format. JSON Lines come as a list. */
  detect(data: unknown): boolean;
  /**
   * Returns the runs in `data` as traces in the canonical format. The loader checks them and fills in their defaults.
   */
  read(data: unknown, warn: Warn): unknown[];
}

/** An adapter that ships with agentdiff. Its traces are complete, so the loader does not check them again. */
export interface BuiltInAdapter {
  name: string;
  aliases?: readonly string[];
  description: string;
  detect(data: Json): boolean;
  read(data: Json, warn: Warn): AgentTrace[];
}
