// This module describes an HTTP request as a tool call. For example, `POST /orders/O-7781/refunds` gets the name `POST
// PAY_URL/orders/{order_id}/refunds`, and the id becomes an argument.
import { isObject, type Json, type JsonObject, mapEntries } from "../core/json.js";
import type { TraceStep } from "../core/schemas/trace.js";
import { looksLikeId } from "./identifiers.js";

const VERSION = /^(?:v\d{1,3}(?:[a-z]{1,8}\d{0,2})?|oauth2)$/i;
/** A segment may end in a format, as in `7.json`, or in one of Google's custom methods, as in `7:cancel`. */
const SEGMENT_SUFFIX = /(?:\.json|\.xml|:[A-Za-z]{1,40})$/;
/** A model gateway serves these endpoints beside its chat endpoint. */
const MODEL_SERVICE = /(?:^|[/:])(?:embed(?:dings?|Content)?|count_?tokens|input_tokens|tokenize|moderations|rerank)$/i;
const HANDSHAKE = /^(?:initialize|ping|notifications\/.*)$/;
/** A client generates a new value under these keys for every request. */
const ONE_OFF_KEY = /^(?:x[-_])?(?:idempotency(?:[-_]?(?:key|token))?|nonce|(?:trace|span|correlation)[-_]?id)$/i;
/** This key may also name a customer's request, such as `R-12`, so only a UUID under it counts as generated. */
const REQUEST_ID_KEY = /^(?:x[-_]|client[-_]?)?request[-_]?id$/i;
const UUID = /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i;
const ISO_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?$/;
const CLOCK_SLACK_MS = 60_000;

export interface Endpoint {
  name: string;
  input: JsonObject;
}

/** Tells whether a request only sets up the client or uses a model service. A run is no worse with or without it. */
export function isHousekeeping({ path, body }: JsonObject): boolean {
  const isSignIn = isObject(body) && typeof body.grant_type === "string";
  return isSignIn || MODEL_SERVICE.test(String(path)) || HANDSHAKE.test(procedureIn(body) ?? "");
}

/** `request` is the step's input, without the fields that the user ignores. */
export function endpointOf({ name: api, input_payload, metadata }: TraceStep, request: JsonObject): Endpoint {
  const { method, path = "", ...content } = request;
  const { route, ids } = routeOf(String(path));
  // JSON-RPC sends everything to one path and numbers its requests, so only the procedure and its parameters are kept.
  const procedure = procedureIn(content.body);
  if (procedure) content.body = (content.body as JsonObject).params ?? null;
  return {
    name: `${input_payload.method} ${api}${route}${procedure ? `:${procedure}` : ""}`,
    input: { ...ids, ...(maskOneOffs(content, Number(metadata?.start_ms)) as JsonObject) },
  };
}

/** Takes the ids out of a path, and leaves their names in their place. */
export function routeOf(path: string): { route: string; ids: JsonObject } {
  const ids: JsonObject = {};
  const segments = path.split("/");
  const named = segments.map((segment, i) => {
    const id = segment.replace(SEGMENT_SUFFIX, "");
    if (!isId(id)) return segment;
    const key = idKey(segments[i - 1] ?? "", i, ids);
    ids[key] = decodedSegment(id);
    return `{${key}}${segment.slice(id.length)}`;
  });
  return { route: named.join("/"), ids };
}

/** Numbers, codes, addresses, file names and long slugs count as ids. A plain word may be part of the route. */
function isId(segment: string): boolean {
  if (VERSION.test(segment)) return false;
  return /^\d|[@%]|\w\.\w/.test(segment) || looksLikeId(segment) || segment.split("-", 4).length > 3;
}

function idKey(collection: string, position: number, taken: JsonObject): string {
  const isNamed = /^[a-z][\w-]{0,40}$/i.test(collection) && !isId(collection) && !VERSION.test(collection);
  const key = isNamed ? `${collection.replace(/(?<!s)s$/, "").replaceAll("-", "_")}_id` : "id";
  return key in taken ? `part${position}_id` : key;
}

function decodedSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function procedureIn(body: Json | undefined): string | undefined {
  if (!isObject(body) || !body.jsonrpc || typeof body.method !== "string") return undefined;
  const tool = body.method === "tools/call" && isObject(body.params) ? body.params.name : undefined;
  return typeof tool === "string" ? tool : body.method;
}

/** Masks values that differ in every run of an unchanged agent, such as an idempotency key or the time of sending. */
function maskOneOffs(value: Json, sentAt: number): Json {
  if (Array.isArray(value)) return value.map((item) => maskOneOffs(item, sentAt));
  if (isObject(value))
    return mapEntries(value, (item, key) => (isOneOff(key, item) ? "[one-off]" : maskOneOffs(item, sentAt)));
  return timesIn(value).some((time) => Math.abs(time - sentAt) < CLOCK_SLACK_MS) ? "[now]" : value;
}

function isOneOff(key: string, value: Json): boolean {
  return ONE_OFF_KEY.test(key) || (REQUEST_ID_KEY.test(key) && typeof value === "string" && UUID.test(value));
}

/**
 * Returns each instant, in milliseconds, that a value may mean. A number may count seconds, and text may lack a zone.
 */
function timesIn(value: Json): number[] {
  const iso = typeof value === "string" && ISO_TIME.exec(value);
  if (iso) return iso[1] ? [Date.parse(iso[0])] : [Date.parse(iso[0]), Date.parse(`${iso[0]}Z`)];
  return typeof value === "number" || typeof value === "string" ? [Number(value), Number(value) * 1000] : [];
}
