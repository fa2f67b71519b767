// An agent that embeds its documents concurrently sends them in another order on every run. Storing them in an order
// that follows from their texts keeps a cassette the same when it is recorded again.
import { forEachLeaf } from "../../core/json.js";
import { type Cassette, type Exchange, payloadOf, type RecordedRequest } from "../../core/schemas/cassette.js";
import { isModelRequest } from "../protocols/model-calls.js";
import { requestsReferredTo } from "../replay/references.js";
import { TOKEN, varyingTokensOf } from "../replay/tokens.js";

/** These are the paths of OpenAI and Ollama, of Gemini, and of the embedding models of Bedrock and Vertex AI. */
const EMBEDDING_PATH = /\/embed(?:dings)?$|:(?:batchE|e)mbedContents?$|embed[^/]*(?:\/invoke|:predict)$/;

/**
 * Sorts the embedding requests between two model calls, if any of them may have overlapped. They only trade places with
 * each other, so every other exchange keeps its index.
 */
export function withSortedEmbeddings(cassette: Cassette): Cassette {
  const exchanges = [...cassette.exchanges];
  const varying = varyingTokensOf(cassette);
  for (const places of groupsOf(cassette)) {
    const group = places.map((place) => exchanges[place]!);
    // A request from inside a wrapped function is never marked as concurrent.
    if (group.length < 2 || !group.some(({ concurrent, nested }) => concurrent || nested)) continue;
    const keyed = group.map((exchange) => ({ exchange, key: sortKeyOf(exchange.request, varying) }));
    keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));
    for (const [i, { exchange }] of keyed.entries()) exchanges[places[i]!] = inAnyOrder(exchange);
  }
  return { ...cassette, exchanges };
}

function groupsOf(cassette: Cassette): number[][] {
  const groups: number[][] = [[]];
  for (const [place, { request, concurrent, nested, optional }] of cassette.exchanges.entries()) {
    if (isEmbedding(request) && !optional) groups.at(-1)!.push(place);
    else if (isModelRequest(request) && !concurrent && !nested) groups.push([]);
  }
  // A reference to a secret names its request by index, so that request must stay where it is.
  const referredTo = new Set(requestsReferredTo(cassette));
  return groups.filter((places) => !places.some((place) => referredTo.has(place)));
}

function isEmbedding(request: RecordedRequest): boolean {
  return request.kind === "http" && request.method === "POST" && EMBEDDING_PATH.test(request.path);
}

/**
 * A batch is known by its lowest text, which mostly stays in it when an inserted chunk shifts the others. Requests that a
 * replay cannot tell apart get the same key, and so keep their order.
 */
function sortKeyOf(request: RecordedRequest, varying: ReadonlySet<string>): string {
  const texts = new Set<string>();
  forEachLeaf(payloadOf(request) ?? null, (leaf) => {
    const text = String(leaf);
    texts.add(varying.size ? text.replace(TOKEN, (token) => (varying.has(token) ? "" : token)) : text);
  });
  return [...texts].sort().join("\n");
}

/** The stored order is no longer that of the run, so a replay must not be held to it. */
function inAnyOrder(exchange: Exchange): Exchange {
  return exchange.nested ? exchange : { ...exchange, concurrent: true };
}
