import type { JsonObject } from "../../core/json.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import type { Field } from "../fields.js";

/** A span or a run, with its container's wrapping taken off. */
export interface Span {
  id?: string;
  parentId?: string;
  traceId?: string;
  name: string;
  /** In milliseconds. */
  start?: number;
  duration?: number;
  attributes: JsonObject;
  events: readonly SpanEvent[];
  /** Set if it failed, though perhaps empty. */
  error?: string;
  /** What the container itself says, for those that have fields of their own for it. */
  own?: Meaning;
}

export interface SpanEvent {
  name: string;
  attributes: JsonObject;
}

export type Kind = "model" | "tool" | "agent" | "handoff" | "retrieval" | "other";

/** What a span stands for, in no particular vocabulary. */
export interface Meaning {
  kind?: Kind;
  /** Of the tool, or of the agent that a hand-off goes to. */
  name?: string;
  /** The tool's namespace or MCP server. */
  namespace?: string;
  /** What an MCP annotation says of the tool. */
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
  /** A model call's messages, where they must be put together. Most are never looked at. */
  history?: () => Field;
  model?: string;
  tokens?: TokenUsage;
  responseId?: string;
  session?: string;
  error?: string;
}

/** Reads one family of attributes. Undefined if the span has none of them. */
export type Vocabulary = (span: Span) => Meaning | undefined;

/** The items that attributes such as `prefix.0.role` spell, for as long as `itemAt` finds one. */
export function indexed<T>(prefix: string, itemAt: (key: string) => T | undefined): T[] {
  const items: T[] = [];
  for (let item = itemAt(`${prefix}.0`); item !== undefined; item = itemAt(`${prefix}.${items.length}`))
    items.push(item);
  return items;
}

/** A chat message's tool call, for vocabularies that flatten theirs. */
export function chatCall(id: Field, name: Field, input: Field, namespace?: string): JsonObject | undefined {
  return name
    ? { id: id ?? null, function: { name, arguments: input ?? null, ...(namespace && { namespace }) } }
    : undefined;
}
