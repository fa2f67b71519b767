import { ensure } from "../../core/collections.js";
import { isObject, type Json, type JsonObject, mapEntries, stringifyJson } from "../../core/json.js";
import type { Exchange, RecordedRequest, RecordedResponse } from "../../core/schemas/cassette.js";
import { now } from "../process/timers.js";
import type { Waits } from "../transports/http/waits.js";

export interface TimedExchange extends Exchange {
  /** In milliseconds since 1970. */
  start: number;
  end: number;
  /** Set if it went to its upstream. */
  waits?: Waits;
  /** Whether the provider went silent until the agent gave up, or was stopped. */
  isStalled?: boolean;
}

const UNANSWERED: RecordedResponse = { status: 0, headers: {}, body: "" };

/** One run's exchanges in start order, as yet unredacted. */
export class Journal {
  readonly exchanges: TimedExchange[] = [];
  private readonly parts = new Map<string, Json>();

  open(request: RecordedRequest, start: number): TimedExchange {
    const { body } = request;
    const shared = isObject(body) ? { ...request, body: mapParts(body, (part) => this.shared(part)) } : request;
    const exchange = { request: shared, response: UNANSWERED, start, end: start };
    this.exchanges.push(exchange);
    return exchange;
  }

  close(exchange: TimedExchange, response: RecordedResponse, end = now(), waits?: Waits): void {
    Object.assign(exchange, { response, end, waits });
  }

  /** Each request repeats the conversation. Keeping each message once keeps memory linear. */
  private shared(part: Json): Json {
    return ensure(this.parts, stringifyJson(part), () => part);
  }
}

/** Rewrites each field of a body, or for a list, each of its items. */
export function mapParts(body: JsonObject, rewrite: (part: Json, key: string) => Json): JsonObject {
  return mapEntries(body, (value, key) =>
    Array.isArray(value) ? value.map((item) => rewrite(item, key)) : rewrite(value, key),
  );
}
