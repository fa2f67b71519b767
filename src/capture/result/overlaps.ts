// Works out from their times which exchanges of a run were inside a tool, and which were under way together.
import type { Exchange } from "../../core/schemas/cassette.js";
import type { TimedExchange } from "../exchanges/journal.js";
import { isInsideWrapper, isServerWork } from "../steps/assemble.js";
import { ANSWER } from "../transports/mcp/messages.js";

/**
 * Replaces each exchange's times by what they show: whether it was nested or concurrent. The exchanges must be in start
 * order.
 */
export function withoutTimes(exchanges: readonly TimedExchange[]): Exchange[] {
  const calls = exchanges.filter(({ kind }) => kind !== "http");
  const isNested = ({ kind, request, nested, start }: TimedExchange): boolean =>
    nested ||
    (kind !== "wrapped" && isInsideWrapper(start, calls)) ||
    (kind !== "mcp" && isServerWork(request, start, calls));
  const inner = new Set(exchanges.filter((exchange) => !exchange.optional && isNested(exchange)));
  // The agent answers an MCP server's question in the middle of a call, which does not make that call concurrent.
  const isAnswer = ({ request }: TimedExchange): boolean => request.kind === "mcp" && request.method === ANSWER;
  const outer = exchanges.filter((exchange) => !exchange.optional && !inner.has(exchange) && !isAnswer(exchange));
  const overlaps = new Map<TimedExchange, boolean>();
  let busyUntil = 0;
  for (const [i, exchange] of outer.entries()) {
    overlaps.set(exchange, exchange.start < busyUntil || (outer[i + 1]?.start ?? exchange.end) < exchange.end);
    busyUntil = Math.max(busyUntil, exchange.end);
  }
  return exchanges.map((exchange) => ({
    ...requestAndReplyOf(exchange),
    ...(exchange.optional ? { optional: true } : inner.has(exchange) && { nested: true }),
    ...(overlaps.get(exchange) && { concurrent: true }),
  }));
}

function requestAndReplyOf(exchange: TimedExchange): Exchange {
  const { kind, request } = exchange;
  const reply = exchange.kind === "http" ? { response: exchange.response } : { outcome: exchange.outcome };
  return { kind, request, ...reply } as Exchange;
}
