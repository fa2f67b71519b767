// A model call in the background is answered at once with its id. Its reply comes later, by polls or in a resumed
// stream.
import { objectOf, textOrEmpty } from "../../adapters/fields.js";
import { groupBy } from "../../core/collections.js";
import { stringifyJson } from "../../core/json.js";
import { type HttpResponse, isStream, type StreamEvent } from "../../core/schemas/cassette.js";
import type { TimedExchange, TimedHttpExchange } from "../exchanges/journal.js";
import { fetchOf, isPoll, protocolOf, replyProtocolOf } from "./model-calls.js";
import { isPending } from "./protocol.js";
import { partsOf } from "./response-parts.js";

/**
 * Gives each call the reply that was fetched for it, and puts undefined in the fetches' places. A reply to a call from
 * before the run takes the place of its first fetch.
 */
export function withFetchedReplies(exchanges: readonly TimedExchange[]): (TimedExchange | undefined)[] {
  const isFetch = (exchange: TimedExchange): exchange is TimedHttpExchange => fetchOf(exchange.request) !== undefined;
  const fetches = groupBy(exchanges.filter(isFetch), ({ request }) => fetchOf(request)!.id);
  if (!fetches.size) return [...exchanges];
  return exchanges.map((exchange) => {
    if (exchange.kind !== "http") return exchange;
    const { request, response } = exchange;
    const [fetch, protocol] = [fetchOf(request), protocolOf(request)];
    if (!protocol && !fetch) return exchange;
    if (fetch && response.status !== 200) return undefined;
    const id = fetch?.id ?? textOrEmpty(partsOf(response, protocol).whole.id);
    const later = fetches.get(id)?.filter((other) => other !== exchange && other.start >= exchange.start);
    fetches.delete(id);
    return later ? joined(exchange, later) : protocol && exchange;
  });
}

function joined(call: TimedHttpExchange, fetches: readonly TimedHttpExchange[]): TimedHttpExchange {
  let [latest, events] = [call, eventsOf(call.response)];
  for (const { response, end } of fetches) {
    if (isFinished(latest)) break;
    events = [...events, ...eventsOf(response)];
    const body = isStream(response.body) ? { ...response.body, events } : response.body;
    latest = { ...call, response: { ...response, body }, end, isStalled: false };
  }
  return latest;
}

function eventsOf({ body }: HttpResponse): StreamEvent[] {
  return isStream(body) ? body.events : [];
}

function isFinished({ request, response }: TimedHttpExchange): boolean {
  const { whole } = partsOf(response, replyProtocolOf(request));
  return response.status === 200 && Boolean(whole.status) && !isPending(whole);
}

/**
 * Keeps only the last of a row of polls, so that a replay does not sleep through them all. If the agent did something
 * else in between, it may have acted on what it was told, so the polls before that stay.
 */
export function withoutRepeatedPolls(exchanges: readonly TimedExchange[]): TimedExchange[] {
  const [polledLater, answeredNext] = [new Set<string>(), new Set<string>()];
  const isKept = (exchange: TimedExchange): boolean => {
    if (exchange.kind !== "http" || !isPoll(exchange.request)) {
      const startsAnother = exchange.kind === "http" && objectOf(exchange.request.body).background === true;
      if (!exchange.optional && !startsAnother) answeredNext.clear();
      return true;
    }
    const { request, response } = exchange;
    const key = stringifyJson([request.upstream, request.path, request.query ?? null]);
    if (answeredNext.has(key)) return false;
    const isWhole = response.status === 200 && !response.cut && !response.abandoned;
    if (isWhole && (!polledLater.has(key) || isFinished(exchange))) answeredNext.add(key);
    if (isWhole) polledLater.add(key);
    return true;
  };
  return exchanges.toReversed().filter(isKept).reverse();
}
