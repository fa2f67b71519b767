import type { Warn } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { AgentTrace } from "../core/schemas/trace.js";

/** Reads one trace format. */
export interface Adapter {
  /** What `--adapter` calls it: lower case, with underscores. */
  name: string;
  /** What it reads, for `agentdiff adapters`. */
  description?: string;
  /** Whether `data`, the parsed content of a file, is in this format. The lines of JSON Lines come as a list. */
  detect(data: unknown): boolean;
  /** The runs in `data`, as traces in the canonical format. The loader checks them and fills in their defaults. */
  read(data: unknown, warn: Warn): unknown[];
}

/** One of ours, whose traces need no second check. */
export interface BuiltInAdapter {
  name: string;
  aliases?: readonly string[];
  description: string;
  detect(data: Json): boolean;
  read(data: Json, warn: Warn): AgentTrace[];
}
