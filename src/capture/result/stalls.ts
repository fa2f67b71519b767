// Tells a provider that went silent from an agent that abandoned a healthy call. To the proxy, both end with a hang-up.
import { sameValue } from "../../core/canonical.js";
import type { TimedExchange, TimedHttpExchange } from "../exchanges/journal.js";
import { hasClosingEvent, isModelRequest } from "../protocols/model-calls.js";
import type { Period } from "../replay/times.js";

/** An agent that has read enough hangs up at once. One that sat through this much silence was waiting for more. */
const SHORT_WAIT_MS = 500;
/** A healthy model may take this long to begin, or to think in mid-answer. */
const LONG_WAIT_MS = 5000;
/** A wait is unusual if it is this many times as long as the longest wait that did end. */
const UNUSUAL_FACTOR = 2;
/** This many calls on each side of a call are searched for one that raced it. The limit keeps the search linear. */
const RACE_SEARCH_CALLS = 100;

export interface RunEnd {
  period: Period;
  hasFailed: boolean;
  /** If we stopped the agent for taking too long, this is when, in milliseconds since 1970. */
  timedOutAt: number | undefined;
}

/**
 * Marks each model call that the provider left hanging. An answer that had begun then counts as broken off, so that it
 * also fails in a replay, and an agent that retried it does so again.
 */
export function withStalls(exchanges: readonly TimedExchange[], end: RunEnd): TimedExchange[] {
  const { period, hasFailed, timedOutAt = Number.POSITIVE_INFINITY } = end;
  const calls = exchanges.filter((exchange): exchange is TimedHttpExchange => isModelRequest(exchange.request));
  const longestInRun = calls.reduce((most, { waits }) => Math.max(most, waits?.first ?? 0, waits?.longest ?? 0), 0);
  const halfTheRun = (period.end - period.start) / 2;

  const longestHealthyWait = (
    { request, response, waits, end: hangUp }: TimedHttpExchange,
    isLast: boolean,
  ): number => {
    // An agent that loops is timed out during whatever pause is under way, so only a very long pause counts.
    if (hangUp >= timedOutAt) return Math.min(halfTheRun, Math.max(LONG_WAIT_MS, UNUSUAL_FACTOR * longestInRun));
    if (!response.status) return Math.min(halfTheRun, LONG_WAIT_MS);
    // An agent that has its whole reply may leave the connection open, and go on.
    if (hasClosingEvent(request, response) && !(hasFailed && isLast)) return Number.POSITIVE_INFINITY;
    return Math.max(SHORT_WAIT_MS, UNUSUAL_FACTOR * waits!.longest);
  };
  const isSilent = (call: TimedHttpExchange): boolean =>
    wasAbandoned(call) && call.waits!.last > longestHealthyWait(call, call === calls.at(-1));
  const stalled = new Set(
    calls.filter(
      (call, i) =>
        isSilent(call) &&
        (hasFailed || !lostRace(call, calls.slice(Math.max(0, i - RACE_SEARCH_CALLS), i + RACE_SEARCH_CALLS))),
    ),
  );
  return exchanges.map((exchange) => {
    if (exchange.kind !== "http" || !stalled.has(exchange)) return exchange;
    const { abandoned, ...response } = exchange.response;
    return { ...exchange, isStalled: true, response: abandoned ? { ...response, cut: true } : response };
  });
}

function wasAbandoned({ response, waits }: TimedHttpExchange): boolean {
  return waits !== undefined && (response.abandoned || !response.status);
}

/** An agent may ask two models at once, and drop the slower for good as soon as the other answers. */
function lostRace(call: TimedHttpExchange, nearby: readonly TimedHttpExchange[]): boolean {
  const isWinner = (other: TimedHttpExchange): boolean =>
    !wasAbandoned(other) && other.start < call.end && other.end > call.end - SHORT_WAIT_MS;
  const isRetry = ({ start, request }: TimedHttpExchange): boolean =>
    start > call.end - SHORT_WAIT_MS && sameValue(request.body, call.request.body);
  return nearby.some(isWinner) && !nearby.some(isRetry);
}
