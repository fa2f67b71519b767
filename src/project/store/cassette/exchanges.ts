// Converts an exchange between its form in memory and its form in a file. A file spells every kind of exchange as an
// HTTP request with a response: a call has the method "CALL", its name as the path, and its input as the body. An MCP
// request is spelled like a call, with a method such as "MCP tools/call".
import * as z from "zod";
import type { Json } from "../../../core/json.js";
import { payloadSchema } from "../../../core/payload.js";
import {
  COMPRESSIONS,
  type Exchange,
  type HttpResponse,
  type RecordedRequest,
  upstreamOf,
} from "../../../core/schemas/cassette.js";
import { bodyFields, restoredBody, storedBody } from "./bodies.js";

const CALL = "CALL";
const MCP = "MCP ";

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const headers = z.record(z.string().regex(TOKEN), z.string().regex(/^[\t\x20-\x7e\x80-\xff]*$/));
export const exchangeSchema = z.object({
  request: z.object({
    upstream: z.string(),
    method: z.string(),
    path: z.string(),
    query: payloadSchema.optional(),
    headers: headers.optional(),
    body: z.custom<Json>().optional(),
  }),
  response: z.object({
    status: z.union([z.literal(0), z.int().min(200).max(999)]),
    headers: headers.default({}),
    cut: z.boolean().optional(),
    unfinished: z.boolean().optional(),
    abandoned: z.boolean().optional(),
    cookies: z.array(z.string().regex(TOKEN)).optional(),
    compression: z.enum(COMPRESSIONS).optional(),
    ...bodyFields,
  }),
  nested: z.boolean().optional(),
  concurrent: z.boolean().optional(),
  optional: z.boolean().optional(),
});
type StoredExchange = z.infer<typeof exchangeSchema>;

export function storedExchange(exchange: Exchange): Json {
  const { request, nested, concurrent, optional } = exchange;
  const { body, headers, ...rest } = responseOf(exchange);
  return {
    request: storedRequest(request),
    ...(nested !== undefined && { nested }),
    ...(concurrent !== undefined && { concurrent }),
    ...(optional && { optional }),
    response: { ...rest, ...(Object.keys(headers).length > 0 && { headers }), ...storedBody(body) },
  } as unknown as Json;
}

function storedRequest(request: RecordedRequest): StoredExchange["request"] {
  if (request.kind !== "http") {
    const method = request.kind === "mcp" ? MCP + request.method : CALL;
    return { upstream: upstreamOf(request), method, path: request.name, body: request.input };
  }
  const { kind, ...stored } = request;
  return stored;
}

function responseOf(exchange: Exchange): HttpResponse {
  if (exchange.kind === "http") return exchange.response;
  const body = exchange.kind === "observed" ? "" : exchange.outcome;
  return { status: body === undefined ? 0 : 200, headers: {}, body: body ?? "" };
}

export function restoredExchange({ request, response, ...flags }: StoredExchange): Exchange {
  const { upstream, method, path: name, body: input = null } = request;
  const { status, headers, cut, unfinished, abandoned, cookies, compression } = response;
  const body = restoredBody(response);
  if (method === CALL && upstream === "observed")
    return { kind: "observed", request: { kind: "observed", name, input }, ...flags };
  const outcome = (): { outcome?: string } => (status > 0 ? { outcome: body.toString() } : {});
  if (method.startsWith(MCP)) {
    const call = { kind: "mcp", server: upstream, method: method.slice(MCP.length), name, input } as const;
    return { kind: "mcp", request: call, ...flags, ...outcome() };
  }
  if (method === CALL && (upstream === "tool" || upstream === "step")) {
    const call = { kind: "wrapped", wrapper: upstream, name, input } as const;
    return { kind: "wrapped", request: call, ...flags, ...outcome() };
  }
  const ending = { ...(cut && { cut }), ...(unfinished && { unfinished }), ...(abandoned && { abandoned }) };
  return {
    kind: "http",
    request: { kind: "http", ...request },
    ...flags,
    response: { status, headers, body, ...ending, ...(cookies && { cookies }), ...(compression && { compression }) },
  };
}
