import { groupBy } from "../../../core/collections.js";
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
import { tokensOf } from "../../usage.js";
import { withoutWrapper } from "../../values.js";
import type { Span, SpanKind } from "../span.js";
import { tracesFromSpans } from "../traces.js";

const KINDS: Record<string, SpanKind> = { llm: "model", chat_model: "model", tool: "tool", retriever: "retrieval" };
const ADVICE = "Export the run with its children: read_run(id, load_child_runs=True), or every run of the trace.";

export const langsmith: BuiltInAdapter = {
  name: "langsmith",
  description: "LangSmith run trees, lists of runs, and post and patch lines",
  detect: (data) => someOfFirstItems(runsIn(data), (run) => "run_type" in run && "id" in run),
  read(data) {
    // A run is posted when it starts and patched when it ends.
    const runs = new Map<string | JsonObject, JsonObject>();
    eachOf(runsIn(data), [], (root) => {
      const pending = [requireObject(root)];
      for (let run = pending.pop(); run; run = pending.pop()) {
        const key = idOf(run.id) ?? run;
        runs.set(key, patched(runs.get(key), run));
        const { id: parent_run_id = null } = run;
        for (const child of listOf(run.child_runs).toReversed())
          pending.push(patched({ parent_run_id }, requireObject(child, "child_runs")));
      }
    });
    const spans: Span[] = [];
    eachOf([...runs.values()], [], (run) => spans.push(runSpan(run as JsonObject)));
    fillTraceIds(spans);
    return tracesFromSpans(spans, "langsmith", ADVICE);
  },
};

/** A trace's id is that of its root run. */
function fillTraceIds(spans: readonly Span[]): void {
  const children = groupBy(spans, ({ parentId }) => parentId);
  const pending = [...(children.get(undefined) ?? [])];
  for (const span of pending) {
    span.traceId ??= span.id;
    for (const child of (span.id && children.get(span.id)) || []) {
      child.traceId ??= span.traceId;
      pending.push(child);
    }
  }
}

function runsIn(data: Json): Json[] {
  if (Array.isArray(data)) return data;
  const { runs, post, patch } = objectOf(data);
  return runs || post ? [runs, post, patch].flatMap(listOf) : [data];
}

function patched(run: JsonObject | undefined, patch: JsonObject): JsonObject {
  if (!run) return patch;
  const merged = { ...run };
  for (const key in patch) if (patch[key] !== null) merged[key] = patch[key]!;
  return merged;
}

export function runSpan(run: JsonObject): Span {
  const kind = KINDS[textOrEmpty(run.run_type).toLowerCase()] ?? "other";
  const extra = objectOf(run.extra);
  const metadata = objectOf(extra.metadata ?? run.metadata);
  const start = timeOf(run.start_time, "start_time");
  const outputs = isObject(run.outputs) && !Object.keys(run.outputs).length ? undefined : (run.outputs ?? undefined);
  const usage = objectOf(outputs).usage_metadata ?? metadata.usage_metadata ?? run.usage_metadata;
  return {
    id: idOf(run.id),
    parentId: idOf(run.parent_run_id),
    traceId: idOf(run.trace_id),
    name: textOf(run.name) ?? "",
    start,
    duration: durationOf(start, timeOf(run.end_time, "end_time")),
    attributes: {},
    events: [],
    error: textOf(run.error),
    containerFacts: {
      kind,
      agent: textOf(metadata.lc_agent_name),
      // LangChain's MCP adapters keep a tool's annotations as its metadata.
      readOnly: kind === "tool" ? readOnlyIn(metadata) : undefined,
      callId: idOf(extra.tool_call_id),
      input: kind === "tool" ? toolInput(run.inputs) : run.inputs,
      output: kind === "tool" ? withoutWrapper(outputs, "output", "outputs") : outputs,
      model: textOf(metadata.ls_model_name ?? objectOf(extra.invocation_params).model),
      // An export adds up usage on every parent, so only the usage of model calls is counted.
      tokens: kind === "model" ? tokensOf({ ...objectOf(usage), ...countsOf(run) }) : undefined,
    },
  };
}

function countsOf({ prompt_tokens, completion_tokens, total_cost }: JsonObject): JsonObject {
  return {
    ...(prompt_tokens ? { prompt_tokens, completion_tokens: completion_tokens ?? null } : {}),
    ...(total_cost ? { total_cost } : {}),
  };
}

/**
 * Older versions log the arguments as one text under `input`. A tool may also have an argument of that name, so the
 * text is unwrapped only if it is an object.
 */
function toolInput(inputs: Field): Field {
  const inner = decodeIfStructured(withoutWrapper(inputs, "input"));
  return isObject(inner) ? inner : inputs;
}
