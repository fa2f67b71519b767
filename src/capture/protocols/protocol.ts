import type { Dialect } from "../../adapters/messages/turns.js";
import type { JsonObject } from "../../core/json.js";
import type { HttpRequest } from "../../core/schemas/cassette.js";

/** A protocol is one provider's format for model calls and their replies. */
export interface Protocol {
  /**
   * Tells whether a POST is a model call in this protocol. Another API may have the same path, so the body counts too.
   */
  matches(request: HttpRequest, body: JsonObject): boolean;
  /** Returns the response that a stream's events add up to. */
  assemble(events: JsonObject[]): JsonObject;
  /** Tells whether this event marks the end of the reply. */
  isClosing(event: JsonObject): boolean;
  /**
   * Converts a whole response to the form that `dialect` reads. `asked` is the request's body. Returns undefined if the
   * response holds no reply.
   */
  reply(response: JsonObject, asked: JsonObject): JsonObject | undefined;
  dialect: Pick<Dialect, "read">;
  /** This is set if `dialect` must read a request's messages too, since their shape does not show their format. */
  readsRequests?: boolean;
  /** This is set if the call only shortens a conversation, so that its reply is never the run's answer. */
  isUpkeep?: boolean;
}

/** Tells whether the provider is still working on a response. */
export function isPending({ status }: JsonObject): boolean {
  return status === "queued" || status === "in_progress";
}
