// Recognises the model calls that a protocol reads.
import { objectOf, textOf } from "../../adapters/fields.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { BEDROCK_ARN } from "../../core/pricing/prices.js";
import { type HttpRequest, type HttpResponse, isStream, type RecordedRequest } from "../../core/schemas/cassette.js";
import { anthropicProtocol } from "./anthropic.js";
import { BEDROCK_PROTOCOLS } from "./bedrock.js";
import { geminiProtocol } from "./gemini.js";
import { GOOGLE_VERSION, geminiInteractionsProtocol } from "./gemini-interactions.js";
import { isAtProvider } from "./hosts.js";
import { ollamaProtocol } from "./ollama.js";
import { openaiChatProtocol } from "./openai-chat.js";
import { openaiCompactionProtocol, openaiResponsesProtocol } from "./openai-responses.js";
import type { Protocol } from "./protocol.js";
import { eventObject } from "./response-parts.js";

const PROTOCOLS = [
  openaiChatProtocol,
  openaiResponsesProtocol,
  anthropicProtocol,
  geminiProtocol,
  ollamaProtocol,
  openaiCompactionProtocol,
  geminiInteractionsProtocol,
  ...BEDROCK_PROTOCOLS,
];
/** Google, Azure and Bedrock name the model in the path. Bedrock's may be an ARN, with slashes of its own. */
export const MODEL_IN_PATH =
  /(?<=\/models\/)[^/:]+(?=:)|(?<=\/deployments\/)[^/:]+|(?<=\/model\/)[^?]+(?=\/(?:converse|invoke)[\w-]*(?:\?|$))/;
const STORED_REPLY = /\/(responses|interactions)\/([^/]+)(\/cancel)?$/;

/** Returns the protocol of a model call, or undefined for any other request. */
export function protocolOf(request: RecordedRequest): Protocol | undefined {
  if (request.kind !== "http") return undefined;
  const { method, body } = request;
  return method === "POST" && isObject(body) ? PROTOCOLS.find((one) => one.matches(request, body)) : undefined;
}

export function isModelRequest(request: RecordedRequest): request is HttpRequest & { body: JsonObject } {
  return protocolOf(request) !== undefined;
}

/** Recognises a request that asks for the reply to an earlier call, as in background mode, or that cancels the call. */
export function fetchOf(request: RecordedRequest): { protocol: Protocol; id: string } | undefined {
  if (request.kind !== "http") return undefined;
  const [, collection, id, cancel] = STORED_REPLY.exec(request.path) ?? [];
  if (!id || request.method !== (cancel ? "POST" : "GET")) return undefined;
  const [protocol, isPlain] =
    collection === "responses"
      ? [openaiResponsesProtocol, id.startsWith("resp_")]
      : [geminiInteractionsProtocol, GOOGLE_VERSION.test(request.path)];
  return isPlain || isAtProvider(request) ? { protocol, id: decoded(id) } : undefined;
}

/** Tells whether a request asks how a call in the background stands. How often a client asks depends on the clock. */
export function isPoll(request: RecordedRequest): boolean {
  return request.kind === "http" && request.method === "GET" && request.query?.stream !== "true" && !!fetchOf(request);
}

/** Returns the protocol of the model's reply that answers a request, whether that makes the call or fetches it. */
export function replyProtocolOf(request: RecordedRequest): Protocol | undefined {
  return protocolOf(request) ?? fetchOf(request)?.protocol;
}

/** An ARN that ends in a model's id gives that id, which is the same in every account. */
export function modelInPathOf(path: string): string | undefined {
  const spelled = MODEL_IN_PATH.exec(path)?.[0];
  return spelled && decoded(spelled).replace(BEDROCK_ARN, "");
}

/** Returns the model that a call asks for. */
export function modelAskedIn({ path, body }: HttpRequest): string | undefined {
  const { model, model_id, foundationModel } = objectOf(body);
  return textOf(model ?? model_id ?? foundationModel) ?? modelInPathOf(path);
}

export function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/**
 * Tells whether a model's stream stopped before its closing event. A gateway may end a stream without an error when its
 * own upstream has died, and most clients accept the partial reply.
 */
export function lacksClosingEvent(request: HttpRequest, response: HttpResponse): boolean {
  return isStream(response.body) && replyProtocolOf(request) !== undefined && !hasClosingEvent(request, response);
}

export function hasClosingEvent(request: HttpRequest, { body }: HttpResponse): boolean {
  const protocol = replyProtocolOf(request);
  if (!protocol || !isStream(body)) return false;
  const closing = body.events.findLast(
    (event) => event.data.trim() === "[DONE]" || protocol.isClosing(objectOf(eventObject(event, body.framing))),
  );
  return closing !== undefined;
}
