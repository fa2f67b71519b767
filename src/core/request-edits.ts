// The changes that the proxy can make to an agent's model calls, as data. capture/edits applies them.
import type { Json } from "./json.js";

export type RequestEdit = ModelSwap | Revert;

/** Sends model calls to another model, so that models can be compared with no change to the agent. */
export interface ModelSwap {
  kind: "model_swap";
  model: string;
  /** If this is set, only calls of this model are swapped. */
  replaces?: string;
}

/**
 * Puts the recorded prompt, tools, model and parameters back. It is learned from one request that missed its replay.
 */
export interface Revert {
  kind: "revert";
  /** If this is set, only calls whose prompt starts with a line of this shape are changed. */
  opening?: string;
  modelInPath?: { from: string; to: string };
  /**
   * These splices replace whole fields of the body. Each field is treated as a list of one item, `{ [key]: value }`.
   */
  fields: [key: string, splices: Splice[]][];
  /** These splices apply to the conversation's list of messages. */
  messages: Splice[];
  /** These splices apply to the lines of each prompt. */
  lines: Splice[];
}

/** Replaces some items of a list, wherever in the list they now stand. */
export interface Splice {
  /** These are today's items, as they were in the replay that the splice was learned from. */
  from: Json[];
  /** These are the recorded items, with that replay's dates and ids. */
  to: Json[];
  /** The first context that a list contains says where the splice applies. */
  contexts: SpliceContext[];
}

/** A stretch of a list, given by the shapes of its items. A splice's `from` starts at `offset` in it. */
export interface SpliceContext {
  shapes: string[];
  offset: number;
}
