// Converts HTTP messages to the form in which they are recorded, and back.
import type { IncomingMessage, OutgoingHttpHeader, ServerResponse } from "node:http";
import type { Redactor } from "../../../core/redaction/redactor.js";
import { isSecretHeader } from "../../../core/redaction/secret-names.js";
import { looksLikeKey } from "../../../core/redaction/secret-values.js";
import { MASK } from "../../../core/redaction/stand-ins.js";
import { type HttpRequest, type HttpResponse, isStream } from "../../../core/schemas/cassette.js";
import { streamChunks } from "../../exchanges/event-streams.js";
import { comparedHeaders } from "../../exchanges/request-headers.js";
import type { SharedParts } from "../../exchanges/shared-parts.js";
import { lacksClosingEvent, replyProtocolOf } from "../../protocols/model-calls.js";
import { decompressed } from "../decompress.js";
import { breakOff } from "../loopback.js";
import { formValue, requestBody, responseBody } from "./bodies.js";
import { COMPRESSORS, compressionOf, decodedIfPossible, uploadedContent } from "./codings.js";
import type { Relayed } from "./forward.js";
import { isProvider, pathBelowBase, type Route } from "./upstreams.js";

/** AWS's clients take an error's class from a header, and frameworks take InvokeModel's token counts from others. */
const KEPT_PROVIDER_HEADERS = /^(?:content-type|location|x-should-retry|x-amzn-(?:errortype|bedrock-.*-token-count))$/;
const DROPPED_API_HEADERS =
  /^(?:date|age|server|via|vary|alt-svc|content-(?:length|encoding)|cf-.*|.*request-?id|x-amz-(?:id-2|cf-.*)|.*(?:crc32c?|checksum.*|md5|digest)|x-goog-hash|strict-transport-security)$/;
const COOKIE = /^\s*([\w!#$%&'*+.^`|~-]+)=([^;]+)/;
/** A changed agent may no longer give up on an answer, and must not wait for it until the run times out. */
const LONGEST_WAIT_MS = 65_000;

/** `target` is the path and query to record. */
export function recordedRequest(
  route: Route,
  request: IncomingMessage,
  bytes: Buffer,
  target: string,
  parts?: SharedParts,
): HttpRequest {
  const [, path, search] = /^([^?]*)\??(.*)$/s.exec(target)!;
  const headers = comparedHeaders(request.headers);
  const decode = isProvider(route.upstream) ? decompressed : uploadedContent;
  return {
    kind: "http",
    upstream: route.upstream,
    method: request.method!,
    path: pathBelowBase(route, path!),
    ...(search && { query: formValue(search) }),
    ...(Object.keys(headers).length > 0 && { headers }),
    ...(bytes.length > 0 && {
      body: requestBody(
        decode(bytes, request.headers["content-encoding"]),
        request.headers["content-type"] ?? "",
        parts,
      ),
    }),
  };
}

export function recordedResponse(
  request: HttpRequest,
  { status, headers, bytes, ending }: Omit<Relayed, "waits">,
  redactor: Redactor,
): HttpResponse {
  const isReply = replyProtocolOf(request) !== undefined;
  const isFromProvider = isProvider(request.upstream) || isReply;
  const cookies = isFromProvider ? [] : cookieNames(headers["set-cookie"], redactor);
  const isKept = (name: string): boolean =>
    isFromProvider
      ? KEPT_PROVIDER_HEADERS.test(name)
      : (!DROPPED_API_HEADERS.test(name) && !isSecretHeader(name)) ||
        (request.method === "HEAD" && name === "content-length");
  const encoding = headers["content-encoding"] as string | undefined;
  const content = isFromProvider
    ? decompressed(bytes, encoding, { mayBeCut: true })
    : decodedIfPossible(bytes, encoding, true);
  // A client may get the bytes as they came, as S3's do for an object that was stored compressed.
  const compression = !isFromProvider && content?.length ? compressionOf(encoding) : undefined;
  const kept = Object.keys(headers)
    .filter((name) => isKept(name) || (name === "content-encoding" && !content))
    .sort();
  const cut = ending === "cut";
  const response = {
    status,
    headers: Object.fromEntries(kept.map((name) => [name, String(headers[name])])),
    body: responseBody(content ?? bytes, `${headers["content-type"]}`, isReply),
    ...(cut && { cut }),
    ...(ending === "abandoned" && (status > 0 || !isFromProvider) && { abandoned: true }),
    ...(cookies.length > 0 && { cookies }),
    ...(compression && { compression }),
  };
  return ending === "whole" && lacksClosingEvent(request, response) ? { ...response, unfinished: true } : response;
}

/** The redactor learns the cookies' values, since an agent may copy one into a form or a prompt. */
function cookieNames(header: OutgoingHttpHeader | undefined, redactor: Redactor): string[] {
  const cookies = [header ?? []].flat().map((line) => COOKIE.exec(String(line)) ?? []);
  for (const [, , value] of cookies) if (value && looksLikeKey(value)) redactor.learn(value);
  return [...new Set(cookies.flatMap(([, name]) => name ?? []))].sort();
}

/** With `mayWait`, an answer that the agent gave up on is left open, so that the agent's own timeout ends it again. */
export function replayResponse(recorded: HttpResponse, response: ServerResponse, mayWait: boolean): void {
  const { status, headers, body, cut, cookies, compression } = recorded;
  const isLeftOpen = mayWait && recorded.abandoned;
  if (isLeftOpen) {
    const timer = setTimeout(() => response.destroy(), LONGEST_WAIT_MS).unref();
    response.on("close", () => clearTimeout(timer));
  }
  if (!status) return void (isLeftOpen || response.destroy());
  if (cookies)
    response.setHeader(
      "set-cookie",
      cookies.map((name) => `${name}=${MASK}; Path=/`),
    );
  const plain = isStream(body) ? [...streamChunks(body)] : [body];
  const chunks = compression
    ? [COMPRESSORS[compression](Buffer.concat(plain.map((chunk) => Buffer.from(chunk))))]
    : plain;
  if (compression) response.setHeader("content-encoding", compression);
  // Clients show the length to the agent, as S3's do. Redaction and fresh ids change it, so it is not stored.
  const hasBody = response.req.method !== "HEAD" && status !== 204 && status !== 304;
  if (hasBody && !cut && !isLeftOpen && !isStream(body))
    response.setHeader("content-length", Buffer.byteLength(chunks[0]!));
  // OpenAI's and Anthropic's clients obey `retry-after-ms`, and so retry a recorded rate limit without waiting.
  response.writeHead(status, status < 400 ? headers : { ...headers, "retry-after-ms": "1" });
  for (const chunk of chunks) response.write(chunk);
  if (cut) breakOff(response);
  else if (!isLeftOpen) response.end();
}
