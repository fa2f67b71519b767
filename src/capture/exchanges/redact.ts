import type { IncomingMessage } from "node:http";
import { isObject, type Json, type JsonObject, mapEntries, parseJsonText, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { isLookupKey, isSecretHeader } from "../../core/redaction/secret-names.js";
import { looksLikeKey } from "../../core/redaction/secret-values.js";
import { MASK } from "../../core/redaction/stand-ins.js";
import type { Agent, HttpRequest, HttpResponse, RecordedRequest } from "../../core/schemas/cassette.js";
import { isPromptKey } from "../protocols/conversation.js";
import { isModelRequest, replyProtocolOf } from "../protocols/model-calls.js";
import type { TimedExchange } from "./journal.js";
import { redactHeaders } from "./request-headers.js";
import { rewriteBody } from "./rewrite-body.js";
import { mapParts } from "./shared-parts.js";

/**
 * Teaches the redactor the credentials that a request carries. A key that the agent read from a file is in no variable,
 * yet it may come back in an error or be printed.
 */
export function learnCredentials({ headers, url }: IncomingMessage, redactor: Redactor): void {
  const query = url!.includes("?") ? [...new URLSearchParams(url!.slice(url!.indexOf("?")))] : [];
  const sent = [
    ...Object.entries(headers).filter(
      ([name, value]) => isSecretHeader(name) && (!isLookupKey(name) || looksLikeKey(String(value))),
    ),
    // A short value is skipped, since a parameter named `key` may hold a record's key and not a secret.
    ...query.filter(([name, value]) => redactor.isCredential(name, value) && value.length >= 20),
  ];
  for (const [, value] of sent) {
    const secret = String(value).replace(/^[A-Za-z]+ /, "");
    // An AWS signature is new in each request and good for no other, and thousands of them would slow the redactor.
    if (redactor.text(secret) !== MASK && !secret.startsWith("AWS4-")) redactor.learn(secret);
  }
}

/** A cassette names a service by its command and URL alone, since its headers and variables may hold secrets. */
export function storedAgent(agent: Agent, redactor: Redactor): Agent {
  if ("function" in agent) return agent;
  if ("command" in agent) return { command: redactor.commandLine(agent.command) };
  return { service: { command: redactor.commandLine(agent.service.command), url: redactor.text(agent.service.url) } };
}

export function redactExchanges(exchanges: readonly TimedExchange[], redactor: Redactor): TimedExchange[] {
  return exchanges.map((exchange) => {
    const request = redactRequest(exchange.request, redactor);
    return { ...redactReply(exchange, redactor), request } as TimedExchange;
  });
}

/** Requests that share their messages still share them once they are redacted. */
export function redactRequest(request: RecordedRequest, redactor: Redactor): RecordedRequest {
  if (request.kind === "http") return redactHttpRequest(request, redactor);
  return { ...request, name: redactor.text(request.name), input: redactor.payload(request.input) };
}

function redactHttpRequest(request: HttpRequest, redactor: Redactor): HttpRequest {
  const { path, query, headers, body } = request;
  const redactQuery = (fields: JsonObject): JsonObject =>
    redactor.payload(mapEntries(fields, (value, name) => (isCredential(name, String(value), redactor) ? MASK : value)));
  const redactBody = (value: Json): Json => {
    if (!isObject(value) || !isModelRequest(request)) return redactor.payload(value);
    const isShared = (key: string): boolean => isPromptKey(key) || key === "tools";
    const settings = redactor.protocol(mapEntries(value, (item, key) => (isShared(key) ? null : item)));
    const whole = mapEntries(settings, (item, key) => (isShared(key) ? value[key]! : item));
    return mapParts(whole, (part, key) => (isShared(key) ? redactor.repeatedPart(part) : part));
  };
  return {
    ...request,
    path: redactor.text(path),
    ...(query && { query: redactQuery(query) }),
    ...(headers && { headers: redactHeaders(headers, redactor) }),
    ...(body !== undefined && { body: redactBody(body) }),
  };
}

function isCredential(name: string, value: string, redactor: Redactor): boolean {
  return redactor.isCredential(name, value) && (name !== "key" || value.length >= 8);
}

/** This function is given a text and its redacted form, and returns the text to store. */
type Finish = (text: string, redacted: string) => string;

/** Returns the exchange with its reply redacted, and its request as it was. */
export function redactReply(
  exchange: TimedExchange,
  redactor: Redactor,
  finish: Finish = (_, redacted) => redacted,
): TimedExchange {
  if (exchange.kind === "http")
    return {
      ...exchange,
      response: redactResponse(exchange.response, Boolean(replyProtocolOf(exchange.request)), redactor, finish),
    };
  const { outcome } = exchange;
  // An MCP server's listings go on to the model, so the user's field rules must no more apply here than in its request.
  const listing = exchange.kind === "mcp" && exchange.optional ? parseJsonText(outcome ?? "") : undefined;
  if (listing) {
    const redacted = redactor.protocol(listing);
    return redacted === listing ? exchange : { ...exchange, outcome: stringifyJson(redacted) };
  }
  return outcome === undefined ? exchange : { ...exchange, outcome: finish(outcome, redactor.text(outcome)) };
}

function redactResponse(
  response: HttpResponse,
  isFromModel: boolean,
  redactor: Redactor,
  finish: Finish,
): HttpResponse {
  const redactText = (text: string): string => finish(text, redactor.text(text));
  const redactModelText = (text: string): string => {
    const value = parseJsonText(text);
    if (value === undefined || jsonProblem(value)) return redactText(text);
    const redacted = redactor.protocol(redactor.hashesPrompts ? withoutInstructions(value) : value);
    return redacted === value ? text : finish(text, stringifyJson(redacted));
  };
  const named = redactor.protocol(response.headers);
  const headers = Object.entries(response.headers).map(([name, value]) => [name, finish(value, named[name] ?? MASK)]);
  return {
    ...response,
    headers: Object.fromEntries(headers),
    body: rewriteBody(response.body, redactText, isFromModel ? redactModelText : redactText),
  };
}

/** Masks the instructions, which OpenAI's Responses API and Gemini's Interactions API repeat in their replies. */
function withoutInstructions(value: Json): Json {
  if (!isObject(value)) return value;
  if (isObject(value.response)) return { ...value, response: withoutInstructions(value.response) };
  const repeated = ["instructions", "system_instruction", "input"].filter((key) => value[key]);
  return repeated.length ? mapEntries(value, (item, key) => (repeated.includes(key) ? MASK : item)) : value;
}
