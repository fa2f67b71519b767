// Tells a provider that went silent from an agent that left a healthy call. To the proxy, both end with a hang-up.
import { sameValue } from "../../core/canonical.js";
import type { TimedExchange, TimedHttpExchange } from "../exchanges/journal.js";
import { hasItsEnd, isModelRequest } from "../protocols/model-calls.js";
import type { Period } from "../replay/times.js";

/** An agent that has read enough hangs up at once. One that sat through this much silence was waiting for more. */
const SHORT_WAIT_MS = 500;
/** A healthy model may take this long to begin, or to think in mid-answer. */
const LONG_WAIT_MS = 5000;
/** A wait is unusual if it is this many times the longest that did come to an end. */
const UNUSUAL_FACTOR = 2;
/** How many calls on each side of one are searched for its rival, which keeps the search linear. */
const NEARBY = 100;

export interface RunEnd {
  period: Period;
  hasFailed: boolean;
  /** When we stopped the agent for taking too long, in milliseconds since 1970. */
  timedOutAt: number | undefined;
}

/**
 * Marks each model call that the provider left hanging. An answer that had begun then counts as broken off, so that its
 * replay fails for the agent too, and makes it retry if it did so before.
 */
export function withStalls(exchanges: readonly TimedExchange[], end: RunEnd): TimedExchange[] {
  const { period, hasFailed, timedOutAt = Number.POSITIVE_INFINITY } = end;
  const calls = exchanges.filter((exchange): exchange is TimedHttpExchange => isModelRequest(exchange.request));
  const longestInRun = calls.reduce((most, { waits }) => Math.max(most, waits?.first ?? 0, waits?.longest ?? 0), 0);
  const halfTheRun = (period.end - period.start) / 2;

  const patienceWith = ({ request, response, waits, end: hangUp }: TimedHttpExchange, isLast: boolean): number => {
    // The timeout of an agent that loops falls in whatever pause happens to be under way.
    if (hangUp >= timedOutAt) return Math.min(halfTheRun, Math.max(LONG_WAIT_MS, UNUSUAL_FACTOR * longestInRun));
    if (!response.status) return Math.min(halfTheRun, LONG_WAIT_MS);
    // An agent that has its whole reply may leave the connection open, and go on.
    if (hasItsEnd(request, response) && !(hasFailed && isLast)) return Number.POSITIVE_INFINITY;
    return Math.max(SHORT_WAIT_MS, UNUSUAL_FACTOR * waits!.longest);
  };
  const isSilent = (call: TimedHttpExchange): boolean =>
    isLeft(call) && call.waits!.last > patienceWith(call, call === calls.at(-1));
  const stalled = new Set(
    calls.filter(
      (call, i) => isSilent(call) && (hasFailed || !lostRace(call, calls.slice(Math.max(0, i - NEARBY), i + NEARBY))),
    ),
  );
  return exchanges.map((exchange) => {
    if (exchange.kind !== "http" || !stalled.has(exchange)) return exchange;
    const { abandoned, ...response } = exchange.response;
    return { ...exchange, isStalled: true, response: abandoned ? { ...response, cut: true } : response };
  });
}

function isLeft({ response, waits }: TimedHttpExchange): boolean {
  return waits !== undefined && (response.abandoned || !response.status);
}

/** An agent may ask two models at once, and drop the slower for good as soon as the other answers. */
function lostRace(call: TimedHttpExchange, nearby: readonly TimedHttpExchange[]): boolean {
  const isWinner = (other: TimedHttpExchange): boolean =>
    !isLeft(other) && other.start < call.end && other.end > call.end - SHORT_WAIT_MS;
  const isRetry = ({ start, request }: TimedHttpExchange): boolean =>
    start > call.end - SHORT_WAIT_MS && sameValue(request.body, call.request.body);
  return nearby.some(isWinner) && !nearby.some(isRetry);
}
