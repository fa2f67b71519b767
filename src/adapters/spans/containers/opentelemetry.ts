// This module reads OpenTelemetry spans from OTLP, Jaeger, MLflow and the many kinds of flat dump.
import { isObject, type Json, type JsonObject, type JsonPath, valueAt } from "../../../core/json.js";
import type { BuiltInAdapter } from "../../adapter.js";
import {
  amountOf,
  atPath,
  eachOf,
  type Field,
  idOf,
  listOf,
  objectOf,
  requireObject,
  someOfFirstItems,
  textOf,
} from "../../fields.js";
import { durationOf, timeOf } from "../../times.js";
import type { Span, SpanEvent } from "../span.js";
import { tracesFromSpans } from "../traces.js";
import { attributesOf } from "./attributes.js";

const ADVICE =
  "Check that the agent's framework is instrumented, with GenAI, OpenInference, OpenLLMetry or Vercel AI SDK attributes.";
/** Containers nest under these keys, down to the spans. */
const LEVELS: JsonPath[] = [
  ...["resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"].map(
    (key) => [key],
  ),
  ["spans"],
  ["data", "spans"],
  ["data"],
  ["traces"],
  ["trace"],
  ["result"],
];
const MAX_CONTAINER_DEPTH = 8;
const NO_EVENTS: readonly SpanEvent[] = [];

export const mlflow: BuiltInAdapter = {
  name: "mlflow",
  description: "MLflow traces",
  detect: (data) => isObject(data) && isObject(data.info) && Array.isArray(objectOf(data.data).spans),
  read: (data) => tracesFromSpans(spansIn(data), "mlflow", "Turn on mlflow's autolog for the agent's framework."),
};

export const openTelemetry: BuiltInAdapter = {
  name: "opentelemetry",
  aliases: ["otlp", "jaeger", "otel_genai", "openinference", "open_inference", "openllmetry"],
  description: "OTLP (JSON and protobuf), Jaeger, console and flat span dumps, in any known vocabulary",
  detect: (data) => holdsSpans(data, 0),
  read: (data) => tracesFromSpans(spansIn(data), "opentelemetry", ADVICE),
};

function isSpan(item: JsonObject): boolean {
  if ("operationName" in item) return "spanID" in item;
  const hasId =
    item.spanId ?? item.span_id ?? item.context ?? item._spanContext ?? item.spanContext ?? item["context.span_id"];
  const hasStart =
    item.startTimeUnixNano ?? item.start_time_unix_nano ?? item.start_time ?? item.startTime ?? item.timestamp;
  return (
    "name" in item &&
    ("attributes" in item ? (hasId ?? hasStart) !== undefined : hasId !== undefined && hasStart !== undefined)
  );
}

function holdsSpans(node: Field, depth: number): boolean {
  if (depth > MAX_CONTAINER_DEPTH) return false;
  if (Array.isArray(node)) return someOfFirstItems(node.slice(0, 5), (item) => holdsSpans(item, depth + 1));
  if (!isObject(node)) return false;
  const isOtlp = Array.isArray(node.resourceSpans ?? node.resource_spans);
  return isOtlp || isSpan(node) || LEVELS.some((path) => holdsSpans(valueAt(node, path), depth + 1));
}

export function spansIn(data: Json): Span[] {
  const spans: Span[] = [];
  const visit = (node: Json, depth: number, isInSpanList: boolean): void => {
    if (depth > MAX_CONTAINER_DEPTH) return;
    if (Array.isArray(node)) {
      eachOf(node, [], (item) => visit(item, depth + 1, isInSpanList));
      return;
    }
    const holder = requireObject(node);
    const path = isInSpanList || isSpan(holder) ? undefined : LEVELS.find((option) => valueAt(holder, option));
    if (path) atPath(path, () => visit(valueAt(holder, path)!, depth + 1, path.at(-1) === "spans"));
    else if (isInSpanList || isSpan(holder) || "attributes" in holder) addTree(holder, spans);
  };
  visit(data, 0, false);
  return spans;
}

/** Some dumps nest each span's children in it. */
function addTree(root: JsonObject, spans: Span[]): void {
  const pending: [JsonObject, Span | undefined][] = [[root, undefined]];
  for (const [raw, parent] of pending) {
    const span = "operationName" in raw ? jaegerSpan(raw) : flatSpan(raw);
    span.parentId ??= parent?.id;
    span.traceId ??= parent?.traceId;
    spans.push(span);
    for (const child of listOf(raw.children ?? raw.child_spans)) pending.push([requireObject(child, "children"), span]);
  }
}

