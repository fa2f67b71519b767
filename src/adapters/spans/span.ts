import type { JsonObject } from "../../core/json.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import type { Field } from "../fields.js";

/** A span in the one form that every container format is read into. */
export interface Span {
  id?: string;
  parentId?: string;
  traceId?: string;
  name: string;
  /** The start time and the duration are in milliseconds. */
  start?: number;
  duration?: number;
  attributes: JsonObject;
  events: readonly SpanEvent[];
  /** The error's text, which may be empty. It is set only if the span failed. */
  error?: string;
  /** The facts that the container format gives in fields of its own, and not in attributes. */
  containerFacts?: SpanFacts;
}

export interface SpanEvent {
  name: string;
  attributes: JsonObject;
}

export type SpanKind = "model" | "tool" | "agent" | "handoff" | "retrieval" | "other";

/** What a span says about the agent's work, in a form that is the same for every vocabulary. */
export interface SpanFacts {
  kind?: SpanKind;
  /** The name of the tool, or of the agent that a hand-off goes to. */
  name?: string;
  /** The tool's namespace or MCP server. */
  namespace?: string;
  /** Whether the tool only reads, according to an MCP annotation. */
  readOnly?: boolean;
  /** The definitions of the tools that a model or an agent is offered. The list, or each item, may be JSON text. */
  tools?: Field;
  /** Why the model's reply ended. */
  finishReason?: Field;
  agent?: string;
  callId?: string;
  input?: Field;
  output?: Field;
  /** The provider's own response, where `output` is a shorter form of it. */
  response?: Field;
  /**
   * Builds a model call's messages from flattened attributes. It is lazy, since most calls' messages are never read.
   */
  history?: () => Field;
  model?: string;
  tokens?: TokenUsage;
  responseId?: string;
  session?: string;
  error?: string;
}

/** Reads one family of attributes, such as OpenInference's. It returns undefined if the span has none of them. */
export type Vocabulary = (span: Span) => SpanFacts | undefined;

/** Collects a list that is flattened into attributes such as `prefix.0.role`, until `itemAt` finds no more items. */
export function indexed<T>(prefix: string, itemAt: (key: string) => T | undefined): T[] {
  const items: T[] = [];
  for (let item = itemAt(`${prefix}.0`); item !== undefined; item = itemAt(`${prefix}.${items.length}`))
    items.push(item);
  return items;
}

/** Builds a tool call in OpenAI's chat format, for vocabularies that flatten their calls into attributes. */
export function chatCall(id: Field, name: Field, input: Field, namespace?: string): JsonObject | undefined {
  return name
    ? { id: id ?? null, function: { name, arguments: input ?? null, ...(namespace && { namespace }) } }
    : undefined;
}
