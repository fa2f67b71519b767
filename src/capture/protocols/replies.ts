// Reads a model's reply, and says what of it could not be read.
import { FieldError, listOf, objectOf, textOf } from "../../adapters/fields.js";
import type { ModelTurn, ResultTurn, ToolsTurn, Turn } from "../../adapters/messages/turns.js";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { formatPath, isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../core/json.js";
import { type HttpExchange, type HttpRequest, isStream } from "../../core/schemas/cassette.js";
import { isProvider } from "../transports/http/upstreams.js";
import { modelAskedIn, modelInPathOf } from "./model-calls.js";
import { isPending, type Protocol } from "./protocol.js";
import { failureOf, partsOf } from "./response-parts.js";

/** A reply is read again after each item that is left out, so the limit keeps reading linear. */
const MAX_UNREAD_ITEMS = 20;

export interface Reply extends ModelTurn {
  /** These are the results of tools that the provider ran itself. */
  results: ResultTurn[];
  /** These are the lists of tools that the provider fetched from MCP servers. */
  listings: ToolsTurn[];
  /** This says why no whole reply came. `error` also covers a reply in which the model itself failed. */
  failure: string | undefined;
  /** This says why the reply may hold tool calls besides `calls`. It completes a sentence that names the request. */
  unread: string | undefined;
}

/** Without a protocol, the reply says only whether the call failed. */
export function replyIn(exchange: HttpExchange, protocol: Protocol | undefined): Reply {
  const { request, response } = exchange;
  const content = partsOf(response, protocol);
  const failure = failureOf(response, content);
  const { turns, unread } = turnsIn(exchange, content.whole, protocol, Boolean(failure));
  const pieces = turns.filter((turn) => turn.kind === "model");
  return {
    kind: "model",
    text: pieces.map(({ text }) => text).join(""),
    calls: pieces.flatMap(({ calls }) => calls),
    results: turns.filter((turn) => turn.kind === "result"),
    listings: turns.filter((turn) => turn.kind === "tools"),
    isCutOff: pieces.at(-1)?.isCutOff,
    tokens: pieces.at(-1)?.tokens,
    model: modelOf(request, pieces[0]?.model),
    error: failure ?? pieces.at(-1)?.error,
    failure,
    unread: failure ? undefined : unread,
  };
}

/** Bedrock has prices of its own, which go by the id in the path and not by the maker's name in the reply. */
function modelOf(request: HttpRequest, answered: string | undefined): string | undefined {
  const id = request.path.includes("/model/") ? modelInPathOf(request.path) : undefined;
  return id && !id.startsWith("arn:") ? id : (answered ?? modelAskedIn(request));
}

interface Reading {
  turns: Turn[];
  unread?: string;
}

function turnsIn(
  { request, response }: HttpExchange,
  whole: JsonObject,
  protocol: Protocol | undefined,
  hasFailed: boolean,
): Reading {
  if (!protocol) return { turns: [], unread: "is in a protocol that agentdiff does not read" };
  const asked = objectOf(request.body);
  const readable = protocol.reply(whole, asked);
  // A provider stops when the agent leaves a stream, unless it works in the background.
  if (isPending(whole) && (request.method === "GET" || asked.background || !isStream(response.body)))
    return { ...(readable ? readAround(readable, protocol) : { turns: [] }), unread: "was never seen to finish" };
  if (readable) return readAround(readable, protocol);
  if (hasFailed || response.abandoned) return { turns: [] };
  if (whole.id || !isProvider(request.upstream)) return { turns: [], unread: "has a reply in an unknown format" };
  const text = isStream(response.body) ? response.body.events[0]?.data : response.body.toString();
  throw new UserError(`its answer is not a model's reply: ${showValue(text ?? "", 80)}. Check the base URL.`);
}

/** Leaves out each item that the dialect refuses, so that the calls beside it still count. */
function readAround(reply: JsonObject, { dialect }: Protocol): Reading {
  let unread: string | undefined;
  let rest: Json = reply;
  for (let left = MAX_UNREAD_ITEMS; left > 0 && isObject(rest); left--) {
    const turns: Turn[] = [];
    try {
      dialect.read(rest, turns);
      return { turns, unread };
    } catch (error) {
      if (!(error instanceof FieldError)) throw error;
      const place = error.path.slice(0, error.path.findLastIndex((step) => typeof step === "number") + 1);
      const type = textOf(objectOf(valueAt(rest, place)).type);
      const what = type ? `an item of type ${showValue(type)}` : formatPath(error.path) || "content";
      unread ??= `has ${what} in its reply, which may be an action`;
      rest = withoutItemAt(rest, place);
    }
  }
  return { turns: [], unread };
}

function withoutItemAt(holder: Json | undefined, [key, ...rest]: JsonPath): Json {
  if (key === undefined) return null;
  const inner = rest.length ? [withoutItemAt(valueAt(holder, [key]), rest)] : [];
  if (typeof key === "number") return listOf(holder).toSpliced(key, 1, ...inner);
  return { ...objectOf(holder), [key]: inner[0] ?? null };
}