function flatSpan(raw: JsonObject): Span {
  const context = objectOf(raw.context ?? raw._spanContext ?? raw.spanContext);
  const parent = objectOf(raw.parent ?? raw.parentSpanContext);
  const start =
    nanoTime(raw.startTimeUnixNano ?? raw.start_time_unix_nano) ??
    timeOf(raw.start_time ?? raw.startTime ?? raw.timestamp, "start_time");
  const end =
    nanoTime(raw.endTimeUnixNano ?? raw.end_time_unix_nano) ?? timeOf(raw.end_time ?? raw.endTime, "end_time");
  const events = eventsOf(raw.events ?? raw.span_events);
  return {
    id: idOf(raw.spanId ?? raw.span_id ?? context.span_id ?? context.spanId ?? raw["context.span_id"] ?? raw.id),
    parentId: idOf(
      raw.parentSpanId ?? raw.parent_span_id ?? raw.parent_id ?? raw.parentId ?? parent.span_id ?? parent.spanId,
    ),
    traceId: idOf(raw.traceId ?? raw.trace_id ?? context.trace_id ?? context.traceId ?? raw["context.trace_id"]),
    name: textOf(raw.name) ?? "",
    start,
    duration: durationOf(start, end),
    attributes: ownAttributes(raw),
    events,
    error: errorOf(raw, events),
  };
}

function nanoTime(value: Field): number | undefined {
  if (value === undefined || value === null) return undefined;
  return (amountOf(idOf(value) ?? value, "timeUnixNano") ?? 0) / 1e6;
}

/** Phoenix moves a span's kind out of its attributes, and its tables have a column for each other attribute. */
function ownAttributes(raw: JsonObject): JsonObject {
  const kind = textOf(raw.span_kind);
  if (!kind) return attributesOf(raw.attributes);
  const columns = Object.entries(raw).flatMap(([key, value]) =>
    key.startsWith("attributes.") && value !== null ? [[key.slice("attributes.".length), value]] : [],
  );
  const attributes = attributesOf(raw.attributes ?? Object.fromEntries(columns));
  return /^(?:LLM|TOOL|AGENT|CHAIN|RETRIEVER)$/.test(kind)
    ? { "openinference.span.kind": kind, ...attributes }
    : attributes;
}

function eventsOf(raw: Field): readonly SpanEvent[] {
  if (!Array.isArray(raw) || !raw.length) return NO_EVENTS;
  return raw.map(objectOf).map((event) => {
    const attributes = attributesOf(event.attributes ?? event.fields);
    return { name: textOf(event.name ?? event.event_name ?? attributes.event) ?? "", attributes };
  });
}

function errorOf(raw: JsonObject, events: readonly SpanEvent[]): string | undefined {
  const status = objectOf(raw.status);
  const code = status.code ?? status.status_code ?? raw.status_code ?? raw.status;
  if (code !== 2 && !(typeof code === "string" && /error|^2$/i.test(code))) return undefined;
  return exceptionIn(events) ?? textOf(status.message ?? status.description ?? raw.status_message) ?? "";
}

function exceptionIn(events: readonly SpanEvent[]): string | undefined {
  return textOf(events.findLast(({ name }) => name === "exception")?.attributes["exception.message"]);
}

function jaegerSpan(raw: JsonObject): Span {
  const attributes = attributesOf(raw.tags);
  const references = listOf(raw.references).map(objectOf);
  const parent = references.find(({ refType }) => refType === "CHILD_OF") ?? references[0];
  const events = eventsOf(raw.logs);
  const failed = attributes.error === true || attributes.error === "true" || attributes["otel.status_code"] === "ERROR";
  const [start, duration] = ["startTime", "duration"].map((key) => amountOf(raw[key], key));
  return {
    id: idOf(raw.spanID),
    parentId: idOf(parent?.spanID ?? raw.parentSpanID),
    traceId: idOf(raw.traceID),
    name: textOf(raw.operationName) ?? "",
    start: start && start / 1e3,
    duration: duration && duration / 1e3,
    attributes,
    events,
    error: failed ? (exceptionIn(events) ?? textOf(attributes["otel.status_description"]) ?? "") : undefined,
  };
}
