import type { JsonObject } from "../../../core/json.js";
import { decodeIfStructured } from "../../../core/python-literal.js";
import type { TokenUsage } from "../../../core/schemas/trace.js";
import { amountOf, type Field, idOf, objectOf, textOf } from "../../fields.js";
import { tokensFrom, tokensOf } from "../../usage.js";
import { fromJsonText } from "../../values.js";
import type { SpanKind, Vocabulary } from "../span.js";

const KINDS: Record<string, SpanKind> = { GENERATION: "model", TOOL: "tool", AGENT: "agent", RETRIEVER: "retrieval" };

/** Reads the attributes that the Langfuse SDK sends. */
export const langfuse: Vocabulary = ({ attributes }) => {
  const type = textOf(attributes["langfuse.observation.type"]);
  if (!type) return undefined;
  const cost = objectOf(decodeIfStructured(attributes["langfuse.observation.cost_details"]));
  return {
    kind: observationKind(type),
    callId: idOf(fromJsonText(attributes["langfuse.observation.metadata.tool_call_id"])),
    input: attributes["langfuse.observation.input"],
    output: attributes["langfuse.observation.output"],
    model: textOf(attributes["langfuse.observation.model.name"]),
    tokens: observationTokens(
      objectOf(decodeIfStructured(attributes["langfuse.observation.usage_details"])),
      cost.total,
    ),
    error: observationError(
      attributes["langfuse.observation.level"],
      attributes["langfuse.observation.status_message"],
    ),
  };
};

export function observationKind(type: string): SpanKind {
  return KINDS[type.toUpperCase()] ?? "other";
}

export function observationError(level: Field, message: Field): string | undefined {
  return textOf(level)?.toUpperCase() === "ERROR" ? (textOf(message) ?? "") : undefined;
}

/**
 * Reads Langfuse's usage. Its kinds of tokens are meant to add up to the total, so cached tokens are added to `input`.
 * If the kinds add up to more than the total, `input` already includes them.
 */
export function observationTokens(usage: JsonObject, cost: Field): TokenUsage | undefined {
  if (!("input" in usage || "output" in usage)) return tokensOf({ ...usage, cost: cost ?? null });
  const sum = (pattern: RegExp): number =>
    Object.keys(usage).reduce((total, key) => total + (pattern.test(key) ? (amountOf(usage[key], key) ?? 0) : 0), 0);
  const [input, output] = [sum(/input(?!_?cost)/i), sum(/output(?!_?cost)/i)];
  const addsUp = (amountOf(usage.total, "total") || input + output) >= input + output;
  return tokensFrom({
    input: addsUp ? input : usage.input,
    output: addsUp ? output : usage.output,
    cached: sum(/cache_read|cached/),
    cacheWrite: sum(/cache_(?:creation|write)/),
    cost,
  });
}
