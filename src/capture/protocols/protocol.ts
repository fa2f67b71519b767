import type { Dialect } from "../../adapters/messages/turns.js";
import type { JsonObject } from "../../core/json.js";

/** A protocol is one provider's format for model calls and their replies. */
export interface Protocol {
  /**
   * Tells whether a POST is a model call in this protocol. Another API may have the same path, so the body counts too.
   */
  matches(path: string, body: JsonObject): boolean;
  /** Returns the response that a stream's events add up to. */
  assemble(events: JsonObject[]): JsonObject;
  /** Tells whether this event marks the end of the reply. */
  isClosing(event: JsonObject): boolean;
  /** Converts a whole response to the form that `dialect` reads. Returns undefined if it holds no reply. */
  reply(response: JsonObject): JsonObject | undefined;
  dialect: Dialect;
}
