import type { Dialect } from "../../adapters/messages/turns.js";
import type { JsonObject } from "../../core/json.js";

/** One provider's way to ask a model. */
export interface Protocol {
  /** Whether a POST is a model call in this protocol. Another API may have the same path, so the body counts too. */
  claims(path: string, body: JsonObject): boolean;
  /** The response that a stream's events add up to. */
  assemble(events: JsonObject[]): JsonObject;
  /** Whether a stream that has this event has told its whole reply. */
  isClosing(event: JsonObject): boolean;
  /** A whole response in the form that `dialect` reads, or undefined if it holds no reply. */
  reply(response: JsonObject): JsonObject | undefined;
  dialect: Dialect;
}
