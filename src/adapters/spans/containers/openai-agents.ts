import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import type { BuiltInAdapter } from "../../adapter.js";
import { eachOf, idOf, listOf, objectOf, requireObject, someOfFirstItems, textOf, textOrEmpty } from "../../fields.js";
import { durationOf, timeOf } from "../../times.js";
import { serverName } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import type { Span, SpanKind } from "../span.js";
import { tracesFromSpans } from "../traces.js";

const KINDS: Record<string, SpanKind> = {
  generation: "model",
  response: "model",
  function: "tool",
  agent: "agent",
  handoff: "handoff",
};
const ADVICE = "Write each span as it ends, and not only the trace.";

export const openaiAgents: BuiltInAdapter = {
  name: "openai_agents",
  aliases: ["openai"],
  description: "OpenAI Agents SDK traces and spans",
  detect: (data) => someOfFirstItems(itemsIn(data), (item) => isObject(item.span_data) || item.object === "trace"),
  read(data) {
    const spans: Span[] = [];
    eachOf(itemsIn(data), [], (item) => {
      const raw = requireObject(item);
      if (raw.span_data) spans.push(agentsSpan(raw));
      else
        eachOf(raw.spans, ["spans"], (span) =>
          spans.push(agentsSpan({ trace_id: raw.id ?? null, ...requireObject(span) })),
        );
    });
    return tracesFromSpans(spans, "openai_agents", ADVICE);
  },
};

function itemsIn(data: Json): Json[] {
  if (Array.isArray(data)) return data;
  const { spans, data: items } = objectOf(data);
  return Array.isArray(spans ?? items) ? listOf(spans ?? items) : [data];
}

export function agentsSpan(raw: JsonObject): Span {
  const data = objectOf(raw.span_data);
  const kind = KINDS[textOrEmpty(data.type)] ?? "other";
  const start = timeOf(raw.started_at, "started_at");
  const error = objectOf(raw.error);
  const name = textOf(kind === "handoff" ? data.to_agent : data.name);
  return {
    id: idOf(raw.id ?? raw.span_id),
    parentId: idOf(raw.parent_id),
    traceId: idOf(raw.trace_id),
    name: name ?? textOrEmpty(data.type),
    start,
    duration: durationOf(start, timeOf(raw.ended_at, "ended_at")),
    attributes: {},
    events: [],
    error: raw.error ? (textOf(objectOf(error.data).error ?? error.message ?? raw.error) ?? "") : undefined,
    containerFacts: {
      kind,
      name,
      namespace: serverName(objectOf(data.mcp_data).server),
      agent: textOf(data.from_agent),
      input: data.input,
      output: data.output ?? data.response,
      model: textOf(data.model),
      // The SDK's own `turn` and `task` spans repeat the usage, under `data`.
      tokens: tokensOf(data.usage ?? objectOf(data.data).usage),
    },
  };
}
