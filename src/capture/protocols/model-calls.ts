import { listOf, objectOf, textOf } from "../../adapters/fields.js";
import type { ModelTurn, ResultTurn, ToolsTurn, Turn } from "../../adapters/messages/turns.js";
import { clip, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { isObject, type JsonObject, parseJsonText } from "../../core/json.js";
import {
  type HttpExchange,
  type HttpRequest,
  type HttpResponse,
  isStream,
  type RecordedRequest,
  type StreamEvent,
} from "../../core/schemas/cassette.js";
import { eventValues } from "../exchanges/rewrite-body.js";
import { anthropicProtocol } from "./anthropic.js";
import { geminiProtocol } from "./gemini.js";
import { ollamaProtocol } from "./ollama.js";
import { openaiChatProtocol } from "./openai-chat.js";
import { openaiResponsesProtocol } from "./openai-responses.js";
import type { Protocol } from "./protocol.js";

const PROTOCOLS = [openaiChatProtocol, openaiResponsesProtocol, anthropicProtocol, geminiProtocol, ollamaProtocol];
/** Gemini and Azure name the model in the path. */
export const MODEL_IN_PATH = /(?<=\/(?:models|deployments)\/)[^/:]+/;

export interface Reply extends ModelTurn {
  /** These are the results of tools that the provider ran itself. */
  results: ResultTurn[];
  /** These are the lists of tools that the provider fetched from MCP servers. */
  listings: ToolsTurn[];
}

/** Returns the protocol of a model call, or undefined for any other request. */
export function protocolOf(request: RecordedRequest): Protocol | undefined {
  if (request.kind !== "http") return undefined;
  const { method, path, body } = request;
  return method === "POST" && isObject(body) ? PROTOCOLS.find((one) => one.matches(path, body)) : undefined;
}

export function isModelRequest(request: RecordedRequest): request is HttpRequest & { body: JsonObject } {
  return protocolOf(request) !== undefined;
}

export function replyIn({ request, response }: HttpExchange, protocol: Protocol): Reply {
  const parts = partsOf(response);
  const isWhole = parts.length === 1 && !isStream(response.body);
  const whole = isWhole ? parts[0]! : protocol.assemble(parts);
  const error = failureOf(response, [...parts, whole]);
  const readable = protocol.reply(whole);
  if (!readable && !error && !response.abandoned) {
    const content = isStream(response.body) ? response.body.events[0]?.data : response.body.toString();
    throw new UserError(`its answer is not a model's reply: ${showValue(content ?? "", 80)}. Check the base URL.`);
  }
  const turns: Turn[] = [];
  if (readable) protocol.dialect.read(readable, turns);
  const pieces = turns.filter((turn) => turn.kind === "model");
  return {
    kind: "model",
    text: pieces.map(({ text }) => text).join(""),
    calls: pieces.flatMap(({ calls }) => calls),
    results: turns.filter((turn) => turn.kind === "result"),
    listings: turns.filter((turn) => turn.kind === "tools"),
    isCutOff: pieces.at(-1)?.isCutOff,
    tokens: pieces.at(-1)?.tokens,
    model: pieces[0]?.model ?? textOf(objectOf(request.body).model) ?? MODEL_IN_PATH.exec(request.path)?.[0],
    error,
  };
}

/**
 * Tells whether a model's stream stopped before its closing event. A gateway may end a stream without an error when its
 * own upstream has died, and most clients accept the partial reply.
 */
export function lacksClosingEvent(request: HttpRequest, response: HttpResponse): boolean {
  return isModelRequest(request) && isStream(response.body) && !hasClosingEvent(request, response);
}

export function hasClosingEvent(request: HttpRequest, { body }: HttpResponse): boolean {
  const protocol = protocolOf(request);
  if (!protocol || !isStream(body)) return false;
  const isClosing = ({ data }: StreamEvent): boolean =>
    data.trim() === "[DONE]" || protocol.isClosing(objectOf(parseJsonText(data)));
  return body.events.findLast(isClosing) !== undefined;
}

/** Returns the objects in a body. A plain body may hold several, since Gemini streams a JSON list by default. */
function partsOf({ body }: HttpResponse): JsonObject[] {
  const values = isStream(body) ? eventValues(body) : [parseJsonText(body.toString())].flat();
  return values.filter(isObject);
}

/**
 * An `error` field is not enough: OpenAI's failed responses, and a gateway's choices that end in an error, may lack it.
 */
function isError({ error, type, status, choices }: JsonObject): boolean {
  const hasFailedChoice = listOf(choices).some((choice) => objectOf(choice).finish_reason === "error");
  return Boolean(error) || type === "error" || status === "failed" || hasFailedChoice;
}

/**
 * Says why a model call failed, if it did. The status is not enough, since a stream has sent 200 by the time it fails.
 */
function failureOf({ status, body, cut, unfinished }: HttpResponse, parts: readonly JsonObject[]): string | undefined {
  const named = isStream(body) ? body.events.find(({ event }) => event === "error") : undefined;
  const failed = parts.find(isError) ?? (named && { message: named.data });
  const message = failed && (textOf(failed.error) ?? textOf(objectOf(failed.error).message ?? failed.message));
  if (status >= 300) return `HTTP ${status}${message ? `: ${clip(message, 300)}` : ""}`;
  if (failed) return clip(message ?? "The provider sent an error.", 300);
  return cut || unfinished ? "The answer broke off." : status ? undefined : "The agent hung up before the answer.";
}
