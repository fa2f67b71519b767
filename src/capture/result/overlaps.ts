// Works out from their times which exchanges of a run were inside a tool, and which were under way together.
import type { Exchange } from "../../core/schemas/cassette.js";
import type { TimedExchange } from "../exchanges/journal.js";
import { isInsideWrapper } from "../steps/assemble.js";

/**
 * Replaces each exchange's times by what they show: whether it was nested or concurrent. The exchanges must be in start
 * order.
 */
export function withoutTimes(exchanges: readonly TimedExchange[]): Exchange[] {
  const isNested = ({ kind, nested, start }: TimedExchange): boolean =>
    nested || (kind === "http" && isInsideWrapper(start, exchanges));
  const outer = exchanges.filter((exchange) => !exchange.optional && !isNested(exchange));
  const overlaps = new Map<TimedExchange, boolean>();
  let busyUntil = 0;
  for (const [i, exchange] of outer.entries()) {
    overlaps.set(exchange, exchange.start < busyUntil || (outer[i + 1]?.start ?? exchange.end) < exchange.end);
    busyUntil = Math.max(busyUntil, exchange.end);
  }
  return exchanges.map((exchange) => ({
    ...requestAndReplyOf(exchange),
    ...(exchange.optional ? { optional: true } : !overlaps.has(exchange) && { nested: true }),
    ...(overlaps.get(exchange) && { concurrent: true }),
  }));
}

function requestAndReplyOf(exchange: TimedExchange): Exchange {
  const { kind, request } = exchange;
  const reply = exchange.kind === "http" ? { response: exchange.response } : { outcome: exchange.outcome };
  return { kind, request, ...reply } as Exchange;
}
