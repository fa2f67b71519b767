// Converts HTTP messages to the form in which they are recorded, and back.
import { isUtf8 } from "node:buffer";
import type { IncomingMessage, OutgoingHttpHeader, ServerResponse } from "node:http";
import { groupBy } from "../../../core/collections.js";
import { sha256 } from "../../../core/digest.js";
import { type Json, type JsonObject, parseJsonText } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import type { Redactor } from "../../../core/redaction/redactor.js";
import { isSecretHeader } from "../../../core/redaction/secret-names.js";
import { looksLikeKey } from "../../../core/redaction/secret-values.js";
import { MASK } from "../../../core/redaction/stand-ins.js";
import { type Body, type HttpRequest, type HttpResponse, isStream } from "../../../core/schemas/cassette.js";
import { parseStream, streamChunks } from "../../exchanges/event-streams.js";
import { comparedHeaders } from "../../exchanges/request-headers.js";
import { isModelRequest, lacksClosingEvent } from "../../protocols/model-calls.js";
import { breakOff, decompressed } from "../loopback.js";
import type { Relayed } from "./forward.js";
import { isProvider, pathBelowBase, type Route } from "./upstreams.js";

const KEPT_PROVIDER_HEADERS = /^(?:content-type|location|x-should-retry)$/;
const STARTS_LIKE_SSE = /^\s*(?:data|event|id|retry)?:/;
const DROPPED_API_HEADERS =
  /^(?:date|age|server|via|vary|alt-svc|content-(?:length|encoding)|cf-.*|.*request-?id|x-amz-(?:id-2|cf-.*)|.*(?:crc32c?|checksum.*|md5|digest)|x-goog-hash|strict-transport-security)$/;
const COOKIE = /^\s*([\w!#$%&'*+.^`|~-]+)=([^;]+)/;

/** `target` is the path and query to record. */
export function recordedRequest(route: Route, request: IncomingMessage, bytes: Buffer, target: string): HttpRequest {
  const [, path, search] = /^([^?]*)\??(.*)$/s.exec(target)!;
  const headers = comparedHeaders(request.headers);
  return {
    kind: "http",
    upstream: route.upstream,
    method: request.method!,
    path: pathBelowBase(route, path!),
    ...(search && { query: formValue(search) }),
    ...(Object.keys(headers).length > 0 && { headers }),
    ...(bytes.length > 0 && {
      body: requestBody(
        decompressed(bytes, request.headers["content-encoding"]),
        request.headers["content-type"] ?? "",
      ),
    }),
  };
}

function requestBody(given: Buffer, type: string): Json {
  const boundary = /boundary="?([^";]+)/.exec(type)?.[1];
  // A multipart boundary is random, so it is replaced by a fixed one.
  const bytes = boundary ? Buffer.from(given.toString("latin1").replaceAll(boundary, "boundary"), "latin1") : given;
  if (!isUtf8(bytes)) return { bytes: bytes.length, sha256: sha256(bytes) };
  const text = new TextDecoder().decode(bytes);
  const value = parseJsonText(text);
  if (value !== undefined && !jsonProblem(value)) return value;
  return type.includes("x-www-form-urlencoded") ? formValue(text) : text;
}

function formValue(text: string): JsonObject {
  const fields = [...groupBy(new URLSearchParams(text), ([name]) => name)];
  return Object.fromEntries(
    fields.map(([name, pairs]) => [name, pairs.length > 1 ? pairs.map(([, value]) => value) : pairs[0]![1]]),
  );
}

export function recordedResponse(
  request: HttpRequest,
  { status, headers, bytes, ending }: Relayed,
  redactor: Redactor,
): HttpResponse {
  const isFromProvider = isProvider(request.upstream) || isModelRequest(request);
  const cookies = isFromProvider ? [] : cookieNames(headers["set-cookie"], redactor);
  const isKept = (name: string): boolean =>
    isFromProvider
      ? KEPT_PROVIDER_HEADERS.test(name)
      : (!DROPPED_API_HEADERS.test(name) && !isSecretHeader(name)) ||
        (request.method === "HEAD" && name === "content-length");
  const kept = Object.keys(headers).filter(isKept).sort();
  const cut = ending === "cut";
  const content = decompressed(bytes, headers["content-encoding"] as string, { mayBeCut: true });
  const response = {
    status,
    headers: Object.fromEntries(kept.map((name) => [name, String(headers[name])])),
    body: responseBody(content, `${headers["content-type"]}`, isModelRequest(request)),
    ...(cut && { cut }),
    ...(ending === "abandoned" && status > 0 && { abandoned: true }),
    ...(cookies.length > 0 && { cookies }),
  };
  return ending === "whole" && lacksClosingEvent(request, response) ? { ...response, unfinished: true } : response;
}

function responseBody(bytes: Buffer, type: string, isFromModel: boolean): Body {
  const framing = /event-stream/i.test(type) ? "sse" : /ndjson/i.test(type) ? "lines" : undefined;
  // A model's answer is always kept as text. Its stream may end within a character, and its clients read it as UTF-8
  // whatever it holds.
  if (!isUtf8(bytes) && !isFromModel) return bytes;
  const text = bytes.toString();
  // Some gateways send a model's stream with no content type, or with that of JSON.
  if (!framing && !(isFromModel && STARTS_LIKE_SSE.test(text))) return text;
  const stream = parseStream(text, framing ?? "sse");
  // An error in plain JSON may come under the content type of the stream that was asked for.
  return stream.events.length || (isFromModel && parseJsonText(text) === undefined) ? stream : text;
}

/** The redactor learns the cookies' values, since an agent may copy one into a form or a prompt. */
function cookieNames(header: OutgoingHttpHeader | undefined, redactor: Redactor): string[] {
  const cookies = [header ?? []].flat().map((line) => COOKIE.exec(String(line)) ?? []);
  for (const [, , value] of cookies) if (value && looksLikeKey(value)) redactor.learn(value);
  return [...new Set(cookies.flatMap(([, name]) => name ?? []))].sort();
}

export function replayResponse({ status, headers, body, cut, cookies }: HttpResponse, response: ServerResponse): void {
  if (!status) return void response.destroy();
  if (cookies)
    response.setHeader(
      "set-cookie",
      cookies.map((name) => `${name}=${MASK}; Path=/`),
    );
  // OpenAI's and Anthropic's clients obey `retry-after-ms`, and so retry a recorded rate limit without waiting.
  response.writeHead(status, status < 400 ? headers : { ...headers, "retry-after-ms": "1" });
  for (const chunk of isStream(body) ? streamChunks(body) : [body]) response.write(chunk);
  if (cut) breakOff(response);
  else response.end();
}
