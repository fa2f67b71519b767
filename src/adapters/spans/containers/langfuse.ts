import { UserError } from "../../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import { decodeIfStructured } from "../../../core/python-literal.js";
import type { BuiltInAdapter } from "../../adapter.js";
import {
  eachOf,
  type Field,
  idOf,
  listOf,
  objectOf,
  requireObject,
  someOfFirstItems,
  textOf,
  textOrEmpty,
} from "../../fields.js";
import { durationOf, timeOf } from "../../times.js";
import { readOnlyIn } from "../../tool-facts.js";
import type { Span } from "../span.js";
import { tracesFromSpans } from "../traces.js";
import { observationError, observationKind, observationTokens } from "../vocabularies/langfuse.js";
import { attributesOf } from "./attributes.js";

const ADVICE = "Download the trace with its observations.";

export const langfuse: BuiltInAdapter = {
  name: "langfuse",
  description: "Langfuse traces and observations, from its UI or API",
  detect: (data) =>
    someOfFirstItems(Array.isArray(data) ? data : objectOf(data).data, isObservation) ||
    [data, objectOf(data).trace, listOf(objectOf(data).data)[0]].some(isTrace),
  read(data) {
    const { meta, data: page } = objectOf(data);
    const { cursor, totalPages, total_pages } = objectOf(meta);
    if (someOfFirstItems(page, isObservation) && (cursor || Number(idOf(totalPages ?? total_pages)) > 1))
      throw new UserError(
        "it is one page of several, so steps are missing. Fetch every page, and save their data as one list.",
      );
    const spans: Span[] = [];
    const collect = (node: Json): void => {
      const holder = requireObject(node);
      if (isObservation(holder)) return void spans.push(observationSpan(holder));
      // A download lists each observation twice, and the first copy is the fuller one.
      for (const list of [holder.observations, objectOf(holder.trace).observations])
        eachOf(list, ["observations"], (item) => isObject(item) && spans.push(observationSpan(item)));
    };
    if (Array.isArray(data) || Array.isArray(page)) eachOf(page ?? data, page ? ["data"] : [], collect);
    else collect(data);
    return tracesFromSpans(spans, "langfuse", ADVICE);
  },
};

function isTrace(value: Json | undefined): boolean {
  const { observations, id, trace, name } = objectOf(value);
  return (
    Array.isArray(observations) &&
    (someOfFirstItems(observations, (item) => "type" in item && "id" in item) || Boolean(id && name) || isObject(trace))
  );
}

function isObservation(item: JsonObject): boolean {
  const hasTrace = "traceId" in item || "trace_id" in item;
  return (
    hasTrace &&
    /^(?:GENERATION|SPAN|EVENT|TOOL|AGENT|CHAIN|RETRIEVER)$/.test(textOrEmpty(item.type)) &&
    !("attributes" in item)
  );
}

export function observationSpan(raw: JsonObject): Span {
  const metadata = objectOf(decodeIfStructured(raw.metadata));
  const start = timeOf(raw.startTime ?? raw.start_time, "startTime");
  const details = objectOf(decodeIfStructured(raw.usageDetails ?? raw.usage_details));
  const cost =
    objectOf(decodeIfStructured(raw.costDetails ?? raw.cost_details)).total ??
    raw.totalCost ??
    raw.calculatedTotalCost ??
    raw.calculated_total_cost;
  return {
    id: idOf(raw.id),
    parentId: idOf(raw.parentObservationId ?? raw.parent_observation_id),
    traceId: idOf(raw.traceId ?? raw.trace_id),
    name: textOf(raw.name) ?? "",
    start,
    duration: durationOf(start, timeOf(raw.endTime ?? raw.end_time, "endTime")),
    attributes: keptAttributes(metadata.attributes ?? metadata),
    events: [],
    error: observationError(raw.level, raw.statusMessage ?? raw.status_message),
    containerFacts: {
      kind: observationKind(textOf(raw.type) ?? ""),
      readOnly: readOnlyIn(metadata),
      callId: idOf(metadata.tool_call_id),
      input: (isObject(metadata.inputs) && raw.type === "TOOL" ? metadata.inputs : raw.input) ?? undefined,
      output: raw.output ?? undefined,
      model: textOf(raw.model ?? raw.providedModelName ?? metadata.ls_model_name),
      tokens: observationTokens(Object.keys(details).length ? details : objectOf(raw.usage), cost),
    },
  };
}

/** Langfuse keeps a span's own attributes in its metadata. A zero stays in OTLP's wrapper, as text. */
function keptAttributes(raw: Field): JsonObject {
  const attributes = attributesOf(decodeIfStructured(raw));
  const isWrappedZero = (value: Json): boolean => value === '{"intValue":0}' || value === '{"doubleValue":0}';
  if (!Object.values(attributes).some(isWrappedZero)) return attributes;
  return Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key, isWrappedZero(value) ? 0 : value]));
}
